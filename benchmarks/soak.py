"""Sends a daemon mixed requests while killing its workers, cancelling calls, dropping connections and swapping bundles.

It fails on a wrong answer, a failed request or a lost job, and if processes, descriptors or memory do not return to
their starting level. With `--gentle` nothing is killed, cancelled or dropped.
"""

import argparse
import asyncio
import contextlib
import io
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
import psutil
from pysat.solvers import Cadical195

from benchmarks.daemon import Daemon, running_daemon
from satfolio_client import AsyncClient, InvalidInput, JobState, Reason, Result, Status
from satfolio_models.bundle import encode_bundle, read_bundle
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from tests.support.formulas import dimacs, hard_formula, satisfies, uniform_formula

_CALLERS = 8
_SECONDS_BETWEEN_KILLS = 0.1
_SLACK = {"daemon MB": 30, "launcher and workers MB": 60}
"""Allocators keep part of what a burst needed, and an idle worker may be fresh or used."""
_KINDS = {"solve": 900, "bad": 20, "large": 5, "session": 10, "job": 20, "proof": 10, "cores": 10, "deadline": 5}
_ROUGH_KINDS = {"cancel": 10, "drop": 5, "cancelled_job": 5}


@dataclass(frozen=True)
class Case:
    clauses: list[list[int]]
    text: bytes
    is_satisfiable: bool


def _case(random: Random) -> Case:
    variables = random.choice((5, 10, 20, 40, 60))
    clauses = uniform_formula(random, variables, round(4.5 * variables))
    with Cadical195(bootstrap_with=clauses) as solver:
        return Case(clauses, dimacs(clauses), solver.solve())


class Soak:
    def __init__(self, daemon: Daemon, client: AsyncClient, seed: int) -> None:
        self.tally: Counter[str] = Counter()
        self.problems: list[str] = []
        self._daemon, self._client, self._random = daemon, client, Random(seed)
        self._cases = [_case(self._random) for _ in range(300)]
        self._hard = dimacs(hard_formula())
        self._jobs: list[tuple[str, Case]] = []
        self._left = 0

    async def run(self, requests: int, swaps: int, rough: bool) -> None:
        kinds, self._left = _KINDS | (_ROUGH_KINDS if rough else {}), requests
        killing = asyncio.create_task(self._kill()) if rough else None
        await asyncio.gather(self._swap(requests, swaps), *(self._call(kinds) for _ in range(_CALLERS)))
        if killing:
            killing.cancel()
        while self._jobs:
            job, case = self._jobs.pop()
            self._check(await self._client.wait_job(job), case)

    async def _call(self, kinds: dict[str, int]) -> None:
        while self._left > 0:
            self._left -= 1
            (kind,) = self._random.choices(list(kinds), list(kinds.values()))
            self.tally[kind] += 1
            try:
                await getattr(self, f"_{kind}")(self._random.choice(self._cases))
            except Exception as error:
                self.problems.append(f"{kind} failed: {error!r}")

    def _check(self, result: Result, case: Case) -> None:
        if result.status is not (Status.SAT if case.is_satisfiable else Status.UNSAT):
            self.problems.append(f"{'no' if result.reason else 'WRONG'} answer: {result}")
        elif case.is_satisfiable and not satisfies(case.clauses, result.assignment):
            self.problems.append(f"WRONG assignment: {result}")

    async def _solve(self, case: Case) -> None:
        self._check(await self._client.solve(self._random.choice((case.text, case.clauses))), case)

    async def _large(self, case: Case) -> None:
        self._check(await self._client.solve(case.text + b"c padding\n" * 200_000), case)

    async def _cores(self, case: Case) -> None:
        self._check(await self._client.solve(case.text, cores=2), case)

    async def _proof(self, case: Case) -> None:
        self._check(await self._client.solve(case.text, proof=(proof := io.BytesIO())), case)
        if (proof.getvalue().splitlines()[-1:] == [b"0"]) == case.is_satisfiable:
            self.problems.append("a proof is missing or uncalled for")

    async def _session(self, case: Case) -> None:
        async with self._client.session(case.clauses[::2]) as session:
            await session.solve()
            session.append_formula(case.clauses[1::2])
            await session.solve()
            self._check(session.result, case)

    async def _bad(self, case: Case) -> None:
        with contextlib.suppress(InvalidInput):
            self.problems.append(f"a cut file was WRONGLY read: {await self._client.solve(case.text[:-2])}")

    async def _deadline(self, _: Case) -> None:
        if (result := await self._client.solve(self._hard, self._random.uniform(0.001, 0.15))).reason != Reason.TIMEOUT:
            self.problems.append(f"no timeout: {result}")

    async def _job(self, case: Case) -> None:
        self._jobs.append(((await self._client.submit_job(case.text)).id, case))

    async def _cancelled_job(self, _: Case) -> None:
        job = await self._client.submit_job(self._hard)
        await asyncio.sleep(self._random.uniform(0, 0.03))
        if (job := await self._client.cancel_job(job)).state is not JobState.CANCELLED:
            self.problems.append(f"not cancelled: {job}")

    async def _cancel(self, _: Case) -> None:
        with contextlib.suppress(TimeoutError):
            formula = self._hard + self._random.choice((b"", b"c padding\n" * 200_000))
            await asyncio.wait_for(self._client.solve(formula), self._random.uniform(0, 0.05))

    async def _drop(self, _: Case) -> None:
        """Through a relay whose sockets are reset in mid-call."""
        host, port = self._daemon.address.split(":")
        writers, pumps = [], []

        async def pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with contextlib.suppress(ConnectionError):
                while data := await reader.read(1 << 16):
                    writer.write(data)

        async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            far_reader, far_writer = await asyncio.open_connection(host, port)
            writers.extend((writer, far_writer))
            pumps.extend(asyncio.create_task(pump(*ends)) for ends in ((reader, far_writer), (far_reader, writer)))

        async with (
            await asyncio.start_server(relay, host) as server,
            AsyncClient(f"{host}:{server.sockets[0].getsockname()[1]}", retries=0) as client,
        ):
            call = asyncio.create_task(client.solve(self._hard))
            while not writers:
                await asyncio.sleep(0.001)
            await asyncio.sleep(self._random.uniform(0, 0.05))
            server.close()
            for writer in writers:
                writer.transport.abort()
            await asyncio.gather(call, *pumps, return_exceptions=True)

    async def _kill(self) -> None:
        while True:
            await asyncio.sleep(self._random.expovariate(1 / _SECONDS_BETWEEN_KILLS))
            with contextlib.suppress(psutil.Error, IndexError):
                launcher = self._daemon.process.children()[0]
                victim = launcher if self._random.random() < 0.002 else self._random.choice(launcher.children())
                victim.kill()
                self.tally["launchers killed" if victim is launcher else "workers killed"] += 1

    async def _swap(self, requests: int, swaps: int) -> None:
        shipped = read_bundle(SHIPPED_BUNDLE).portfolio
        probes = np.full((1, len(shipped.feature_names)), np.nan)
        for number in range(swaps):
            while self._left > requests * (1 - (number + 0.5) / swaps):
                await asyncio.sleep(0.005)
            portfolio = replace(shipped, feature_seconds=shipped.feature_seconds + self._random.random() / 100)
            content = await asyncio.to_thread(encode_bundle, portfolio, probes, {})
            if number % 5 != 4:
                await self._client.push_bundle(content)
                self.tally["swaps"] += 1
                continue
            middle = self._random.randrange(len(content) // 4, len(content) // 2)
            damaged = content[:middle] + self._random.choice((b"", bytes(200) + content[middle + 200 :]))
            with contextlib.suppress(InvalidInput):
                self.problems.append(f"a corrupt bundle serves: {await self._client.push_bundle(damaged)}")
            self.tally["corrupt swaps"] += 1


async def _levels(daemon: Daemon) -> dict[str, float]:
    await asyncio.sleep(1)
    while len(family := daemon.process.children(recursive=True)) < 2:  # A killed launcher is starting.
        await asyncio.sleep(1)
    return {
        "processes": len(family),
        "descriptors": daemon.process.num_fds(),
        "daemon MB": daemon.process.memory_info().rss // 10**6,
        "launcher and workers MB": sum(process.memory_full_info().pss for process in family) // 10**6,
    }


async def soak(requests: int, swaps: int, rough: bool, seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as state, running_daemon("--workers", 2, "--state-dir", state) as daemon:
        async with AsyncClient(daemon.address) as client:
            test = Soak(daemon, client, seed)
            await test.run(min(2000, requests // 2), min(swaps, 3), rough=False)  # What is loaded once is no leak.
            test.tally.clear()
            before, started = await _levels(daemon), time.monotonic()
            await test.run(requests, swaps, rough)
            seconds, after = time.monotonic() - started, await _levels(daemon)
        test.problems += [line for line in daemon.log.read_text().splitlines() if '"error"' in line or line[:1] != "{"]
        test.problems += [f"{path.name} is left" for path in Path(state, "jobs").glob("*.formula")]
    print(f"{requests} requests in {seconds:.0f} s: {dict(test.tally)}\nBefore: {before}\nAfter:  {after}")
    return test.problems + [f"{name} grew" for name in before if after[name] > before[name] + _SLACK.get(name, 0)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--swaps", type=int, default=100, help="every fifth is corrupt")
    parser.add_argument("--gentle", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    problems = asyncio.run(soak(arguments.requests, arguments.swaps, not arguments.gentle, arguments.seed))
    print(f"Problems: {len(problems)}", *problems[:20], sep="\n  ")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
