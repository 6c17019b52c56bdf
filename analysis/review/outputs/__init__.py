"""The forms that a review is written in."""
