"""What the soak does to the daemon, and what a third, greedy caller does to the other two."""

import asyncio
import contextlib
import os
import resource
import signal
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from random import Random

import grpc
import numpy as np
import psutil

from benchmarks.daemon import Daemon, token_of, write_callers
from benchmarks.soak.log_reader import LogReader
from benchmarks.soak.traffic import Record, once_the_disk_has_room
from satfolio_client import AccessDenied, AsyncClient, InvalidInput, Overloaded, Status, Unavailable
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub
from satfolio_models.bundle import encode_bundle, read_bundle
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from tests.support.formulas import dimacs, hard_formula

CALLERS = "first", "second", "greedy"
PLACES = 40
_GREEDY = (("authorization", f"Bearer {token_of('greedy')}"),)
_REQUESTS_BETWEEN_KILLS = 60
_REQUESTS_BETWEEN_FAULTS = 2500


class Faults:
    def __init__(
        self, daemon: Daemon, log: LogReader, callers: Path, disk: Path | None, record: Record, random: Random
    ) -> None:
        self._daemon, self._log, self._callers, self._disk = daemon, log, callers, disk
        self._record, self._random = record, random

    async def kill_workers(self) -> None:
        while True:
            await self._until_sent(self._record.sent + self._random.expovariate(1 / _REQUESTS_BETWEEN_KILLS))
            with contextlib.suppress(psutil.Error, IndexError):
                launcher = self._daemon.process.children()[0]
                victim = launcher if self._random.random() < 0.002 else self._random.choice(launcher.children())
                victim.kill()
                self._record.tally["launchers killed" if victim is launcher else "workers killed"] += 1

    async def swap_bundles(self, client: AsyncClient, requests: int, swaps: int) -> None:
        shipped = read_bundle(SHIPPED_BUNDLE).portfolio
        probes = np.full((1, len(shipped.feature_names)), np.nan)
        for number in range(swaps):
            await self._until_sent(requests * (number + 0.5) / swaps)
            portfolio = replace(shipped, feature_seconds=shipped.feature_seconds + self._random.random() / 100)
            content = await asyncio.to_thread(encode_bundle, portfolio, probes, {})
            if number % 5 != 4:
                await once_the_disk_has_room(lambda content=content: client.push_bundle(content))
                self._record.tally["swaps"] += 1
                continue
            middle = self._random.randrange(len(content) // 4, len(content) // 2)
            damaged = content[:middle] + self._random.choice((b"", bytes(200) + content[middle + 200 :]))
            with contextlib.suppress(InvalidInput):
                self._record.problems.append(f"a corrupt bundle serves: {await client.push_bundle(damaged)}")
            self._record.tally["corrupt swaps"] += 1

    async def take_turns(self, requests: int) -> None:
        """Each fault comes at least once."""
        faults = [self._log_reader_stalls, self._log_reader_leaves, self._descriptors_run_out, self._token_is_revoked]
        faults += [self._hard_requests_flood, self._sessions_idle, self._upload_trickles, self._replies_go_unread]
        faults += [self._disk_fills] if self._disk else []
        count = max(len(faults), requests // _REQUESTS_BETWEEN_FAULTS)
        for number in range(count):
            await self._until_sent(requests * number / count)
            await (fault := faults[number % len(faults)])()
            self._record.tally[fault.__name__.replace("_", " ").strip()] += 1

    async def _until_sent(self, requests: float) -> None:
        while self._record.sent < requests:
            await asyncio.sleep(0.02)

    async def _a_while(self) -> None:
        await asyncio.sleep(self._random.uniform(0.1, 0.5))

    def _client(self, name: str = "greedy") -> AsyncClient:
        return AsyncClient(self._daemon.address, token=token_of(name), retries=0)

    async def _log_reader_stalls(self) -> None:
        with self._log.stalled():
            await self._a_while()

    async def _log_reader_leaves(self) -> None:
        with self._log.gone():
            await self._a_while()

    async def _descriptors_run_out(self) -> None:
        process = self._daemon.process
        usual = process.rlimit(resource.RLIMIT_NOFILE)
        process.rlimit(resource.RLIMIT_NOFILE, (process.num_fds() - self._random.randrange(12), usual[1]))
        await self._a_while()
        process.rlimit(resource.RLIMIT_NOFILE, usual)

    async def _disk_fills(self) -> None:
        with (filler := self._disk / "filler").open("wb", buffering=0) as file, contextlib.suppress(OSError):
            while True:
                await asyncio.to_thread(file.write, bytes(1 << 20))
        await self._a_while()
        filler.unlink()

    async def _token_is_revoked(self) -> None:
        async with self._client("passing") as client:
            for names in ((*CALLERS, "passing"), CALLERS):
                os.replace(write_callers(self._callers.with_suffix(".new"), *names), self._callers)
                self._daemon.process.send_signal(signal.SIGHUP)
                async with asyncio.timeout(60):
                    while await _is_let_in(client) != ("passing" in names):
                        await asyncio.sleep(0.02)

    async def _hard_requests_flood(self) -> None:
        async with self._client() as client:
            hard = dimacs(hard_formula())
            calls = (client.solve(hard, 0.5) for _ in range(PLACES + 10))
            for outcome in await asyncio.gather(*calls, return_exceptions=True):
                if not isinstance(outcome, Overloaded) and getattr(outcome, "status", None) is not Status.UNKNOWN:
                    self._record.problems.append(f"in a flood: {outcome!r}")

    async def _sessions_idle(self) -> None:
        async with self._client() as client, contextlib.AsyncExitStack() as sessions:
            with contextlib.suppress(Overloaded, Unavailable):
                for _ in range(PLACES + 10):
                    await (await sessions.enter_async_context(client.session([[1]]))).solve()
            await self._a_while()

    async def _upload_trickles(self) -> None:
        async def chunks() -> AsyncIterator[pb.Chunk]:
            yield pb.Chunk(options=pb.Options())
            for _ in range(255):
                yield pb.Chunk(data=b" " * (1 << 20))
            await self._a_while()

        async with grpc.aio.insecure_channel(self._daemon.address) as channel:
            await SolverStub(channel).SolveChunked(chunks(), metadata=_GREEDY).code()

    async def _replies_go_unread(self) -> None:
        formula = b"p cnf 134217728 1\n1 0\n"
        chunks = [pb.Chunk(options=pb.Options()), pb.Chunk(data=formula), pb.Chunk(size=len(formula))]
        async with grpc.aio.insecure_channel(self._daemon.address) as channel:
            calls = [SolverStub(channel).SolveChunked(iter(chunks), metadata=_GREEDY) for _ in range(6)]
            await self._a_while()
            for call in calls:
                call.cancel()


async def _is_let_in(client: AsyncClient) -> bool:
    try:
        await client.list_jobs()
    except AccessDenied:
        return False
    return True
