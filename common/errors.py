"""The one exception that means "the input was wrong", as opposed to "Keelback is wrong"."""


class KeelbackError(Exception):
    """Bad input or an unusable environment. The message names the cause, for a user to read."""
