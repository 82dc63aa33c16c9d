import asyncio
import os
import socket
import stat
from pathlib import Path

import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import AsyncClient, Client, InvalidInput
from tests.support.processes import satfolio

TOKEN = "token-0123456789abcdef"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    """A relative path is never too long for a socket."""
    monkeypatch.chdir(tmp_path)


def test_a_socket_is_the_users_own_and_is_never_taken_from_a_daemon():
    path = Path("a %41?#.sock")
    with socket.socket(socket.AF_UNIX) as left_behind:
        left_behind.bind(str(path))
    with running_daemon("--listen", f"unix:{path}", "--workers", 1) as daemon:
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        second = satfolio("serve", "--listen", daemon.address)
        assert second.returncode == 1 and "in use" in second.stderr
        assert asyncio.run(AsyncClient(daemon.address).solve([[1]])).assignment == [1]
        environment = os.environ | {"SATFOLIO_SERVER": daemon.address}
        assert satfolio("health", env=environment).stdout == "SERVING\n"
        assert "SATFOLIO_SERVER" in satfolio("solve", "-", "--workers", 1, env=environment).stderr
    assert not path.exists()


def test_a_group_can_be_let_in_and_tokens_need_no_tls():
    Path("callers.toml").write_text(f'[farm]\ntoken = "{TOKEN}"\n')
    with running_daemon("--listen", "unix:s", "--socket-mode", 660, "--callers", "callers.toml", "--workers", 1):
        assert stat.S_IMODE(os.stat("s").st_mode) == 0o660
        with Client("unix:s", token=TOKEN) as client:
            assert client.solve([[1]]).assignment == [1]


def test_mistakes_are_named():
    Path("notes").write_text("keep")
    assert "no socket" in satfolio("serve", "--listen", "unix:notes").stderr and Path("notes").read_text() == "keep"
    assert satfolio("serve", "--socket-mode", 660).returncode == satfolio("serve", "--listen", "unix:").returncode == 2
    with pytest.raises(InvalidInput, match="one of several"):
        Client(["unix:s", "127.0.0.1:1"])
