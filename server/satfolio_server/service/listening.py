"""gRPC servers on their ports."""

import grpc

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


def new_server() -> grpc.aio.Server:
    return grpc.aio.server(options=_SERVER_OPTIONS)


def bind(server: grpc.aio.Server, address: str, credentials: grpc.ServerCredentials | None = None) -> str:
    try:
        port = server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    except RuntimeError:
        raise UserError(f"cannot listen on {address}: the port is taken, or the host is not this machine") from None
    return f"{address.rpartition(':')[0]}:{port}"
