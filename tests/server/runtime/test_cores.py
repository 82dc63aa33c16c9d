"""The scheduler, on a simulated clock."""

import asyncio
from collections import Counter
from random import Random

import pytest

from benchmarks.overload.simulation import (
    Arrival,
    SimulatedLoop,
    equal_sharing,
    first_come,
    poisson_arrivals,
    scheduled,
    work,
)
from satfolio_server.runtime.cores import Cores
from satfolio_server.runtime.lease import CoreLease

WORKLOADS = {"equal": [3.0], "heavy-tailed": [0.005 * 1.1**n for n in range(95)], "two kinds": [0.2, 3.0, 3.0]}


def with_cores(count, scenario):
    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        runner.run(scenario(Cores(count, runner.get_loop().time)))


def test_the_ideal_queues():
    arrivals = [Arrival(0, 2, 3.5), Arrival(0.5, 2, 3), Arrival(1, 0.1, 1)]
    assert (first_come(arrivals), first_come(arrivals[:2], places=1), equal_sharing(arrivals)) == (1, 1, 1)
    assert equal_sharing([Arrival(0, 1, 2.1), Arrival(0.01, 1, 2.1)]) == 2


@pytest.mark.parametrize("load", [1, 8])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_it_answers_about_as_many_as_the_better_of_queueing_and_sharing(workload, load):
    arrivals = poisson_arrivals(Random(1), WORKLOADS[workload], load, timeout=12, span=200 if load == 1 else 50)
    answers = sum(fate.end == "answered" for fate in scheduled(arrivals))
    assert answers >= 0.9 * max(first_come(arrivals), equal_sharing(arrivals))


@pytest.mark.parametrize("cores", [1, 4])
def test_under_overload_the_cores_go_to_searches_that_finish_and_the_others_are_refused_early(cores):
    fates = scheduled([Arrival(1.5 * number / cores, 3, 12) for number in range(32 * cores)], cores)
    ends, refusals = Counter(fate.end for fate in fates), sorted(f.seconds for f in fates if f.end == "refused")
    assert ends["answered"] >= 16 * cores and ends["timed out"] <= cores
    assert refusals[len(refusals) // 2] < 4


def test_a_lone_request_never_waits_and_is_never_refused():
    fates = scheduled([Arrival(20 * number, needs, 10) for number, needs in enumerate([30, 30, 30, 9.9, 0.001])])
    assert [round(fate.seconds, 3) for fate in fates] == [10, 10, 10, 9.9, 0.001]
    assert [fate.end for fate in fates] == ["timed out"] * 3 + ["answered"] * 2


@pytest.mark.parametrize("caller", ["", "other"])
def test_an_easy_request_does_not_wait_for_a_burst_of_hard_ones(caller):
    *_, easy = scheduled([*(Arrival(0, 100, 1) for _ in range(300)), Arrival(0.5, 0.001, 1, caller)])
    assert easy.end == "answered" and easy.seconds < 0.1


@pytest.mark.parametrize("cores", [1, 4])
@pytest.mark.parametrize("flood_needs", [0.02, 100])
def test_a_flood_leaves_another_caller_its_share_of_the_cores(cores, flood_needs):
    flood = [Arrival(0.01 * number / cores, flood_needs, 2, "flood") for number in range(400 * cores)]
    others = scheduled([*flood, *(Arrival(1, 1, 10, "other") for _ in range(cores))], cores)[-cores:]
    assert max(fate.seconds for fate in others) < 1 / 0.4


def test_a_flood_of_new_requests_does_not_stop_the_same_callers_old_one():
    old, *_ = scheduled([Arrival(0, 1, 10), *(Arrival(0.1 + 0.005 * number, 0.01, 0.2) for number in range(1200))])
    assert old.seconds < 5


def test_a_spare_lease_takes_only_an_idle_core_and_gives_it_back_at_once():
    async def scenario(cores):
        holder, spare, hasty = CoreLease(cores), CoreLease(cores, spare=True), CoreLease(cores)
        await work(holder, 1)
        waiting = asyncio.create_task(spare.take())
        await asyncio.sleep(1)
        assert not holder.must_yield
        cancelled = asyncio.create_task(hasty.take())
        await asyncio.sleep(0)
        cancelled.cancel()
        holder.release()
        await waiting
        hasty.release()
        assert (list(cores.holders), cores.waiting) == ([spare], {})
        taking = asyncio.create_task(holder.take())
        await asyncio.sleep(0)
        assert spare.must_yield
        spare.release()
        await taking

    with_cores(1, scenario)


def test_a_timeout_can_stop_while_its_lease_waits():
    async def scenario(cores):
        async def other():
            with CoreLease(cores, "other") as lease:
                await work(lease, 100)

        running = asyncio.create_task(other())
        with pytest.raises(TimeoutError), CoreLease(cores) as lease:
            async with asyncio.timeout(2) as lease.stops_while_waiting:
                await work(lease, 100)
        assert lease.used == pytest.approx(2) and lease.waited > 1.5
        running.cancel()

    with_cores(1, scenario)
