"""The rules: bitboards, positions, and making and generating moves."""
