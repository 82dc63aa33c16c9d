"""Each call's messages and retries, without its I/O, so that the blocking and the asyncio client share them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import grpc

from satfolio_client import wire
from satfolio_client.codes import translate
from satfolio_client.options import SolveOptions, options_message
from satfolio_client.proofs import ProofTarget, ProofWriter, check_spares
from satfolio_client.results import BundleHistory, Explanation, Job, Progress, Result
from satfolio_client.retries import Retries
from satfolio_client.upload import Formula, Upload
from satfolio_client.v1 import satfolio_pb2 as pb

Reply = TypeVar("Reply")

_GRACE_SECONDS = 10.0
"""The daemon answers UNKNOWN at the timeout. One that is silent for this much longer is given up."""
_LONGEST_DEADLINE = 1e7
_SECONDS_FOR_SMALL_CALLS = 60.0
_RETRIES_OF_A_WAIT = 5
"""Times the usual number: a wait should outlast the daemon's restart."""


class Call(Generic[Reply]):
    """With an upload, `request` is its options."""

    streams_reply = False
    retries_factor = 1

    def __init__(
        self, name: str, request: Any, read: Callable[[Any], Reply], upload: Upload | None = None, repeats: bool = True
    ) -> None:
        self.service, self.method = name.split(".")
        self.timeout: float | None = None
        self.deadline = None if upload else _SECONDS_FOR_SMALL_CALLS
        self._request = request
        self._read = read
        self._upload = upload
        self._repeats = repeats
        self._received: list[Any] = []

    def begin(self, retries: Retries) -> Any:
        """The next attempt's message, or an iterator of them."""
        self._received = []
        if (left := retries.time_left) is not None:
            self._request.timeout_seconds, self.deadline = left, min(left + _GRACE_SECONDS, _LONGEST_DEADLINE)
        if not self._upload:
            return self._request
        if self.method == "Solve":
            return pb.SolveRequest(options=self._request, formula=self._upload.whole)
        return self._upload.chunks(self._request)

    def take(self, message: Any) -> None:
        self._received.append(message)

    def reply(self) -> Reply:
        return self._read(self._received if self.streams_reply else self._received[0])

    def pause_after(self, error: grpc.RpcError, addresses: list[str], retries: Retries) -> float:
        """Raises the cause, unless another attempt is due."""
        cause = translate(error, ",".join(addresses))
        if self._upload and self._upload.read_error:
            raise self._upload.read_error from None
        if not self._repeats or (self._upload and not self._upload.can_repeat):
            raise cause from None
        return retries.pause_after(cause)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


class _Events(Call[Result]):
    streams_reply = True

    def __init__(
        self,
        name: str,
        request: Any,
        upload: Upload | None,
        proof: ProofTarget | None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        super().__init__(name, request, wire.result_from_events, upload)
        self.deadline = None
        self._proof = None if proof is None else ProofWriter(proof)
        self._on_progress = on_progress

    def begin(self, retries: Retries) -> Any:
        request = super().begin(retries)
        if self._proof:  # A long proof takes a while to arrive after the timeout.
            self.deadline = None
        return request

    def take(self, message: pb.SolveEvent) -> None:
        kind = message.WhichOneof("event")
        if kind == "proof" and self._proof:
            self._repeats = False
            self._proof.write(message.proof)
        elif kind == "progress" and self._on_progress:
            self._on_progress(wire.progress_from(message.progress))
        elif kind in ("assignment", "result"):
            super().take(message)

    def __exit__(self, *failure: object) -> None:
        if self._proof:
            self._proof.__exit__(*failure)


def _prepared(formula: Formula, timeout: float | None, options: SolveOptions) -> tuple[pb.Options, Upload]:
    message, upload = options_message(timeout, options), Upload(formula)
    message.encoding = upload.encoding
    if declared := getattr(formula, "nv", 0):  # pysat's CNF may declare variables that no clause has.
        message.variables = max(message.variables, declared)
    return message, upload


def solve(
    formula: Formula,
    timeout: float | None,
    proof: ProofTarget | None,
    on_progress: Callable[[Progress], None] | None,
    options: SolveOptions,
) -> Call[Result]:
    message, upload = _prepared(formula, timeout, options)
    if upload.whole is not None and proof is None and on_progress is None:
        call = Call("Solver.Solve", message, wire.result_from, upload)
    else:
        check_spares(formula, proof)
        message.proof, message.progress = proof is not None, on_progress is not None
        call = _Events("Solver.SolveChunked", message, upload, proof, on_progress)
    call.timeout = timeout
    return call


def explain(formula: Formula, timeout: float | None, options: SolveOptions) -> Call[Explanation]:
    message, upload = _prepared(formula, timeout, options)
    call = Call("Solver.Explain", message, wire.explanation_from, upload)
    call.timeout = timeout
    return call


def workers() -> Call[int]:
    return Call("Solver.Describe", pb.DescribeRequest(), lambda description: description.workers)


def submit_job(
    formula: Formula, timeout: float | None, key: str | None, proof: bool, options: SolveOptions
) -> Call[Job]:
    """There is always a key, so that a retry cannot make a second job."""
    message, upload = _prepared(formula, timeout, options)
    message.idempotency_key, message.proof = key or os.urandom(16).hex(), proof
    return Call("Jobs.Submit", message, wire.job_from, upload)


def about_job(method: str, job: Job | str) -> Call[Job]:
    return Call(f"Jobs.{method}", _name_of(job), wire.job_from)


def wait_job(job: Job | str, proof: ProofTarget | None) -> Call[Result]:
    call = _Events("Jobs.Wait", _name_of(job), None, proof)
    call.retries_factor = _RETRIES_OF_A_WAIT
    return call


def list_jobs() -> Call[list[Job]]:
    call = Call("Jobs.List", pb.ListJobsRequest(), lambda jobs: list(map(wire.job_from, jobs)))
    call.streams_reply = True
    return call


def push_bundle(bundle: str | os.PathLike[str] | bytes) -> Call[BundleHistory]:
    upload = Upload(Path(bundle) if isinstance(bundle, str) else bundle)
    return Call("Bundles.Push", pb.Options(), wire.history_from, upload)


def list_bundles() -> Call[BundleHistory]:
    return Call("Bundles.List", pb.ListBundlesRequest(), wire.history_from)


def rollback_bundle() -> Call[BundleHistory]:
    return Call("Bundles.Rollback", pb.RollbackRequest(), wire.history_from, repeats=False)


def _name_of(job: Job | str) -> pb.JobName:
    return pb.JobName(id=job if isinstance(job, str) else job.id)
