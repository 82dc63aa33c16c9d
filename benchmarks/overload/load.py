"""Answers in time against offered load. Each load gets a new daemon, which has yet to learn the runtimes.

The same arrivals are then replayed without overhead, using each formula's time when alone: through ideal queues, and
through the scheduler on a simulated clock.
"""

import asyncio
import csv
import math
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.overload.measuring import easy_times, free_share_of_core, one_worker
from benchmarks.overload.simulation import equal_sharing, first_come, poisson_arrivals, scheduled
from satfolio_client import AsyncClient, Overloaded, Status

_MIX_SIZE = 40
_LARGEST_FILE = 2 << 20
"""The client runs beside the daemon, and must not take much of its core."""


@dataclass(frozen=True)
class Workload:
    name: str
    formulas: list[bytes]
    timeout: float
    solver: str | None = None


def equal_requests() -> Workload:
    return Workload("equal", [b"1 0"], 12, "doze_long")


def mix_from(folder: Path) -> Workload:
    with (folder / "manifest.csv").open() as manifest:
        paths = [folder / row["path"] for row in csv.DictReader(manifest)]
    small = [path for path in paths if path.stat().st_size <= _LARGEST_FILE]
    return Workload("mix", [path.read_bytes() for path in Random(0).sample(small, _MIX_SIZE)], 5)


async def measure(workload: Workload, loads: Sequence[float], seconds: float) -> AsyncIterator[dict]:
    with one_worker() as daemon:
        async with AsyncClient(daemon.address) as client:
            formula_that_needs = {}
            for formula in workload.formulas:
                result = await client.solve(formula, workload.timeout, solver=workload.solver)
                formula_that_needs[result.seconds + 1000 * (result.status is Status.UNKNOWN)] = formula
    for load in loads:
        yield await _at_load(workload, formula_that_needs, load, seconds)


async def _at_load(workload: Workload, formula_that_needs: dict[float, bytes], load: float, seconds: float) -> dict:
    arrivals = poisson_arrivals(Random(f"{load}"), list(formula_that_needs), load, workload.timeout, seconds)
    ends = Counter()

    async def send(at: float, formula: bytes) -> None:
        await asyncio.sleep(at)
        try:
            result = await client.solve(formula, workload.timeout, solver=workload.solver)
            ends["timed_out" if result.status is Status.UNKNOWN else "answered"] += 1
        except Overloaded:
            ends["refused"] += 1

    with one_worker() as daemon:
        async with AsyncClient(daemon.address) as client:
            await client.solve([[1]])
            calls = (send(arrival.at, formula_that_needs[arrival.needs]) for arrival in arrivals)
            easy, *_ = await asyncio.gather(easy_times(client, seconds), *calls)
    fates = await asyncio.to_thread(scheduled, arrivals)
    return {
        "workload": workload.name,
        "load": load,
        "seconds": seconds,
        "sent": len(arrivals),
        "answered": ends["answered"],
        "timed_out": ends["timed_out"],
        "refused": ends["refused"],
        "simulated": sum(fate.end == "answered" for fate in fates),
        "first_come": first_come(arrivals),
        "equal_sharing": equal_sharing(arrivals),
        "best_bounded_queue": max(first_come(arrivals, places) for places in (1, 2, 3, 4, 6, 8, 16, math.inf)),
        "easy_p99_ms": round(1000 * np.quantile(easy, 0.99), 1),
        "free_share_of_core": free_share_of_core(),
    }
