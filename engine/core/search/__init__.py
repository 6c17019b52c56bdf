"""The search: its steps, its bets, and what it remembers."""
