import os
import re
import shlex
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.daemon import running_daemon
from satfolio_client import AccessDenied, Client, NotFound, NotPossible, Status, Tls, Unavailable
from satfolio_server.configuration.loading import load_settings
from satfolio_server.errors import SettingsError
from satfolio_server.service.access import Access
from tests.support.processes import satfolio

ALICE, BOB, OPERATOR = "alice-token-0123456789", "bob-token-0123456789", "operator-token-0123456789"
CALLERS = f"""
alice = {{ token = "{ALICE}" }}
bob = {{ token = "{BOB}", rights = ["solve"] }}
operator = {{ token = "{OPERATOR}", rights = ["admin"] }}
"""


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("keys"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca")
    names = {"daemon": "127.0.0.1", "carol": "carol.test", "dan": "dan.test", "stranger": "carol.test"}
    for file, name in names.items():
        certificate = (trustme.CA() if file == "stranger" else authority).issue_cert(name)
        certificate.cert_chain_pems[0].write_to_path(folder / file)
        certificate.private_key_pem.write_to_path(folder / f"{file}.key")
    (folder / "callers").write_text(CALLERS)
    return folder


def tls_flags(keys):
    return "--tls-cert", keys / "daemon", "--tls-key", keys / "daemon.key"


def test_tokens_over_tls(keys, tmp_path):
    with running_daemon(*tls_flags(keys), "--callers", keys / "callers", "--state-dir", tmp_path) as daemon:
        alice, bob, operator, nobody, forger = (
            Client(daemon.address, token=token, tls=Tls(keys / "ca"))
            for token in (ALICE, BOB, OPERATOR, None, ALICE + "x")
        )
        job = alice.submit_job([[1]], key="same")
        assert alice.wait_job(job).status is Status.SAT and len(job.id) == 32
        assert not bob.list_jobs() and bob.submit_job([[1]], key="same").id != job.id
        for ask in (bob.job_status, bob.wait_job, bob.cancel_job):
            with pytest.raises(NotFound):
                ask(job)
        assert operator.list_bundles().active.origin == "shipped"
        assert {neighbour.name for neighbour in alice.explain([[1, 2]]).similar} == {""}
        forbidden = [alice.list_bundles, alice.rollback_bundle, lambda: alice.push_bundle(b""), nobody.list_jobs]
        for client in (operator, nobody, forger):
            forbidden += [
                lambda c=client, m=method: getattr(c, m)([[1]]) for method in ("solve", "explain", "submit_job")
            ]
            forbidden.append(client.session([[1]]).solve)
        for ask in forbidden:
            with pytest.raises(AccessDenied):
                ask()
        for address, tls, advice in [
            (daemon.address, None, "may need TLS"),
            (daemon.address, True, "name its authority with --ca"),
            # Not localhost: that has two addresses, and gRPC reports whichever failed last.
            (daemon.address.replace("127.0.0.1", "[::ffff:127.0.0.1]"), Tls(keys / "ca"), "not valid for this host"),
        ]:
            with pytest.raises(Unavailable, match=advice):
                Client(address, token=ALICE, tls=tls, retries=0).solve([[1]])

        (folder := tmp_path / "authorities").mkdir()
        (folder / "0123abcd.0").symlink_to(keys / "ca")
        for system in ({"SSL_CERT_FILE": str(keys / "ca")}, {"SSL_CERT_DIR": str(folder)}):
            assert (
                satfolio("health", "--server", daemon.address, "--tls", env=os.environ | system).stdout == "SERVING\n"
            )

        remote = "--server", daemon.address, "--ca", keys / "ca"
        assert satfolio("health", *remote).stdout == "SERVING\n"
        assert satfolio("solve", "-", *remote, text="1 0", env=os.environ | {"SATFOLIO_TOKEN": BOB}).returncode == 10
        assert "-token-" not in daemon.log.read_text()


def test_mutual_tls(keys, tmp_path):
    (callers := tmp_path / "callers").write_text('carol = { certificate = "carol.test", rights = ["solve", "admin"] }')
    flags = "--tls-client-ca", keys / "ca", "--callers", callers, "--health-listen", "127.0.0.1:0"
    with running_daemon(*tls_flags(keys), *flags, "--state-dir", tmp_path) as daemon:
        carol, dan, stranger = (
            Client(daemon.address, tls=Tls(keys / "ca", keys / name, keys / f"{name}.key"), retries=0)
            for name in ("carol", "dan", "stranger")
        )
        job = dan.submit_job([[1]])
        assert carol.list_bundles() and not carol.list_jobs() and dan.list_jobs()[0].id == job.id
        with pytest.raises(AccessDenied):
            dan.list_bundles()
        for client in (stranger, Client(daemon.address, tls=Tls(keys / "ca"), retries=0)):
            with pytest.raises(Unavailable, match="client certificate"):
                client.solve([[1]])
        with grpc.insecure_channel(daemon.started["health"]) as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert reply.status == reply.SERVING
        with pytest.raises(Exception, match="UNIMPLEMENTED"):
            Client(daemon.started["health"]).solve([[1]])


def test_the_anonymous_may_solve_and_no_more(tmp_path):
    with (
        running_daemon("--listen", "0.0.0.0:0", "--allow-anonymous", "--state-dir", tmp_path) as daemon,
        Client(daemon.address.replace("0.0.0.0", "127.0.0.1")) as client,
    ):
        job = client.submit_job([[1]], key="k")
        assert client.wait_job(job).status is Status.SAT and client.list_jobs() == []
        assert client.submit_job([[1]], key="k").id == job.id != client.submit_job([[2]], key="k").id
        assert {neighbour.name for neighbour in client.explain([[1, 2]]).similar} == {""}
        with pytest.raises(AccessDenied):
            client.list_bundles()


def test_on_loopback_without_credentials_every_call_is_allowed(client):
    assert all(neighbour.name for neighbour in client.explain([[1, 2]]).similar)
    with pytest.raises(NotPossible):
        client.rollback_bundle()


@pytest.mark.parametrize(
    ("flags", "callers", "message"),
    [
        ({"listen": "0.0.0.0:1"}, None, "--allow-anonymous"),
        ({"listen": "[::]:1", "tls_cert": "c", "tls_key": "k"}, None, "--allow-anonymous"),
        ({"listen": "0.0.0.0:1"}, CALLERS, "in the clear"),
        ({"tls_cert": "c"}, None, "both"),
        ({"tls_cert": "c", "tls_key": "k", "tls_client_ca": "a", "allow_anonymous": True}, None, "has no effect"),
        ({}, 'a = { token = "short" }', "16 or more"),
        ({}, f'a = {{ token = "{BOB}" }}\nb = {{ token = "{BOB}" }}', "token of another"),
        ({}, f'a = {{ token = "{BOB}", rights = ["root"] }}', "only the rights"),
        ({}, f'a = "{BOB}"', "is a table"),
        ({}, 'a = { certificate = "a.test" }', "--tls-client-ca"),
    ],
)
def test_unsafe_or_mistaken_settings_are_refused(tmp_path, flags, callers, message):
    if callers:
        (tmp_path / "callers").write_text(callers)
    with pytest.raises(SettingsError, match=message) as caught:
        Access(load_settings(flags | ({"callers": tmp_path / "callers"} if callers else {}), {}))
    assert BOB not in str(caught.value)


def test_a_proxy_may_stand_in_for_tls(keys):
    Access(load_settings({"listen": "0.0.0.0:1", "callers": keys / "callers"}, {"SATFOLIO_TLS_BY_PROXY": "true"}))


def test_a_key_that_does_not_fit_is_named(keys):
    process = satfolio("serve", "--listen", "127.0.0.1:0", "--tls-cert", keys / "daemon", "--tls-key", keys / "dan.key")
    assert process.returncode == 2 and "no PEM certificate and its" in process.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ca absent", "absent: No such file"),
        ("--ca callers", "callers holds no PEM certificate"),
        ("--client-key dan.key", "(--client-cert) and its key (--client-key) go together"),
        ("--client-cert dan --client-key absent", "absent: No such file"),
        ("--client-cert dan --client-key carol.key", "dan and carol.key are no PEM certificate and its"),
        ("--ca ca", "not speak TLS"),
        ("--token-file /dev/null", "holds no token"),
    ],
)
def test_a_callers_mistake_gets_one_line_that_names_it(keys, daemon, flags, message):
    process = satfolio("health", "--server", daemon.address, *flags.split(), cwd=keys)
    assert process.returncode == 1 and message in process.stderr and process.stderr.count("\n") == 1


def test_the_manuals_example(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/operating.md").read_text()
    start, call = re.findall(r"```sh\n(.*?)```", manual.split("## Access")[1].split("\n## ")[0], re.DOTALL)
    preparation, flags = start.split("satfolio serve")
    monkeypatch.chdir(tmp_path)
    subprocess.run(["sh", "-ec", preparation], check=True)
    with running_daemon(*flags.replace(":50051", ":0").split()) as daemon:
        _, *arguments = shlex.split(call.replace("50051", daemon.address.rpartition(":")[2]))
        assert "shipped" in satfolio(*arguments).stdout


def test_a_token_never_leaves_loopback_in_the_clear_by_default():
    with (
        ThreadPoolExecutor() as threads,
        socket.create_server(("127.0.0.1", 0)) as listener,
        Client(f"0.0.0.0:{listener.getsockname()[1]}", token=ALICE, retries=0) as client,
    ):
        threads.submit(client.solve, [[1]])
        with listener.accept()[0] as connection:
            assert connection.recv(1) == b"\x16", "a TLS handshake begins so"
