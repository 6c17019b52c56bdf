"""The game trees of textbooks."""
