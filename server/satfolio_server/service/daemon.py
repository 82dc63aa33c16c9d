"""Starts the daemon, and stops it on SIGTERM or SIGINT."""

import asyncio
import ipaddress
import resource
import signal

import grpc
import structlog
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from satfolio_client.v1 import satfolio_pb2, satfolio_pb2_grpc
from satfolio_server.engine.bundles import load_bundle
from satfolio_server.engine.capacity import fit_to_machine
from satfolio_server.engine.engine import Engine
from satfolio_server.errors import UserError
from satfolio_server.service.servicer import SolverServicer
from satfolio_server.settings import Settings
from satfolio_server.sizes import format_size

_SERVICE = satfolio_pb2.DESCRIPTOR.services_by_name["Solver"].full_name
_GRACE_SECONDS = 5
_SERVER_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Otherwise two daemons would share a port in silence.
    # Notice vanished callers, and permit the pings of clients that wait through a long solve.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ("grpc.keepalive_permit_without_calls", 1),
)

log = structlog.get_logger()


async def serve(settings: Settings) -> None:
    capacity = fit_to_machine(settings)
    async with capacity.runtime() as runtime:
        bundle, warnings = load_bundle(settings)
        for warning in (*capacity.warnings, *warnings):
            log.warning(warning)
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # Each waiting request holds one.
        await runtime.ready()
        server = grpc.aio.server(options=_SERVER_OPTIONS)
        servicer = SolverServicer(Engine(runtime, settings, bundle), callers_administer=is_loopback(settings.listen))
        satfolio_pb2_grpc.add_SolverServicer_to_server(servicer, server)
        checks = health.aio.HealthServicer()
        await checks.set(_SERVICE, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        reflection.enable_server_reflection([_SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        if not is_loopback(settings.listen):
            log.warning("anyone who can reach this address can use the daemon: there is no TLS or authentication")
        address = _bind(server, settings.listen)
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await server.start()
        limit = format_size(capacity.memory_limit)
        log.info("listening", address=address, bundle=bundle.digest, workers=capacity.cores, memory_limit=limit)
        await stop.wait()
        log.info("stopping")
        await checks.enter_graceful_shutdown()
        await server.stop(_GRACE_SECONDS)


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _bind(server: grpc.aio.Server, address: str) -> str:
    try:
        return f"{address.rpartition(':')[0]}:{server.add_insecure_port(address)}"
    except RuntimeError:
        raise UserError(f"cannot listen on {address}: the port is taken, or the host is not this machine") from None
