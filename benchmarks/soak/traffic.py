"""The soak's requests, of every kind, and the checks on their answers."""

import asyncio
import contextlib
import io
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from pysat.solvers import Cadical195

from benchmarks.random_tester.circuits import circuit_formula
from satfolio_client import AsyncClient, End, InvalidInput, JobState, LimitExceeded, Overloaded, Reason, Result, Status
from satfolio_server.catalog.members import built_in_members, installed
from tests.support.formulas import dimacs, hard_formula, satisfies, uniform_formula

KINDS = {
    "solve": 880,
    "bad": 20,
    "large": 5,
    "session": 10,
    "job": 20,
    "proof": 10,
    "cores": 10,
    "deadline": 3,
    "member": 20,
}
ROUGH_KINDS = {"cancel": 10, "drop": 3, "cancelled_job": 5}
_MOST_UNFETCHED_JOBS = 50


@dataclass
class Record:
    tally: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    sent: int = 0


@dataclass(frozen=True)
class Case:
    clauses: list[list[int]]
    text: bytes
    is_satisfiable: bool

    @classmethod
    def of(cls, clauses: list[list[int]]) -> "Case":
        with Cadical195() as solver:
            for clause in clauses:
                solver.add_clause(clause)
            return cls(clauses, dimacs(clauses), solver.solve())


class Traffic:
    """One caller's."""

    def __init__(self, client: AsyncClient, address: str, token: str, record: Record, random: Random) -> None:
        self._client, self._address, self._token, self._record, self._random = client, address, token, record, random
        self.problems = record.problems
        sizes = random.choices((5, 10, 20, 40, 60), k=150)
        self._circuits = [Case.of(circuit_formula(random, most_inputs=12)) for _ in range(100)]
        self._cases = [Case.of(uniform_formula(random, size, round(4.5 * size))) for size in sizes] + self._circuits[
            :30
        ]
        self._members = [name for name, member in installed(built_in_members()).items() if member.transforms]
        self._hard = dimacs(hard_formula())
        self._jobs: list[tuple[str, Case, bool]] = []

    async def send(self, kinds: dict[str, int], until: int) -> None:
        while self._record.sent < until:
            self._record.sent += 1
            (kind,) = self._random.choices(list(kinds), list(kinds.values()))
            self._record.tally[kind] += 1
            try:
                await getattr(self, f"_{kind}")(self._random.choice(self._cases))
            except Exception as error:
                self.problems.append(f"{kind} failed: {error!r}")

    async def fetch_jobs(self, leaving: int = 0) -> None:
        while len(self._jobs) > leaving:
            job, case, has_proof = self._jobs.pop(0)
            proof = io.BytesIO() if has_proof else None
            self._check(await self._client.wait_job(job, proof=proof), case, proof)

    def _check(self, result: Result, case: Case, proof: io.BytesIO | None = None) -> None:
        if result.status is not (Status.SAT if case.is_satisfiable else Status.UNSAT):
            self.problems.append(f"{'no' if result.reason else 'WRONG'} answer: {result}")
        elif case.is_satisfiable and not satisfies(case.clauses, result.assignment):
            self.problems.append(f"WRONG assignment: {result}")
        elif proof and (proof.getvalue().splitlines()[-1:] == [b"0"]) == case.is_satisfiable:
            self.problems.append("a proof is missing or uncalled for")

    async def _solve(self, case: Case) -> None:
        self._check(await self._client.solve(self._random.choice((case.text, case.clauses))), case)

    async def _large(self, case: Case) -> None:
        self._check(await self._client.solve(case.text + b"c padding\n" * 200_000), case)

    async def _cores(self, case: Case) -> None:
        self._check(await self._client.solve(case.text, cores=2), case)

    async def _proof(self, case: Case) -> None:
        self._check(await self._client.solve(case.text, proof=(proof := io.BytesIO())), case, proof)

    async def _member(self, _: Case) -> None:
        """A member that works on circuits. Alone, it has no answer if it finds none, or if its worker is killed."""
        case = self._random.choice(self._circuits)
        result = await self._client.solve(case.text, solver=self._random.choice(self._members))
        if result.trace[-1].end is not End.GAVE_UP and "signal 9" not in result.trace[-1].detail:
            self._record.tally["answers of circuit members"] += 1
            self._check(result, case)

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
        with contextlib.suppress(Overloaded):
            result = await self._client.solve(self._hard, self._random.uniform(0.001, 0.15))
            if result.reason is not Reason.TIMEOUT:
                self.problems.append(f"no timeout: {result}")

    async def _job(self, case: Case) -> None:
        has_proof = self._random.random() < 0.2
        job = await once_the_disk_has_room(lambda: self._client.submit_job(case.text, proof=has_proof))
        self._jobs.append((job.id, case, has_proof))
        await self.fetch_jobs(leaving=_MOST_UNFETCHED_JOBS)

    async def _cancelled_job(self, _: Case) -> None:
        job = await once_the_disk_has_room(lambda: self._client.submit_job(self._hard))
        await asyncio.sleep(self._random.uniform(0, 0.03))
        if (
            ended := await once_the_disk_has_room(lambda: self._client.cancel_job(job))
        ).state is not JobState.CANCELLED:
            self.problems.append(f"not cancelled: {ended}")

    async def _cancel(self, _: Case) -> None:
        with contextlib.suppress(TimeoutError):
            formula = self._hard + self._random.choice((b"", b"c padding\n" * 200_000))
            await asyncio.wait_for(self._client.solve(formula), self._random.uniform(0, 0.05))

    async def _drop(self, _: Case) -> None:
        """Through a relay whose sockets are reset in mid-call."""
        host, port = self._address.split(":")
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
            AsyncClient(f"{host}:{server.sockets[0].getsockname()[1]}", token=self._token, retries=0) as client,
        ):
            call = asyncio.create_task(client.solve(self._hard))
            while not writers:
                await asyncio.sleep(0.001)
            await asyncio.sleep(self._random.uniform(0, 0.05))
            server.close()
            for writer in writers:
                writer.transport.abort()
            await asyncio.gather(call, *pumps, return_exceptions=True)


async def once_the_disk_has_room(call: Callable[[], Awaitable]) -> Any:
    while True:
        try:
            return await call()
        except LimitExceeded as error:
            if "state folder cannot be written" not in str(error):
                raise
        await asyncio.sleep(0.1)
