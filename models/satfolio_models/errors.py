class DataError(Exception):
    """A scenario or a bundle cannot be used. The message is for the user."""
