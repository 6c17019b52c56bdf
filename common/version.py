"""pyproject.toml reads this."""

VERSION = "0.1.0"
