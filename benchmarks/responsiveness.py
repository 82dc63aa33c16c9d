"""How promptly a busy daemon answers: at deadlines, to easy requests, and to input that it must refuse."""

import argparse
import asyncio
import contextlib
import time
import zlib
from collections.abc import AsyncIterator, Awaitable
from random import Random

import grpc
import numpy as np

from benchmarks.daemon import running_daemon
from benchmarks.overhead.measuring import peak_growth
from satfolio_client import AsyncClient, LimitExceeded, Reason, Status
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub
from tests.support.formulas import dimacs, hard_formula, uniform_formula

HARD, EASY = dimacs(hard_formula()), dimacs(uniform_formula(Random(0), 100, 300))


def _report(what: str, seconds: list[float]) -> None:
    median, tail, most = 1e3 * np.quantile(seconds, (0.5, 0.99, 1))
    print(f"{what}: median {median:.1f} ms, 99th percentile {tail:.1f} ms, most {most:.1f} ms ({len(seconds)} calls)")


async def _lateness(client: AsyncClient, callers: int, count: int) -> None:
    random, late = Random(0), []

    async def call() -> None:
        for _ in range(count // callers):
            timeout, started = random.uniform(0.02, 0.4), time.perf_counter()
            if (await client.solve(HARD, timeout)).reason is not Reason.TIMEOUT:
                raise RuntimeError("the hard formula should time out")
            late.append(time.perf_counter() - started - timeout)

    await asyncio.gather(*(call() for _ in range(callers)))
    _report(f"Past the deadline, with {callers} callers", late)


async def _easy_times(client: AsyncClient, until: asyncio.Future) -> list[float]:
    times = []
    while not until.done() or not times:
        started = time.perf_counter()
        if (await client.solve(EASY)).status is not Status.SAT:
            raise RuntimeError("the easy formula should be solved")
        times.append(time.perf_counter() - started)
        await asyncio.sleep(0.02)
    return times


async def _stall(address: str) -> None:
    async def chunks() -> AsyncIterator[pb.Chunk]:
        yield pb.Chunk(options=pb.Options())
        yield pb.Chunk(data=b"1 0\n" * 100_000)
        await asyncio.sleep(1000)

    async with grpc.aio.insecure_channel(address) as channel:
        await SolverStub(channel).SolveChunked(chunks()).read()


async def _refusal(call: Awaitable[object]) -> tuple[float, str]:
    started = time.perf_counter()
    try:
        await call
    except (LimitExceeded, grpc.aio.AioRpcError) as error:
        return time.perf_counter() - started, str(error) if isinstance(error, LimitExceeded) else error.details()
    raise RuntimeError("it should have been refused")


async def main(workers: int, count: int) -> None:
    with running_daemon("--workers", workers, "--memory-total", "1G") as daemon:
        async with AsyncClient(daemon.address) as client:
            await client.solve(EASY)
            await _lateness(client, 4 * workers, count)
            hard = [asyncio.create_task(client.solve(HARD)) for _ in range(workers)]
            await asyncio.sleep(1)
            _report("Easy, with every worker busy", await _easy_times(client, asyncio.create_task(asyncio.sleep(8))))
            for task in hard:
                task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.gather(*hard)
            blanks, clauses = (zlib.compress(text * (1 << 22), wbits=31) * 2000 for text in (b"    ", b"1 0\n"))
            for name, call in {
                "32G of blanks, gzipped": client.solve(blanks),
                "32G of one clause, gzipped": client.solve(clauses),
                "An absurd header": client.solve(b"p cnf 999999999999 999999999999\n"),
                "A stalled upload": _stall(daemon.address),
            }.items():
                with peak_growth(daemon.process) as peak:
                    times = await _easy_times(client, refusal := asyncio.create_task(_refusal(call)))
                print(f"{name}: refused in {refusal.result()[0]:.3f} s and {peak[0]:.0f} MB: {refusal.result()[1]}")
                _report("  Easy, meanwhile", times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--count", type=int, default=800, help="requests that run into their deadline")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.workers, arguments.count))
