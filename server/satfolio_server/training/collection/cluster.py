"""The collector's side of a Dask cluster. A task is one formula's pending runs, and carries the formula's bytes.

Workers publish each record as an event of the scheduler's as soon as it is made. So a lost worker takes only
unfinished runs with it, and a collector that was killed finds what it missed when it comes back.
"""

import asyncio
import contextlib
import json
import logging
import time
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, cast

import dask.config
from distributed import Client, KilledWorker

from satfolio_models.files import replace_file
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import OverloadError, UserError
from satfolio_server.training.collection.cluster_worker import RuntimePlugin, measure_on_worker
from satfolio_server.training.collection.pending import CollectionError, PendingRuns
from satfolio_server.training.collection.records import Finding, decode

_TOPIC_FILE = "cluster-topic.txt"
_FORMULAS_A_CORE = 2
"""One runs while the next one's formula travels."""
_SECONDS_BETWEEN_COUNTS = 2
_WORKER_SETTINGS = ("memory_limit", "memory_total", "max_unpacked", "max_expansion", "max_variables")
"""No others leave this machine, since they may hold credentials."""
_FORMULAS_IN_TASKS = {"distributed.admin.large-graph-warning-threshold": "1TB"}


class Cluster:
    def __init__(
        self, client: Any, topic: str, settings: Settings, keep: Callable[[Finding], None], warn: Callable[[str], None]
    ) -> None:
        self.cores = 0
        self._client = client
        self._topic = topic
        self._settings = {name: getattr(settings, name) for name in _WORKER_SETTINGS}
        self._keep = keep
        self._warn = warn
        self._count_due = 0.0

    async def start(self) -> None:
        await self._client.register_plugin(RuntimePlugin())
        self._client.subscribe_topic(self._topic, self._on_event)
        for event in await self._client.get_events(self._topic):
            self._on_event(event)

    async def room(self) -> int:
        if time.monotonic() >= self._count_due:
            with _explained("the scheduler does not answer"):
                cores = sum((await self._client.nthreads()).values())
            if not cores and (self.cores or not self._count_due):
                self._warn("The cluster has no workers. Waiting for one.")
            self.cores, self._count_due = cores, time.monotonic() + _SECONDS_BETWEEN_COUNTS
        return max(1, _FORMULAS_A_CORE * self.cores)

    async def measure(self, pending: PendingRuns, file: BinaryIO) -> None:
        content, key = await asyncio.to_thread(file.read), f"satfolio-{uuid.uuid4().hex}"
        with _explained(f"the cluster failed on {pending.name}"):
            future = self._client.submit(measure_on_worker, pending, content, self._settings, self._topic, key, key=key)
            try:
                records, error = await future
            except KilledWorker:
                raise OverloadError("several workers were lost while they measured it") from None
            finally:
                future.release()
        for record in records:  # Their events may still be on the way.
            self._keep(record)
        if error:
            raise error

    def _on_event(self, event: tuple[float, str]) -> None:
        self._keep(cast(Finding, decode(json.loads(event[1]))))


@contextlib.asynccontextmanager
async def connect(
    scheduler: str, folder: Path, settings: Settings, keep: Callable[[Finding], None], warn: Callable[[str], None]
) -> AsyncIterator[Cluster]:
    if not (topic_file := folder / _TOPIC_FILE).exists():
        replace_file(topic_file, f"satfolio-{uuid.uuid4().hex}\n".encode())
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # It logs tracebacks of what we explain.
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(dask.config.set(_FORMULAS_IN_TASKS))
        with _explained(f"cannot reach a Dask scheduler at {scheduler}"):
            client = await stack.enter_async_context(Client(scheduler, asynchronous=True, set_as_default=False))
        cluster = Cluster(client, topic_file.read_text().strip(), settings, keep, warn)
        with _explained("the cluster cannot run satfolio, which its scheduler and workers need installed"):
            await cluster.start()
        yield cluster


@contextlib.contextmanager
def _explained(what: str) -> Iterator[None]:
    """Dask passes on whatever went wrong on any machine."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise CollectionError(f"{what}: {str(error) or type(error).__name__}") from None
