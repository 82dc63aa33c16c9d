import asyncio

import uvloop

from satfolio_server.runtime.cores import FIRST_SLICE, CoreLease, Cores


async def has_run(lease, seconds):
    await lease.take()
    await asyncio.sleep(seconds)


def test_the_holder_that_has_run_longest_makes_way():
    async def main():
        cores = Cores(2)
        older, younger, new = CoreLease(cores), CoreLease(cores), CoreLease(cores)
        await has_run(older, 20 * FIRST_SLICE)
        await younger.take()
        waiting = asyncio.create_task(new.take())
        await asyncio.sleep(0)
        assert (older.must_yield, younger.must_yield, new.is_held) == (True, False, False)
        older.release()
        await waiting
        assert cores.holders == {younger, new}

    uvloop.run(main())


def test_a_spare_lease_takes_only_an_idle_core_and_a_cancelled_claim_leaves_nothing():
    async def main():
        cores = Cores(1)
        holder, spare, hasty = CoreLease(cores), CoreLease(cores, spare=True), CoreLease(cores)
        await has_run(holder, 2 * FIRST_SLICE)
        waiting = asyncio.create_task(spare.take())
        await asyncio.sleep(2 * FIRST_SLICE)
        assert not holder.must_yield
        cancelled = asyncio.create_task(hasty.take())
        await asyncio.sleep(0)
        cancelled.cancel()
        holder.release()
        await waiting
        hasty.release()
        assert (cores.holders, cores.waiting) == ({spare}, {})

    uvloop.run(main())


def test_a_flood_of_new_requests_does_not_stop_an_old_one():
    async def main():
        cores = Cores(1)

        async def flood():
            while True:
                with CoreLease(cores) as lease:
                    await has_run(lease, 0.001)

        await has_run(old := CoreLease(cores), 2 * FIRST_SLICE)
        floods = [asyncio.create_task(flood()) for _ in range(4)]
        await asyncio.sleep(0)
        assert old.must_yield
        await asyncio.wait_for(old.take(), 30)
        for task in floods:
            task.cancel()

    uvloop.run(main())
