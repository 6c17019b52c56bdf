"""`keelback analyse`: the best lines in a position, and the mistakes in a game."""
