"""Teaching the networks of the Monte Carlo search."""
