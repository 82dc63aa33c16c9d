import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import Client
from satfolio_server.catalog.solvers import SOLVERS
from satfolio_server.catalog.transforms import TRANSFORMS
from tests.support.portfolios import write_fake_config


@pytest.fixture(scope="session")
def fake_config(tmp_path_factory):
    return write_fake_config(tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="session")
def daemon(fake_config, tmp_path_factory):
    """With the shipped bundle. The fake solvers can be asked for by name."""
    flags = "--workers", 2, "--memory-limit", "200M", "--state-dir", tmp_path_factory.mktemp("state")
    with running_daemon("--config", fake_config, *flags) as daemon:
        yield daemon


@pytest.fixture(scope="session")
def client(daemon):
    with Client(daemon.address) as client:
        yield client


def pytest_collection_modifyitems(items):
    """Skip the cases that name a solver or transform whose package this platform lacks."""
    absent = [each for each in (*SOLVERS.values(), *TRANSFORMS.values()) if not each.is_installed]
    for item in items:
        for declared in absent:
            if declared.name in item.name:
                item.add_marker(pytest.mark.skip(reason=f"needs the package {declared.package}"))
