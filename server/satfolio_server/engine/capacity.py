"""Fits the settings to the machine, and starts a runtime of that size."""

from dataclasses import dataclass

from satfolio_server.configuration.settings import Settings
from satfolio_server.runtime import machine
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.text.sizes import MIB, format_size

_OWN_PROCESSES = 300 * MIB
"""The daemon, the launcher and idle workers, which the ledger does not count."""
_SMALLEST_TOTAL = 128 * MIB


@dataclass(frozen=True)
class Capacity:
    cores: int
    memory_limit: int
    memory_total: int
    warnings: tuple[str, ...]
    queue_bytes: int | None = None

    def runtime(self) -> Runtime:
        return Runtime(
            "satfolio_server.tasks.launch", self.cores, self.memory_limit, self.memory_total, self.queue_bytes
        )


def fit_to_machine(settings: Settings) -> Capacity:
    cores = settings.workers or machine.usable_cores()
    total = settings.memory_total or max(_SMALLEST_TOTAL, machine.usable_memory() * 9 // 10 - _OWN_PROCESSES)
    wanted = settings.memory_limit or total * 3 // 4 // cores
    limit = min(wanted, total * 9 // 10 // cores)  # Formulas need some room too.
    lowered = f"memory-limit is lowered to {format_size(limit)}, so that {cores} workers fit in {format_size(total)}"
    return Capacity(cores, limit, total, (lowered,) if limit < wanted else (), settings.max_queue_bytes)
