"""Monte Carlo tree search, compiled. Read `reference/monte_carlo.py` first."""
