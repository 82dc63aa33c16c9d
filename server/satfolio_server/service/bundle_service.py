"""The Bundles service, and SIGHUP. Changes happen one at a time, outside the event loop."""

import asyncio
import gc
from collections.abc import Callable

import structlog

from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_models.bundle import MAX_BYTES
from satfolio_models.errors import DataError
from satfolio_server.engine.engine import Engine
from satfolio_server.errors import InputError, LimitError, UserError
from satfolio_server.service.access import Right
from satfolio_server.service.bundle_history import BundleHistory
from satfolio_server.service.calls import CallGuard, Context
from satfolio_server.service.descriptors import naming_exhaustion
from satfolio_server.service.transfers import Incoming
from satfolio_server.text.sizes import format_size

_NOT_KEPT = "this lasts only until the daemon restarts, since it has no --state-dir"

log = structlog.get_logger()


class BundleService:
    def __init__(self, guard: CallGuard, engine: Engine, history: BundleHistory) -> None:
        self._guard = guard
        self._engine = engine
        self._history = history
        self._one_change = asyncio.Lock()
        self._one_upload = asyncio.Lock()  # One at a time, since the memory ledger does not count them.
        self._announce()

    async def Push(self, _: object, context: Context) -> pb.BundleHistory:
        incoming, content = Incoming(context, self._engine.settings.stall_timeout), bytearray()
        async with self._guard.call(context, Right.ADMIN) as call, self._one_upload:
            await incoming.options()
            async for part in incoming.parts():
                content += part
                if len(content) > MAX_BYTES:
                    raise LimitError(f"a bundle has at most {format_size(MAX_BYTES)}")
            return await asyncio.shield(self._change(lambda: self._history.push(bytes(content)), call.caller.name))

    async def Rollback(self, _: object, context: Context) -> pb.BundleHistory:
        async with self._guard.call(context, Right.ADMIN) as call:
            return await asyncio.shield(self._change(self._history.roll_back, call.caller.name))

    async def List(self, _: object, context: Context) -> pb.BundleHistory:
        async with self._guard.call(context, Right.ADMIN), self._one_change:
            return self._described()

    async def reload_file(self) -> None:
        try:
            await self._change(self._history.reload_file, "(SIGHUP)")
        except UserError as error:
            log.error("the bundle file is refused, and the old bundle serves on", cause=str(error))

    async def _change(self, change: Callable[[], None], caller: str) -> pb.BundleHistory:
        metrics = self._guard.metrics
        async with self._one_change:
            try:
                with naming_exhaustion():
                    await asyncio.to_thread(change)
            except (DataError, OSError, UserError) as error:
                if metrics:
                    metrics.swap("refused")
                raise error if isinstance(error, UserError) else InputError(str(error)) from None
            self._announce()
            gc.collect()  # A swap leaves a few large objects in cycles, too few to set off a collection.
            log.info("bundle changed", bundle=self._engine.bundle.digest, caller=caller)
            if metrics:
                metrics.swap("done")
            return self._described() if self._engine.settings.state_dir else self._described(_NOT_KEPT)

    def _announce(self) -> None:
        self._engine.bundle = self._history.active.bundle
        for warning in self._history.active.warnings:
            log.warning(warning)
        if self._guard.metrics:
            self._guard.metrics.serving(self._engine.bundle.digest)

    def _described(self, *warnings: str) -> pb.BundleHistory:
        entries = [vars(entry) for entry in self._history.entries]
        return pb.BundleHistory(bundles=entries, warnings=(*self._history.active.warnings, *warnings))
