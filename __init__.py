"""Keelback, a UCI chess engine in Python."""
