"""The searcher to learn from: textbook minimax and alpha-beta, on python-chess's moves."""
