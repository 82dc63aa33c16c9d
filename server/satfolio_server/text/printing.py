"""Makes users' text safe to show."""


def printable(text: str) -> str:
    """A file's name must not be able to start a new line, or steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
