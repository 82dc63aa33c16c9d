"""The interface between the runtime and the work that it runs: a task, and what the task gets in its worker."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from satfolio_server.runtime.failure import Failure

Value_co = TypeVar("Value_co", covariant=True)


@dataclass
class TaskContext:
    """What a task is given in its worker."""

    files: Sequence[int]
    memory_limit: int
    report_loaded: Callable[[], None] = lambda: None
    report_finishing: Callable[[], None] = lambda: None
    children_memory: int = 0
    """The peak memory of the processes that the task spawned. The task measures and sets it."""
    cleanup: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    """Unwound after the reply, and not at all if the worker is replaced: freeing a solver can take long."""
    kept: dict[str, Any] = field(default_factory=dict)
    """What earlier tasks of the same execution left here. A new worker starts with nothing."""


class Task(Protocol[Value_co]):
    @property
    def spawns(self) -> bool:
        """Whether it starts other processes, which must then be paused, counted and killed with it."""

    def run(self, context: TaskContext) -> Value_co | Failure: ...
