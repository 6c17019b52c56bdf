"""The forms that an explanation is given in."""
