import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import Client, InvalidInput, NotPossible
from satfolio_models.bundle import read_bundle
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from tests.support.portfolios import ranked_portfolio, write_bundle
from tests.support.processes import eventually, fakes_below, satfolio

SHIPPED = read_bundle(SHIPPED_BUNDLE).digest


def bundle_of(path, solver):
    return read_bundle(write_bundle(path, ranked_portfolio([solver]))).digest


def digests(client):
    return [bundle.digest for bundle in client.list_bundles().bundles]


def test_push_and_rollback_leave_a_running_request_on_its_bundle(fake_config, tmp_path):
    slow, quick = bundle_of(tmp_path / "slow", "slow"), bundle_of(tmp_path / "quick", "glucose")
    with running_daemon("--config", fake_config) as daemon, Client(daemon.address) as client:
        assert "only until the daemon restarts" in client.push_bundle(tmp_path / "slow").warnings[0]
        with ThreadPoolExecutor() as threads:
            running = threads.submit(client.solve, [[1]])
            eventually(lambda: fakes_below(daemon.process, "slow"))
            pushed = satfolio("bundle", "push", tmp_path / "quick", "--server", daemon.address)
            assert f"active  {quick}  pushed" in pushed.stdout
            assert (running.result().bundle, running.result().solver) == (slow, "slow")
        assert (client.solve([[1]]).bundle, client.solve([[1]]).solver) == (quick, "glucose")
        client.push_bundle(tmp_path / "quick")
        assert digests(client) == [quick, slow, SHIPPED]

        whole = (tmp_path / "slow").read_bytes()
        stranger = write_bundle(tmp_path / "stranger", ranked_portfolio(["oracle"]))
        for bad, reason in ((whole[:-40], "half copied"), (b"", "not a bundle"), (stranger, "the solver 'oracle'")):
            with pytest.raises(InvalidInput, match=reason):
                client.push_bundle(bad)
        assert client.solve([[1]]).bundle == quick

        rolled_back = satfolio("bundle", "rollback", "--json", "--server", daemon.address)
        assert json.loads(rolled_back.stdout)["bundles"][0]["digest"] == slow
        assert client.rollback_bundle().active.origin == "shipped" and client.solve([[1]]).bundle == SHIPPED
        with pytest.raises(NotPossible, match="none served before"):
            client.rollback_bundle()


def test_sighup_and_restarts(tmp_path):
    file, flags = tmp_path / "bundle", ("--bundle", tmp_path / "bundle", "--state-dir", tmp_path / "state")
    first, pushed = bundle_of(file, "glucose"), bundle_of(tmp_path / "pushed", "cadical")
    with running_daemon(*flags) as daemon, Client(daemon.address) as client:
        file.write_bytes(file.read_bytes()[:500])
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: "half copied" in daemon.log.read_text())
        assert client.solve([[1]]).bundle == first
        second = bundle_of(file, "kissat")
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: client.solve([[1]]).bundle == second)
        assert not client.push_bundle(tmp_path / "pushed").warnings
        daemon.process.kill()
    with running_daemon(*flags) as daemon, Client(daemon.address) as client:
        assert digests(client) == [pushed, second, first, SHIPPED] and client.solve([[1]]).bundle == pushed
    third = bundle_of(file, "cryptominisat")
    with running_daemon(*flags) as daemon, Client(daemon.address) as client:
        assert client.solve([[1]]).bundle == third
        assert client.rollback_bundle().active.digest == client.solve([[1]]).bundle == pushed
