"""What the benchmarks of overload share: a daemon of one worker, and a trickle of easy requests."""

import asyncio
import contextlib
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.daemon import Daemon, running_daemon
from satfolio_client import AsyncClient, Status
from tests.support.formulas import dimacs, uniform_formula
from tests.support.portfolios import write_fake_config

EASY = dimacs(uniform_formula(Random(0), 20, 60))
"""The first solver answers it in about a millisecond."""
_EASY_REQUESTS_A_SECOND = 8


@contextlib.contextmanager
def one_worker(*flags: object) -> Iterator[Daemon]:
    """With the fake solvers, and otherwise as by default."""
    with (
        tempfile.TemporaryDirectory() as folder,
        running_daemon("--workers", 1, "--config", write_fake_config(Path(folder)), *flags) as daemon,
    ):
        yield daemon


def free_share_of_core() -> float:
    """Well under 1 means that other programs are at work, and the figures are not the daemon's alone."""
    started, cpu_before = time.monotonic(), time.process_time()
    while time.monotonic() < started + 0.5:
        pass
    return round((time.process_time() - cpu_before) / 0.5, 2)


async def easy_times(client: AsyncClient, seconds: float) -> list[float]:
    """Each is sent at a random moment, whether or not the one before has been answered."""

    async def timed(delay: float) -> float:
        await asyncio.sleep(delay)
        started = time.perf_counter()
        if (await client.solve(EASY)).status is not Status.SAT:
            raise RuntimeError("the easy formula should be solved")
        return time.perf_counter() - started

    random = Random(0)
    return await asyncio.gather(
        *(timed(random.uniform(0, seconds)) for _ in range(int(_EASY_REQUESTS_A_SECOND * seconds)))
    )
