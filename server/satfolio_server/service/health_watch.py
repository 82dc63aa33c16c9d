"""Keeps the health service true: once a second, a worker has to parse a formula."""

import asyncio
import math
from collections.abc import Sequence

import structlog
from grpc_health.v1 import health, health_pb2

from satfolio_server.errors import UserError
from satfolio_server.formula.shape import Limits, Source
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.definitions import Parse
from satfolio_server.text.sizes import MIB

_SECONDS_BETWEEN_PROBES = 1
_SECONDS_FOR_A_PROBE = 3
_PROBE = Parse(Source(), Limits(MIB, MIB, MIB), text=b"1 0")

log = structlog.get_logger()


async def watch_health(runtime: Runtime, checks: health.aio.HealthServicer, services: Sequence[str]) -> None:
    was_serving, statuses = True, health_pb2.HealthCheckResponse
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_PROBES)
        fault = await _fault(runtime) and await _fault(runtime)  # One worker that fails says nothing about the next.
        if fault and was_serving:
            log.error("the daemon cannot solve", cause=fault)
        elif not fault and not was_serving:
            log.info("the daemon can solve again")
        else:
            continue
        was_serving = not fault
        for service in ("", *services):
            await checks.set(service, statuses.SERVING if was_serving else statuses.NOT_SERVING)


async def _fault(runtime: Runtime) -> str | None:
    """The probe takes no lease, so a daemon that is merely busy is healthy."""
    try:
        async with asyncio.timeout(_SECONDS_FOR_A_PROBE):
            with runtime.file() as file, runtime.execution(_PROBE, outputs=[file.descriptor]) as execution:
                outcome = await execution.run(math.inf)
    except (OSError, UserError) as error:
        return str(error) or f"no worker answered within {_SECONDS_FOR_A_PROBE} s"
    return outcome.detail if isinstance(outcome, Failure) else None
