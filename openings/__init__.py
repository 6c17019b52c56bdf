"""Opening books, opening names and start positions for matches."""
