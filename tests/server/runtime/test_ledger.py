import asyncio
from dataclasses import dataclass

import pytest

from satfolio_server.errors import LimitError, OverloadError
from satfolio_server.runtime.account import Account
from satfolio_server.runtime.eviction import choose_victim
from satfolio_server.runtime.ledger import Ledger
from satfolio_server.text.sizes import MIB


@dataclass(eq=False)
class Run:
    account: Account
    seconds_to_redo: float
    size: int = 100 * MIB
    until: float = 0.0
    is_idle: bool = False
    evicted: bool = False
    was_measured: bool = False

    def measure(self):
        self.was_measured = True
        return self.size

    def evict(self):
        self.evicted = True


@pytest.fixture
def ledger():
    return Ledger(total=1000 * MIB, cores=1, worker_limit=750 * MIB)


def grow(ledger, running):
    async def main():
        ledger.run(running)
        while not running.was_measured:
            await asyncio.sleep(0.01)

    asyncio.run(main())


def test_a_long_run_stays_for_as_long_as_there_really_is_room(ledger):
    ledger.pause(long_run := Run(Account(ledger), 10), 600 * MIB)
    grow(ledger, rival := Run(long_run.account, 0.1, 300 * MIB, until=5))
    assert not long_run.evicted and not rival.evicted


@pytest.mark.parametrize(("until", "is_idle", "loser"), [(10, False, "new"), (40, False, "old"), (10, True, "old")])
def test_of_two_runs_that_do_not_fit_the_one_that_matters_less_goes(ledger, until, is_idle, loser):
    ledger.pause(old := Run(Account(ledger), 10, is_idle=is_idle), 600 * MIB)
    grow(ledger, new := Run(old.account, 0.1, 500 * MIB, until))
    assert (old.evicted, new.evicted) == (loser == "old", loser == "new")


def test_the_caller_that_holds_most_loses_its_cheapest_run_but_its_dearest_goes_last(ledger):
    flood = [Run(Account(ledger, "a"), seconds) for seconds in (3, 2, 4)]
    modest = [Run(Account(ledger, "b"), seconds, 60 * MIB) for seconds in (0.1, 1)]
    sizes, order = {run: run.size for run in flood + modest}, []
    while sizes:
        del sizes[victim := choose_victim(sizes)]
        order.append(victim.seconds_to_redo)
    assert order == [2, 3, 0.1, 1, 4]


def test_overloaded_means_that_others_hold_the_room(ledger):
    with Account(ledger) as first:
        first.grow(200 * MIB)
        with pytest.raises(LimitError):
            first.grow(51 * MIB)
        with pytest.raises(OverloadError):
            Account(ledger).grow(51 * MIB)
    Account(ledger).grow(250 * MIB)


def test_a_caller_borrows_its_share_and_the_hoarder_pays_only_if_workers_need_the_memory(ledger):
    revoked = []
    Account(ledger, "a", revoked.append).grow(250 * MIB)
    (other := Account(ledger, "b", pytest.fail)).grow(125 * MIB)
    with pytest.raises(OverloadError):
        other.grow(1)
    assert not revoked
    grow(ledger, Run(other, 1, 700 * MIB))
    assert [type(error) for error in revoked] == [OverloadError]


def test_the_queues_bytes_put_off_an_upload_only_beside_others():
    ledger = Ledger(total=100, cores=1, worker_limit=50, queue_bytes=10)
    Account(ledger).grow(20, is_upload=True)
    with pytest.raises(OverloadError):
        Account(ledger).grow(1, is_upload=True)
