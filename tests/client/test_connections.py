"""Proxies, and replicas whose addresses change."""

import asyncio
import os
import socket
import socketserver
import threading

import pytest

from satfolio_client import AsyncClient, Client, Unavailable
from tests.support.processes import satfolio


@pytest.fixture
def proxy():
    """A mock that notes the first line of each connection, and hangs up."""

    class Note(socketserver.StreamRequestHandler):
        def handle(self):
            self.server.requests.append(self.rfile.readline().decode())

    with socketserver.TCPServer(("127.0.0.1", 0), Note) as server:
        server.requests = []
        others = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        server.environment = others | {"http_proxy": f"http://127.0.0.1:{server.server_address[1]}"}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("pattern", ["127.0.0.1:{0}", "LOCALHOST:{0}", "0.0.0.0:{0}", "127.0.0.1:{0},localhost:{0}"])
def test_this_machine_is_never_reached_through_a_proxy(daemon, proxy, pattern):
    where = "--server", pattern.format(daemon.address.rpartition(":")[2])
    assert satfolio("health", *where, env=proxy.environment).returncode == 0
    with_token = proxy.environment | {"SATFOLIO_TOKEN": "token-0123456789abcdef"}
    assert satfolio("solve", "-", *where, "--no-tls", text="1 0", env=with_token).returncode == 10
    assert not proxy.requests


def test_another_machine_is_reached_through_the_proxy(proxy):
    assert satfolio("health", "--server", "daemon.test:1", env=proxy.environment).returncode == 1
    assert proxy.requests[0].startswith("CONNECT daemon.test:1 ")


@pytest.fixture
def refusing():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()


def test_health_asks_every_replica(daemon, refusing):
    process = satfolio("health", "--server", f"{daemon.address},127.0.0.1:{refusing[1]}")
    assert (process.returncode, process.stdout) == (1, f"{daemon.address} SERVING\n")
    assert f"daemon at 127.0.0.1:{refusing[1]}" in process.stderr


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_replicas_are_found_again_after_they_move(daemon, refusing, monkeypatch, kind):
    places = []

    def look_up(*_, **__):
        if not places:
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", places[-1])]

    def solve():
        result = client.solve([[1]])
        return asyncio.run(result) if kind is AsyncClient else result

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    client = kind("a.test:1,b.test:1", retries=0)
    with pytest.raises(Unavailable, match="none of these names"):
        solve()
    places.append(refusing)
    with pytest.raises(Unavailable, match="no answer"):
        solve()
    places.append(("127.0.0.1", int(daemon.address.rpartition(":")[2])))
    assert solve().assignment == [1]
