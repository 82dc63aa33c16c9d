"""Checks that calls on which nothing is said for ten minutes survive the keepalive pings of both sides."""

import argparse
import asyncio
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path

from benchmarks.daemon import running_daemon
from satfolio_client import AsyncClient, Client, SatfolioError, Status

_SLEEPER = """[solvers.sleeper]
command = ["sh", "-c", "sleep {seconds}; echo s SATISFIABLE; echo v 1 2 0; exit 10"]
"""
_CLAUSES = [[1, 2], [1, -2], [-1, 2]]


# Each has a connection of its own, and no retries, which would hide a broken one.
def solve(address: str) -> bool:
    with Client(address, retries=0) as client:
        return client.solve(_CLAUSES, solver="sleeper").status is Status.SAT


async def solve_async(address: str) -> bool:
    async with AsyncClient(address, retries=0) as client:
        return (await client.solve(_CLAUSES, solver="sleeper")).status is Status.SAT


def leave_session_idle(address: str, seconds: int) -> bool:
    with Client(address, retries=0) as client, client.session(_CLAUSES) as session:
        before = session.solve()
        time.sleep(seconds)
        return before and not session.solve([-1])


async def report(name: str, call: Awaitable[bool]) -> bool:
    started = time.monotonic()
    try:
        outcome = "right answer" if (is_right := await call) else "wrong or no answer"
    except SatfolioError as error:
        is_right, outcome = False, repr(error)
    print(f"{name}: {outcome} after {time.monotonic() - started:.0f} s")
    return is_right


async def all_survive(address: str, seconds: int) -> bool:
    calls = {
        "Client": asyncio.to_thread(solve, address),
        "AsyncClient": solve_async(address),
        "Session": asyncio.to_thread(leave_session_idle, address, seconds),
    }
    return all(await asyncio.gather(*map(report, calls, calls.values())))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=620)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "satfolio.toml")).write_text(_SLEEPER.format(seconds=seconds))
        with running_daemon("--config", config, "--workers", 3, "--default-timeout", seconds + 60) as daemon:
            return int(not asyncio.run(all_survive(daemon.address, seconds)))


if __name__ == "__main__":
    raise SystemExit(main())
