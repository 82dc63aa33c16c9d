"""One line on a terminal that says what a solve is doing."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from satfolio_client import Progress

ShowProgress = Callable[["Progress"], None]

_ERASE_LINE = "\r\x1b[K"


@contextlib.contextmanager
def progress_line() -> Iterator[ShowProgress | None]:
    """None where standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    try:
        yield _show
    finally:
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)


def _show(progress: "Progress") -> None:
    text = f"{progress.seconds:.1f} s  {progress.stage.name.lower()}  {', '.join(progress.names)}"
    width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
    print(_ERASE_LINE + text[: width - 1], end="", file=sys.stderr, flush=True)
