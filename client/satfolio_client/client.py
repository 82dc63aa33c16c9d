"""The blocking client."""

import copy
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Self, Unpack

import grpc

from satfolio_client import calls, environment
from satfolio_client.batch import Batch, Outcome, concurrency_to_fill
from satfolio_client.calls import Call, Reply
from satfolio_client.connection import Connection
from satfolio_client.errors import Unavailable
from satfolio_client.literals import Clauses
from satfolio_client.options import SolveOptions
from satfolio_client.proofs import ProofTarget
from satfolio_client.reading import Formula, OutOfTime
from satfolio_client.results import BundleHistory, Explanation, Job, Progress, Result
from satfolio_client.retries import DEFAULT_RETRIES, Retries
from satfolio_client.tls import Tls
from satfolio_client.watchdog import Watchdog

if TYPE_CHECKING:
    from satfolio_client.session import Session


class Client:
    """A connection to one daemon, or to several replicas in turn. It is safe to share between threads.

    A call is made again, up to `retries` times, when a daemon is overloaded or gone.
    """

    def __init__(
        self,
        address: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        tls: Tls | bool | None = None,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        self._connection = Connection(address, token, tls)
        self._retries = retries

    @classmethod
    def from_environment(cls, address: str | None = None) -> Self:
        """With the token and the files for TLS that the command line would take from the environment."""
        token, files = environment.credentials()
        return cls(address, token=token, tls=Tls(*files) if any(files) else None)

    def solve(
        self,
        formula: Formula,
        timeout: float | None = None,
        *,
        proof: ProofTarget | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        **options: Unpack[SolveOptions],
    ) -> Result:
        """Solve within `timeout` seconds, or the daemon's default. With UNSAT, `proof` is given a proof."""
        return self._run(calls.Solve(formula, timeout, options, proof, on_progress))

    def solve_many(
        self,
        formulas: Iterable[Formula],
        timeout: float | None = None,
        *,
        concurrency: int | None = None,
        **options: Unpack[SolveOptions],
    ) -> Iterator[Outcome]:
        """Each formula's position and its result or error, as they come. By default, enough run to fill the cores."""
        from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

        if not concurrency:
            concurrency = concurrency_to_fill(len(self._connection.addresses), self._run(calls.workers()), options)
        # Closing a client of its own stops the daemon's work when the caller leaves early.
        with (
            ThreadPoolExecutor(max(1, concurrency)) as threads,
            copy.deepcopy(self) as client,
            Batch(formulas, timeout, options, concurrency, lambda call: threads.submit(client._run, call)) as batch,
        ):
            while running := batch.refill():
                yield from batch.outcomes(wait(running, return_when=FIRST_COMPLETED).done)

    def explain(self, formula: Formula, timeout: float | None = None, **options: Unpack[SolveOptions]) -> Explanation:
        """What `solve` would do with the formula and this timeout, and why."""
        return self._run(calls.explain(formula, timeout, options))

    def session(self, bootstrap_with: Clauses | None = None, timeout: float | None = None) -> "Session":
        """An incremental solver with pysat's methods. `timeout` is for each solve."""
        from satfolio_client.session import Session  # A single solve starts sooner without it.

        return Session(self._connection, self._retries, bootstrap_with, timeout)

    def submit_job(
        self,
        formula: Formula,
        timeout: float | None = None,
        *,
        key: str | None = None,
        proof: bool = False,
        **options: Unpack[SolveOptions],
    ) -> Job:
        """Returns once the job is on the daemon's disk. A repeat with the same `key` gives the same job."""
        return self._run(calls.submit_job(formula, timeout, key, proof, options))

    def job_status(self, job: Job | str) -> Job:
        return self._run(calls.about_job("Get", job))

    def wait_job(self, job: Job | str, *, proof: ProofTarget | None = None) -> Result:
        """Returns or raises as `solve` would have. It outlasts a restart of the daemon."""
        return self._run(calls.WaitForJob(job, proof))

    def cancel_job(self, job: Job | str) -> Job:
        return self._run(calls.about_job("Cancel", job))

    def list_jobs(self) -> list[Job]:
        """The caller's own, newest first."""
        return self._run(calls.list_jobs())

    def push_bundle(self, bundle: str | os.PathLike[str] | bytes) -> BundleHistory:
        return self._run(calls.push_bundle(bundle))

    def list_bundles(self) -> BundleHistory:
        return self._run(calls.list_bundles())

    def rollback_bundle(self) -> BundleHistory:
        return self._run(calls.rollback_bundle())

    def close(self) -> None:
        for channel in self._connection.close():
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, call: Call[Reply]) -> Reply:
        retries = Retries(self._retries * call.retries_factor, call.timeout)
        with call:
            try:
                call.prepare()
                while True:
                    try:
                        return self._attempt(call, retries)
                    except (grpc.RpcError, Unavailable) as error:
                        time.sleep(call.pause_after(self._connection.failure(error), retries))
            except OutOfTime:
                return call.reply_without_formula()

    def _attempt(self, call: Call[Reply], retries: Retries) -> Reply:
        if self._connection.needs_lookup:
            self._connection.look_up()
        method, request = self._connection.method(call.service, call.method), call.begin(retries)
        reply = method(request, timeout=call.deadline, metadata=self._connection.metadata)
        try:
            for message in Watchdog(reply).messages(retries) if call.streams_reply else [reply]:
                call.take(message)
        finally:
            if call.streams_reply:
                reply.cancel()  # After Ctrl-C, this frees the daemon's core.
        return call.reply()
