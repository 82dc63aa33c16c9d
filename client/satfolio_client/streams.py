"""Makes the standard streams safe to use, so that the exit code still gives the answer when one of them is closed."""

import io
import os
import sys
from typing import Any, TextIO


class _Output(io.FileIO):
    """Discards what is written after a failure. The failure is raised once, unless it is of the `harmless` kind."""

    harmless: type[OSError]
    has_failed = False

    def write(self, data: Any) -> int:
        if not self.has_failed:
            try:
                return super().write(data)
            except OSError as error:
                self.has_failed = True
                if not isinstance(error, self.harmless):
                    raise
        return len(data)


def guard_standard_streams() -> None:
    # A closed descriptor's number would go to the next socket or file that is opened, and output would follow it.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    sys.stdout = _guarded(1, sys.stdout, BrokenPipeError)  # A full disk, though, loses what the user wanted kept.
    sys.stderr = _guarded(2, sys.stderr, OSError)


def output_has_no_reader() -> bool:
    raw = getattr(sys.stdout.buffer, "raw", None)
    return isinstance(raw, _Output) and raw.has_failed


def _guarded(descriptor: int, stream: TextIO | None, harmless: type[OSError]) -> TextIO:
    raw = _Output(descriptor, "w", closefd=False)
    raw.harmless = harmless
    if not isinstance(stream, io.TextIOWrapper):
        return io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", "backslashreplace")
    by_line = bool(stream.line_buffering or stream.write_through)
    return io.TextIOWrapper(io.BufferedWriter(raw), stream.encoding, stream.errors, line_buffering=by_line)
