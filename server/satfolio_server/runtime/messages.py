"""What the daemon, the launcher and the workers say to each other."""

from dataclasses import dataclass
from typing import Any

from satfolio_server.runtime.task import Task


@dataclass(frozen=True)
class RunTask:
    """To a worker, with the task's files. It replies with `Done`, and may send `Loaded` and `Finishing` before that."""

    task: Task[Any]
    memory_limit: int
    continues: bool = False
    """Whether the same execution has further tasks for this worker."""


@dataclass(frozen=True)
class Usage:
    seconds: float = 0.0
    """Wall time while not paused."""
    cpu_seconds: float = 0.0
    memory_bytes: int = 0
    """The peak of resident memory, beyond that of an idle worker."""


@dataclass(frozen=True)
class Loaded:
    """The solver has loaded the formula, so many seconds after the task began."""

    seconds: float


@dataclass(frozen=True)
class Finishing:
    """The task has its answer, and has only the evidence left to work out. Its slice no longer ends."""


@dataclass(frozen=True)
class Done:
    result: Any
    """The task's value, a Failure, or the UserError that it raised."""
    usage: Usage
    reusable: bool


@dataclass(frozen=True)
class Fork:
    """To the launcher, with the new worker's socket and error pipe. The reply is the process id."""

    ticket: int


@dataclass(frozen=True)
class Retire:
    """To the launcher: kill and reap a worker. The reply is its exit code, or minus the signal.

    The launcher reaps on no other occasion, so a worker's id is never reused while the daemon may signal it.
    """

    ticket: int
    pid: int
    spawned: bool


@dataclass(frozen=True)
class Reply:
    """From the launcher, to the request that had this ticket."""

    ticket: int
    value: int | OSError
