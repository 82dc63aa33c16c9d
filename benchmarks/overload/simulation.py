"""The daemon's scheduler on a simulated clock, and ideal queues to compare it with. The tests use it too."""

import asyncio
import contextlib
import math
import selectors
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from satfolio_server.errors import OverloadError
from satfolio_server.runtime.cores import Cores
from satfolio_server.runtime.lease import CoreLease


@dataclass(frozen=True)
class Arrival:
    at: float
    needs: float
    """Seconds of one core."""
    timeout: float
    caller: str = ""


@dataclass(frozen=True)
class Fate:
    end: str
    """`answered`, `refused` or `timed out`."""
    seconds: float


def poisson_arrivals(random: Random, needs: Sequence[float], load: float, timeout: float, span: float) -> list[Arrival]:
    """At a load of 1, the work that arrives, cut to the timeout, would just fill one core."""
    rate, arrivals, now = load * len(needs) / sum(min(need, timeout) for need in needs), [], 0.0
    while (now := now + random.expovariate(rate)) < span:
        arrivals.append(Arrival(now, random.choice(needs), timeout))
    return arrivals


def first_come(arrivals: Sequence[Arrival], places: float = math.inf) -> int:
    """The answers of one core that takes requests in order, and holds so many. Those that expire cost nothing more."""
    answers, free_at, departures = 0, 0.0, []
    for arrival in arrivals:
        departures = [at for at in departures if at > arrival.at]
        if len(departures) < places:
            start, deadline = max(free_at, arrival.at), arrival.at + arrival.timeout
            answers += start + arrival.needs <= deadline
            departures.append(min(start + arrival.needs, deadline))
            free_at = max(free_at, departures[-1])
    return answers


def equal_sharing(arrivals: Sequence[Arrival]) -> int:
    """The answers of one core that is split evenly among all requests, at no cost."""
    answers, now, coming, left = 0, 0.0, list(reversed(arrivals)), {}
    while coming or left:
        events = [min(now + work * len(left), arrival.at + arrival.timeout) for arrival, work in left.items()]
        then = min(events + [arrival.at for arrival in coming[-1:]])
        left = {arrival: work - (then - now) / len(left) for arrival, work in left.items()}
        answers, now = answers + sum(work < 1e-9 for work in left.values()), then
        left = {arrival: work for arrival, work in left.items() if work >= 1e-9 and now < arrival.at + arrival.timeout}
        if coming and coming[-1].at <= now:
            left[arrival] = (arrival := coming.pop()).needs
    return answers


def scheduled(arrivals: Sequence[Arrival], cores: int = 1) -> list[Fate]:
    async def main() -> list[Fate]:
        scheduler = Cores(cores, asyncio.get_running_loop().time)
        return await asyncio.gather(*(_request(scheduler, arrival) for arrival in arrivals))

    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        return runner.run(main())


async def work(lease: CoreLease, seconds: float) -> None:
    """Holds a core for so long in all, and gives way when asked, as an execution does."""
    clock = asyncio.get_running_loop().time
    while seconds > 1e-6:
        await lease.take()
        lease.begin()
        started, asked = clock(), asyncio.Event()
        lease.on_yield = asked.set
        if not lease.must_yield:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await asked.wait()
        seconds -= clock() - started


async def _request(cores: Cores, arrival: Arrival) -> Fate:
    await asyncio.sleep(arrival.at)
    try:
        with CoreLease(cores, arrival.caller, arrival.timeout) as lease:
            async with asyncio.timeout(arrival.timeout):
                await work(lease, arrival.needs)
        end = "answered"
    except TimeoutError:
        end = "timed out"
    except OverloadError:
        end = "refused"
    return Fate(end, cores.clock() - arrival.at)


class _Clock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list:
        self.now += timeout
        return []


class SimulatedLoop(asyncio.SelectorEventLoop):
    """Where an event loop would sleep, this one moves its clock on."""

    def __init__(self) -> None:
        self._clock = _Clock()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now
