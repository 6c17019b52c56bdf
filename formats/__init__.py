"""Reading users' PGN, EPD and FEN."""
