"""Two callers send a daemon mixed requests, while a third floods it and things fail around it.

Workers are killed, calls cancelled, connections dropped and bundles swapped; see `faults.py` for the rest. The soak
fails on a wrong answer, a failed request or a lost job, if processes or descriptors do not return to their starting
level, and if memory grows. With `--gentle`, only bundles are swapped.
"""

import asyncio
import contextlib
import statistics
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from random import Random

import psutil

from benchmarks.daemon import Daemon, serve_command, token_of, write_callers
from benchmarks.soak.faults import CALLERS, PLACES, Faults
from benchmarks.soak.log_reader import LogReader
from benchmarks.soak.traffic import KINDS, ROUGH_KINDS, Record, Traffic
from satfolio_client import AsyncClient

_CALLS_A_CALLER = 4
_RETRIES = 30
_SLACK = {"daemon MB": 80, "launcher and workers MB": 60}
"""Allocators keep part of what a burst needed, and an idle worker may be fresh or used."""
_SLACK_IN_SECOND_HALF_MB = 10
_SAMPLES = 200
_LONG_SOAK = 100_000
"""In a shorter one, allocators and the job table are still filling."""


async def soak(requests: int, swaps: int, rough: bool, seed: int, small_disk: Path | None = None) -> list[str]:
    record, random = Record(), Random(seed)
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        state = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=small_disk)))
        callers = write_callers(folder / "callers", *CALLERS)
        log = stack.enter_context(contextlib.closing(LogReader(folder / "log", record.problems)))
        daemon = await stack.enter_async_context(_daemon(log, "--state-dir", state, "--callers", callers))
        faults, traffic = Faults(daemon, log, callers, small_disk and state, record, random), []
        for token in map(token_of, CALLERS[:2]):
            client = await stack.enter_async_context(AsyncClient(daemon.address, token=token, retries=_RETRIES))
            traffic.append(Traffic(client, daemon.address, token, record, random))

        async def run(requests: int, swaps: int, rough: bool) -> None:
            record.sent, kinds = 0, KINDS | (ROUGH_KINDS if rough else {})
            calls = [each.send(kinds, requests) for each in traffic * _CALLS_A_CALLER]
            killing = asyncio.create_task(faults.kill_workers()) if rough else None
            trouble = [faults.swap_bundles(client, requests, swaps), *([faults.take_turns(requests)] if rough else [])]
            await asyncio.gather(*calls, *trouble)
            if killing:
                killing.cancel()
            await asyncio.gather(*(each.fetch_jobs() for each in traffic))

        await run(min(2000, requests // 4), min(swaps, 3), rough=False)  # What is loaded once is no leak.
        record.tally.clear()
        before, started = await _levels(daemon), time.monotonic()
        _, memory = await asyncio.gather(run(requests, swaps, rough), _memory_by_quarter(daemon, record, requests))
        seconds, after = time.monotonic() - started, await _levels(daemon)
        record.problems += [f"{path.name} is left" for path in state.glob("jobs/*.formula")]
    print(f"{requests} requests in {seconds:.0f} s: {dict(record.tally)}, and {log.lost} log lines counted as lost")
    print(f"Before: {before}\nAfter:  {after}\nThe daemon's median MB in each quarter: {memory}")
    if requests >= _LONG_SOAK and memory[3] > memory[2] + _SLACK_IN_SECOND_HALF_MB:
        record.problems.append("memory grew in the second half")
    return record.problems + [f"{name} grew" for name in before if after[name] > before[name] + _SLACK.get(name, 0)]


@contextlib.asynccontextmanager
async def _daemon(log: LogReader, *flags: object) -> AsyncIterator[Daemon]:
    command = serve_command("--workers", 2, "--max-queue", PLACES - 2, "--memory-total", "1G", *flags)
    with log.path.open("wb") as pipe:
        process = psutil.Popen(command, stderr=pipe)
    try:
        started = await asyncio.wait_for(log.started, 600)
        yield Daemon(process, started["address"], log.path, started)
    finally:
        process.terminate()
        await asyncio.to_thread(process.wait)


async def _levels(daemon: Daemon) -> dict[str, float]:
    """The least of a few looks, since the daemon's health probe takes a worker now and then."""
    await asyncio.sleep(0.7)
    looks = []
    while len(looks) < 3:
        await asyncio.sleep(0.1)
        with contextlib.suppress(psutil.NoSuchProcess):
            if len(family := daemon.process.children(recursive=True)) > 2:  # Or else a killed launcher is starting.
                look = {"processes": len(family), "descriptors": daemon.process.num_fds()}
                look["daemon MB"] = daemon.process.memory_info().rss // 10**6
                look["launcher and workers MB"] = sum(process.memory_full_info().pss for process in family) // 10**6
                looks.append(look)
    return {name: min(look[name] for look in looks) for name in looks[0]}


async def _memory_by_quarter(daemon: Daemon, record: Record, requests: int) -> list[int]:
    samples = []
    for number in range(1, _SAMPLES + 1):
        while record.sent < requests * number / _SAMPLES:
            await asyncio.sleep(0.05)
        samples.append(daemon.process.memory_info().rss // 10**6)
        if requests >= _LONG_SOAK and number % 10 == 0:
            print(f"{record.sent} sent, {samples[-1]} MB, problems: {record.problems[-2:]}", flush=True)
    quarter = _SAMPLES // 4
    return [statistics.median_low(samples[start : start + quarter]) for start in range(0, _SAMPLES, quarter)]
