"""The process controls that Python's standard library lacks."""

import contextlib
import ctypes
import os
import signal
from collections.abc import Iterable

import psutil

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_libc = ctypes.CDLL(None)


def die_with_parent(parent: int) -> None:
    """This survives exec and works on a stopped process. It follows the thread that spawned us."""
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)


def outlive_parent() -> None:
    _libc.prctl(_PR_SET_PDEATHSIG, 0, 0, 0, 0)


def adopt_orphans() -> None:
    """Descendants whose parent dies become our children, so that even a daemonised one can be found."""
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def release_free_memory() -> None:
    """Return freed heap to the system. glibc would otherwise keep all that a burst of uploads needed."""
    if trim := getattr(_libc, "malloc_trim", None):
        trim(0)


def signal_group(leader: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, number)


def signal_all(processes: Iterable[psutil.Process], number: int) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            process.send_signal(number)


def kill_children(spare: Iterable[int] = ()) -> None:
    """Kill and reap children, and then the orphans that they leave to us, until none is left."""
    spared = set(spare)
    while doomed := [child.pid for child in psutil.Process().children() if child.pid not in spared]:
        for child in doomed:
            signal_group(child, signal.SIGKILL)
            os.kill(child, signal.SIGKILL)
        for child in doomed:
            os.waitpid(child, 0)
