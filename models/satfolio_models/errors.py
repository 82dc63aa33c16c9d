class DataError(Exception):
    """A scenario or a bundle cannot be used. The message is for the user."""


class DataWarning(UserWarning):
    """A table can be used, but not all of it."""
