"""gRPC servers on their ports and Unix sockets."""

import errno
import os
import socket
from pathlib import Path

import grpc

from satfolio_client.addresses import grpc_target, socket_path
from satfolio_server.errors import UserError

_SERVER_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Otherwise two daemons would share a port in silence.
    # Notice vanished callers, and permit the pings of clients that wait through a long solve.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ("grpc.keepalive_permit_without_calls", 1),
    # By default gRPC cancels calls at random once a thousand await the event loop. Admission does the refusing.
    ("grpc.server.max_pending_requests", 100_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
)
_LONGEST_SOCKET_PATH = 107
_ONLY_THE_OWNER = 0o177


def new_server() -> grpc.aio.Server:
    return grpc.aio.server(options=_SERVER_OPTIONS)


def bind(server: grpc.aio.Server, address: str, credentials: grpc.ServerCredentials | None, socket_mode: int) -> str:
    """Returns the address, with the port that it got."""
    if not (path := socket_path(address)):
        port = _add_port(server, address, credentials, "the port is taken, or the host is not this machine")
        return f"{address.rpartition(':')[0]}:{port}"
    if obstacle := _obstacle_at(path):
        raise UserError(f"cannot listen on {address}: {obstacle}")
    umask = os.umask(_ONLY_THE_OWNER)  # The socket takes connections as soon as it exists.
    try:
        _add_port(server, address, credentials, "its folder is missing, or cannot be written")
    finally:
        os.umask(umask)
    os.chmod(path, socket_mode)
    return address


def _add_port(server: grpc.aio.Server, address: str, credentials: grpc.ServerCredentials | None, cause: str) -> int:
    target = grpc_target(address)
    try:
        return server.add_secure_port(target, credentials) if credentials else server.add_insecure_port(target)
    except RuntimeError:
        raise UserError(f"cannot listen on {address}: {cause}") from None


def _obstacle_at(path: str) -> str | None:
    """gRPC would replace any socket that is there, even one that another daemon listens on."""
    if len(os.fsencode(path)) > _LONGEST_SOCKET_PATH or "," in path:  # gRPC's clients take a comma for a list.
        return f"a socket's path has at most {_LONGEST_SOCKET_PATH} bytes, and no comma"
    if not os.path.lexists(path):
        return None
    if Path(path).is_symlink() or not Path(path).is_socket():
        return "a file that is no socket is there"
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return None if probe.connect_ex(path) == errno.ECONNREFUSED else "the socket is in use, or is another user's"
