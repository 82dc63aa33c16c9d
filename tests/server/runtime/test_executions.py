import asyncio
import sys
from random import Random

import psutil
import uvloop

from satfolio_server.catalog.members import Member
from satfolio_server.catalog.solvers import External
from satfolio_server.engine.capacity import Capacity
from satfolio_server.runtime.execution import Paused
from satfolio_server.tasks.definitions import Prove, Solve
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Verdict
from satfolio_server.text.sizes import MIB
from tests.support.formulas import dimacs, hard_formula, holding, stored, uniform_formula
from tests.support.portfolios import FAKE_SOLVER
from tests.support.processes import all_ended, eventually, fakes_below, settled_fakes, status_of
from tests.support.solving import MEMBERS


def fake(manner):
    return Member(manner, External(manner, (sys.executable, "-IS", str(FAKE_SOLVER), manner)))


def with_runtime(clauses, scenario, most_paused=64):
    async def main():
        async with Capacity(1, 200 * MIB, 1000 * MIB, ()).runtime() as runtime:
            runtime.ledger.most_paused = most_paused
            await runtime.ready()
            with stored(dimacs(clauses)) as (file, _):
                await scenario(lambda solver: runtime.execution(Solve(solver), file))

    before = set(psutil.Process().children())
    uvloop.run(main())
    assert set(psutil.Process().children()) <= before


def test_a_slice_does_not_end_while_a_refutation_is_being_checked():
    async def main():
        async with Capacity(1, 200 * MIB, 1000 * MIB, ()).runtime() as runtime:
            await runtime.ready()
            with (
                stored(dimacs(uniform_formula(Random(3), 200, 900))) as (file, _),
                holding() as log,
                holding() as proof,
                runtime.execution(Prove(MEMBERS["glucose"], Evidence(check=True), 50 * MIB), file, log, proof) as run,
            ):
                while (outcome := await run.run(until := run.usage.seconds + 0.005)) is Paused.PAUSED:
                    assert not run._is_finishing
                assert outcome.proof_is_checked and run.usage.seconds > until

    uvloop.run(main())


def test_a_paused_solver_continues_where_it_was():
    async def scenario(new_execution):
        with new_execution(fake("slow")) as execution:
            assert await execution.run(0.3) is Paused.PAUSED
            first = execution.usage
            await asyncio.sleep(1)
            while (outcome := await execution.run(execution.usage.seconds + 0.2)) is Paused.PAUSED:
                assert execution.usage.seconds < 30, "no single slice is long enough, so it must have restarted"
            assert outcome.verdict is Verdict.SAT
            assert first.cpu_seconds < 0.5 < execution.usage.cpu_seconds

    with_runtime([[1]], scenario)


def test_pausing_stops_even_what_left_the_process_group():
    async def scenario(new_execution):
        with new_execution(fake("fork_and_hang")) as execution:
            running = asyncio.create_task(execution.run(60))
            processes = await asyncio.to_thread(settled_fakes, psutil.Process())
            running.cancel()
            await asyncio.wait([running])
            eventually(lambda: all(status_of(process) == psutil.STATUS_STOPPED for process in processes))
        await asyncio.to_thread(eventually, lambda: all_ended(processes))
        assert not fakes_below(psutil.Process(), "fork_and_hang")

    with_runtime([[1]], scenario)


def test_an_evicted_solver_starts_again_without_failing():
    async def scenario(new_execution):
        with new_execution(MEMBERS["kissat"]) as first, new_execution(MEMBERS["cadical"]) as second:
            await first.run(0.3)
            assert first.usage.seconds >= 0.29 and first.load_seconds is not None
            await second.run(0.05)
            assert first.usage.seconds == 0 and first.lost_seconds >= 0.29
            assert await first.run(0.05) is Paused.PAUSED

    with_runtime(hard_formula(), scenario, most_paused=0)
