"""The two languages that engines speak."""
