"""Measuring engines: speed, perft, test suites and matches."""
