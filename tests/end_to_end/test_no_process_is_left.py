import asyncio
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import AsyncClient, Client, Reason, Status, Unavailable
from tests.support.formulas import hard_formula
from tests.support.portfolios import ranked_portfolio, write_bundle
from tests.support.processes import all_ended, eventually, settled_fakes, status_of


def test_after_a_deadline(daemon, client):
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(client.solve, [[1]], 2, solver="fork_and_hang")
        fakes = settled_fakes(daemon.process)
        assert reply.result().reason is Reason.TIMEOUT
    eventually(lambda: all_ended(fakes))


def test_after_a_cancel(daemon):
    async def cancel():
        async with AsyncClient(daemon.address) as client:
            call = asyncio.create_task(client.solve([[1]], 100, solver="fork_and_hang"))
            fakes = await asyncio.to_thread(settled_fakes, daemon.process)
            call.cancel()
            await asyncio.to_thread(eventually, lambda: all_ended(fakes))

    asyncio.run(cancel())


@pytest.mark.parametrize("end", [psutil.Process.kill, psutil.Process.terminate])
def test_after_the_daemon_ends(fake_config, tmp_path, end):
    portfolio = ranked_portfolio(["fork_and_hang"], presolvers=[("kissat", 0.05)])
    flags = "--config", fake_config, "--bundle", write_bundle(tmp_path / "b", portfolio)
    with running_daemon(*flags) as daemon, Client(daemon.address) as client, ThreadPoolExecutor() as threads:
        reply = threads.submit(client.solve, hard_formula(), 100)
        settled_fakes(daemon.process)
        family = daemon.process.children(recursive=True)
        assert psutil.STATUS_STOPPED in map(status_of, family)
        end(daemon.process)
        with pytest.raises(Unavailable):
            reply.result()
        eventually(lambda: all_ended(family))


def test_killed_workers_and_a_killed_launcher_are_replaced():
    with running_daemon() as daemon, Client(daemon.address) as client:
        for depth in ("workers", "launcher"):
            assert client.solve([[1]]).status is Status.SAT
            (launcher,) = daemon.process.children()
            victims = launcher.children() if depth == "workers" else [launcher]
            for victim in victims:
                victim.kill()
            eventually(lambda victims=victims: all_ended(victims))
        assert client.solve([[1]]).status is Status.SAT
