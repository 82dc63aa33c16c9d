"""Prometheus metrics. Every label comes from a fixed set, so callers cannot make more series."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from satfolio_client.results import Result, Stage
from satfolio_server.engine.slices import FAILURES
from satfolio_server.errors import UserError
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.service.admission import Admission
from satfolio_server.service.credentials import Credentials
from satfolio_server.service.log_stream import LogStream

_BUCKETS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


@dataclass(eq=False)
class _Totals:
    """Counters that are kept elsewhere, by name: their meaning, and how to read them."""

    totals: dict[str, tuple[str, Callable[[], float]]]

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import CounterMetricFamily

        for name, (meaning, read) in self.totals.items():
            yield CounterMetricFamily(f"satfolio_{name}", meaning, read())


class Metrics:
    def __init__(self, runtime: Runtime, admission: Admission, credentials: Credentials, logs: LogStream) -> None:
        from prometheus_client import REGISTRY, Counter, Gauge, Histogram, disable_created_metrics

        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._results = Counter("satfolio_results", "Replies", ["status", "reason"])
        self._refusals = Counter("satfolio_refusals", "Calls that ended in an error", ["cause"])
        self._seconds = Histogram("satfolio_request_seconds", "Time to a reply", buckets=_BUCKETS)
        self._stages = Histogram("satfolio_stage_seconds", "A request's time in a stage", ["stage"], buckets=_BUCKETS)
        self._picks = Counter("satfolio_solver_picks", "Requests in which a solver ran", ["solver"])
        self._answers = Counter("satfolio_solver_answers", "Requests that a solver or probe answered", ["solver"])
        self._failures = Counter("satfolio_solver_failures", "Runs that failed", ["solver", "end"])
        self._fallbacks = Counter("satfolio_fallbacks", "Requests that went on after a failure, or to the backup")
        self._bundle = Gauge("satfolio_active_bundle", "1 for the bundle that serves", ["digest"])
        self._swaps = Counter("satfolio_bundle_swaps", "Attempts to change the bundle", ["outcome"])
        self.unfinished_jobs = Gauge("satfolio_unfinished_jobs", "Jobs that are queued or running")
        readings: dict[str, tuple[str, Callable[[], float]]] = {
            "requests_held": ("Requests and sessions that count against max-queue", lambda: admission.taken),
            "queue_length": ("Requests that wait for a core", lambda: len(runtime.cores.waiting)),
            "queue_bytes": ("Memory held by uploads, formulas, proofs and replies", lambda: runtime.ledger.file_bytes),
            "busy_cores": ("Cores in use", lambda: len(runtime.cores.holders)),
            "cores": ("The setting workers", lambda: runtime.cores.count),
            "certificate_expiry_seconds": ("When tls-cert expires, since 1970", lambda: credentials.expiry),
        }
        for name, (meaning, read) in readings.items():
            Gauge(f"satfolio_{name}", meaning).set_function(read)
        totals: dict[str, tuple[str, Callable[[], float]]] = {
            "evictions": ("Runs that were given up to make room", lambda: runtime.ledger.evictions),
            "lost_log_lines": ("Lines that standard error did not take", lambda: logs.lost),
        }
        REGISTRY.register(_Totals(totals))

    def serve(self, address: str) -> str:
        from prometheus_client import start_http_server

        host, _, port = address.rpartition(":")
        try:
            return f"{host}:{start_http_server(int(port), host.strip('[]'))[0].server_port}"
        except OSError as error:
            raise UserError(f"cannot serve metrics on {address}: {error.strerror}") from None

    def answered(self, result: Result) -> None:
        self._results.labels(result.status.name, result.reason.name if result.reason else "").inc()
        self._seconds.observe(result.seconds)
        if result.solver:
            self._answers.labels(result.solver).inc()
        by_stage: dict[Stage, float] = defaultdict(float)
        for step in result.trace:
            by_stage[step.stage] += step.seconds
            if step.end in FAILURES:
                self._failures.labels(step.name, step.end.name).inc()
        for stage, seconds in by_stage.items():
            self._stages.labels(stage.name.lower()).observe(seconds)
        for solver in {step.name for step in result.trace if step.name and step.stage is not Stage.FEATURES}:
            self._picks.labels(solver).inc()
        if Stage.BACKUP in by_stage or any(step.end in FAILURES for step in result.trace[:-1]):
            self._fallbacks.inc()

    def refused(self, cause: str) -> None:
        self._refusals.labels(cause).inc()

    def serving(self, digest: str) -> None:
        self._bundle.clear()
        self._bundle.labels(digest).set(1)

    def swap(self, outcome: str) -> None:
        self._swaps.labels(outcome).inc()
