"""Puts the daemon together, and takes it down in order on SIGTERM or SIGINT."""

import asyncio
import contextlib
import gc
import signal

import grpc
import structlog
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from satfolio_client.v1 import satfolio_pb2, satfolio_pb2_grpc
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.capacity import Capacity
from satfolio_server.engine.engine import Engine
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.service import listening, state_folder
from satfolio_server.service.admission import Admission
from satfolio_server.service.bundle_history import BundleHistory
from satfolio_server.service.bundle_service import BundleService
from satfolio_server.service.calls import CallGuard
from satfolio_server.service.credentials import Credentials
from satfolio_server.service.descriptors import fit_to_descriptors
from satfolio_server.service.health_watch import watch_health
from satfolio_server.service.jobs.job_service import JobService
from satfolio_server.service.jobs.runner import JobRunner
from satfolio_server.service.jobs.store import JobStore
from satfolio_server.service.log_stream import LogStream
from satfolio_server.service.metrics import Metrics
from satfolio_server.service.sampling import Sampler
from satfolio_server.service.solver_service import SolverService
from satfolio_server.text.sizes import format_size

_SERVICES = [service.full_name for service in satfolio_pb2.DESCRIPTOR.services_by_name.values()]
_SECONDS_FOR_LAST_REPLIES = 0.3

log = structlog.get_logger()


async def serve(settings: Settings, capacity: Capacity, runtime: Runtime, logs: LogStream) -> None:
    credentials = Credentials(settings)
    signals: asyncio.Queue[int] = asyncio.Queue()
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, signals.put_nowait, signal.SIGHUP)
    for warning in capacity.warnings:
        log.warning(warning)
    admission = Admission(fit_to_descriptors(runtime, settings.max_queue))
    metrics = Metrics(runtime, admission, credentials, logs) if settings.metrics_listen else None
    guard = CallGuard(credentials, admission, runtime.ledger, metrics)
    async with contextlib.AsyncExitStack() as stack:
        if settings.state_dir:
            stack.enter_context(state_folder.locked(settings.state_dir))
        server, checks = listening.new_server(), health.aio.HealthServicer()
        history = BundleHistory(settings)
        engine = Engine(runtime, settings, history.active.bundle)
        bundles = BundleService(guard, engine, history)
        satfolio_pb2_grpc.add_BundlesServicer_to_server(bundles, server)
        runner = _add_solving(server, guard, engine, stack)
        reflection.enable_server_reflection([*_SERVICES, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        for service in _SERVICES:
            await checks.set(service, health_pb2.HealthCheckResponse.SERVING)
        await runtime.ready()
        gc.freeze()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
        addresses = {
            "address": await _start(server, settings.listen, credentials.for_server(), settings, checks, stack)
        }
        if settings.health_listen:
            addresses["health"] = await _start(
                listening.new_server(), settings.health_listen, None, settings, checks, stack
            )
        if metrics and settings.metrics_listen:
            addresses["metrics"] = metrics.serve(settings.metrics_listen)
        limit = format_size(capacity.memory_limit)
        async with asyncio.TaskGroup() as background:
            chores = [
                watch_health(runtime, checks, _SERVICES),
                credentials.watch(),
                *([runner.run()] if runner else []),
            ]
            tasks = list(map(background.create_task, chores))
            log.info("listening", **addresses, bundle=engine.bundle.digest, workers=capacity.cores, memory_limit=limit)
            while await signals.get() == signal.SIGHUP:
                if credentials.files:
                    await credentials.reload()
                if settings.bundle or not credentials.files:
                    await bundles.reload_file()
            log.info("stopping")
            await checks.enter_graceful_shutdown()
            await _drain(admission, signals, settings.drain_timeout)
            for task in tasks:
                task.cancel()


def _add_solving(
    server: grpc.aio.Server, guard: CallGuard, engine: Engine, stack: contextlib.AsyncExitStack
) -> JobRunner | None:
    settings, sampler, jobs = engine.settings, None, None
    if settings.sample_dir:
        stack.push_async_callback((sampler := Sampler(engine.runtime, settings, settings.sample_dir)).close)
    if settings.state_dir:
        stack.callback((store := JobStore(settings.state_dir, settings)).close)
        jobs = store, JobRunner(store, engine, guard, sampler)
    satfolio_pb2_grpc.add_SolverServicer_to_server(SolverService(guard, engine, sampler), server)
    satfolio_pb2_grpc.add_JobsServicer_to_server(JobService(guard, engine, jobs), server)
    return jobs[1] if jobs else None


async def _start(
    server: grpc.aio.Server,
    address: str,
    credentials: grpc.ServerCredentials | None,
    settings: Settings,
    checks: health.aio.HealthServicer,
    stack: contextlib.AsyncExitStack,
) -> str:
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    bound = listening.bind(server, address, credentials, settings.socket_mode)
    await server.start()
    stack.push_async_callback(server.stop, _SECONDS_FOR_LAST_REPLIES)
    return bound


async def _drain(admission: Admission, signals: asyncio.Queue[int], seconds: float) -> None:
    """A second SIGTERM or SIGINT ends the wait."""

    async def second_signal() -> None:
        while await signals.get() == signal.SIGHUP:
            pass

    waits = [asyncio.create_task(admission.drain()), asyncio.create_task(second_signal())]
    await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    for wait in waits:
        wait.cancel()
