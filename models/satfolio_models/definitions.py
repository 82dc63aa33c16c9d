"""How a member's definition is written: its transforms and then its solver, as in `circuit > kissat(stable=0)`.

A form is the formula as some chain of transforms leaves it. Its name is the start of a definition, up to and including
a `>`, such as `circuit >`. Members whose definitions start alike share that form, and pay for it once.
"""

import functools

THEN = ">"


@functools.cache
def forms_in(definition: str) -> tuple[str, ...]:
    """The forms that have to be made for a definition, or for a form, in order."""
    return tuple(definition[: end + 1] for end, character in enumerate(definition) if character == THEN)


def solver_in(definition: str) -> str:
    return definition.rpartition(THEN)[2].partition("(")[0].strip()
