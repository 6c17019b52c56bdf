"""Elo, ratings and the SPRT."""
