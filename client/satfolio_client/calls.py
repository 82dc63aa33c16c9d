"""Each call's messages and retries, without its I/O, so that the blocking and the asyncio client share them."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from satfolio_client import forks, wire
from satfolio_client.errors import InvalidInput, NotPossible, SatfolioError, Undecided
from satfolio_client.options import SolveOptions, options_message
from satfolio_client.proof_formats import chosen_format
from satfolio_client.proofs import ProofTarget, ProofWriter
from satfolio_client.reading import Deadline, Formula, is_dimacs
from satfolio_client.results import BundleHistory, End, Explanation, Job, Progress, Reason, Result, Stage, Status, Step
from satfolio_client.retries import Retries
from satfolio_client.upload import Upload
from satfolio_client.v1 import satfolio_pb2 as pb

Reply = TypeVar("Reply")

_GRACE_SECONDS = 10.0
"""The daemon answers UNKNOWN at the timeout. A reply without a proof must have arrived this much later."""
_LONGEST_DEADLINE = 1e7
_SECONDS_FOR_SMALL_CALLS = 60.0
_RETRIES_OF_A_WAIT = 5
"""Times the usual number: a wait should outlast the daemon's restart."""
_FEW_CLAUSES = 1000


class Call(Generic[Reply]):
    """A client enters it and has it `prepare`. For each attempt, it then sends what `begin` gives, and lets it `take`
    each message of the reply.

    With a formula to upload, `request` holds the options that precede it.
    """

    streams_reply = False
    retries_factor = 1

    def __init__(
        self,
        name: str,
        request: Any,
        read: Callable[[Any], Reply],
        formula: Formula | None = None,
        timeout: float | None = None,
        repeats: bool = True,
    ) -> None:
        self.service, self.method = name.split(".")
        self.timeout = timeout
        self.deadline = _SECONDS_FOR_SMALL_CALLS if formula is None else None
        self._request = request
        self._read = read
        self._formula = formula
        self._upload: Upload | None = None
        self._reading = Deadline(time.monotonic() + (timeout or math.inf))
        self._repeats = repeats
        self._received: list[Any] = []

    @property
    def prepares_quickly(self) -> bool:
        formula = self._formula
        return isinstance(formula, bytes | None) or (isinstance(formula, list | tuple) and len(formula) <= _FEW_CLAUSES)

    def prepare(self) -> None:
        """Reads the start of the formula, which may block. Raises OutOfTime."""
        if self._formula is not None:
            self._upload = Upload(self._formula, self._reading)

    def begin(self, retries: Retries) -> Any:
        """The next attempt's message, or an iterator of them."""
        self._received = []
        if (left := retries.time_left) is not None:
            self.deadline = min(left + _GRACE_SECONDS, _LONGEST_DEADLINE)
        return self._upload.chunks(self._request) if self._upload else self._request

    def take(self, message: Any) -> None:
        self._received.append(message)

    def reply(self) -> Reply:
        return self._read(self._received if self.streams_reply else self._received[0])

    def reply_without_formula(self) -> Reply:
        """For when the time ran out while the formula was being read."""
        raise Undecided("the timeout passed before the whole formula could be read") from None

    def pause_after(self, error: SatfolioError, retries: Retries) -> float:
        """Raises the cause, unless another attempt is due."""
        if self._upload and self._upload.read_error:
            raise self._upload.read_error from None
        if not self._repeats or (self._upload and not self._upload.can_repeat):
            raise error from None
        return retries.pause_after(error)

    def stop_reading(self) -> None:
        """Frees a thread that waits for the caller's pipe."""
        self._reading.at = -math.inf

    def __enter__(self) -> Self:
        forks.active.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        forks.active.discard(self)
        self.stop_reading()


class _Events(Call[Result]):
    """A call whose reply is a stream of progress, parts of a proof or an assignment, and the result."""

    streams_reply = True
    _proof: ProofWriter | None = None
    _on_progress: Callable[[Progress], None] | None = None

    def begin(self, retries: Retries) -> Any:
        request = super().begin(retries)
        if self._proof or self.timeout is None:  # A long proof takes a while to arrive after the timeout.
            self.deadline = None
        return request

    def take(self, message: Any) -> None:
        kind = message.WhichOneof("event") if self.streams_reply else "result"
        if kind == "proof" and self._proof:
            self._repeats = False
            self._proof.write(message.proof)
        elif kind == "progress" and self._on_progress:
            self._on_progress(wire.progress_from(message.progress))
        elif kind in ("assignment", "result"):
            super().take(message)

    def __exit__(self, *failure: object) -> None:
        super().__exit__()
        if self._proof:
            self._proof.__exit__(*failure)


class Solve(_Events):
    def __init__(
        self,
        formula: Formula,
        timeout: float | None,
        options: SolveOptions,
        proof: ProofTarget | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        if proof is not None:
            options = options | {"proof_format": chosen_format(options.get("proof_format"), proof)}
        message = _options_for(formula, timeout, options, proof is not None)
        message.progress = on_progress is not None
        super().__init__("Solver.SolveChunked", message, wire.result_from_events, formula, timeout)
        self._proof = None if proof is None else ProofWriter(proof, formula)
        self._on_progress = on_progress

    def prepare(self) -> None:
        """A small formula goes in a unary call, which is quicker."""
        super().prepare()
        if self._upload and self._upload.whole is not None and not (self._proof or self._on_progress):
            self.method, self.streams_reply, self._read = "Solve", False, wire.result_from

    def begin(self, retries: Retries) -> Any:
        self._request.timeout_seconds = retries.time_left or 0
        chunks = super().begin(retries)
        if self._upload and not self.streams_reply:
            return pb.SolveRequest(options=self._request, formula=self._upload.whole)
        return chunks

    def reply(self) -> Result:
        result = super().reply()
        require_evidence(self._request, result)
        return result

    def reply_without_formula(self) -> Result:
        step = Step(Stage.UPLOAD, "", End.TIME_UP, self.timeout or 0)
        return Result(Status.UNKNOWN, Reason.TIMEOUT, trace=(step,), seconds=step.seconds)


class WaitForJob(_Events):
    retries_factor = _RETRIES_OF_A_WAIT

    def __init__(self, job: Job | str, proof: ProofTarget | None) -> None:
        super().__init__("Jobs.Wait", _name_of(job), wire.result_from_events)
        self._proof = None if proof is None else ProofWriter(proof)
        self._expects_lrat = chosen_format(None, proof) == "lrat"

    def reply(self) -> Result:
        result = super().reply()
        if result.status is Status.UNSAT and self._proof and not self._proof.has_proof:
            raise NotPossible("the job is UNSAT but has no proof, since it was not submitted with --proof (proof=True)")
        if result.status is Status.UNSAT and self._expects_lrat and "lrat" not in (result.proof_format or ""):
            raise NotPossible("the job's proof is DRAT, since it was not submitted with the proof format lrat")
        return result


def require_evidence(asked: pb.Options, result: Result) -> None:
    """An older daemon ignores the options that it does not know."""
    if result.status is not Status.UNSAT:
        return
    if asked.check and not result.checked:
        raise NotPossible("the daemon is too old to check its answer, which was UNSAT")
    if asked.proof_format > pb.PROOF_FORMAT_DRAT and not result.proof_format:
        raise NotPossible("the daemon is too old to write any proof but text DRAT")


def _options_for(formula: Formula, timeout: float | None, options: SolveOptions, proof: bool = False) -> pb.Options:
    if formula is None:
        raise TypeError("None is not a formula")
    message = options_message(timeout, options)
    if message.proof_format and not proof:
        raise InvalidInput("a proof format has no effect without a proof")
    message.proof = proof
    message.encoding = pb.ENCODING_DIMACS if is_dimacs(formula) else pb.ENCODING_LITERALS
    if message.variables and message.encoding == pb.ENCODING_DIMACS:
        raise InvalidInput("`variables` is for clauses; DIMACS declares its variables in its header")
    if declared := getattr(formula, "nv", 0):  # pysat's CNF may declare variables that no clause has.
        message.variables = max(message.variables, declared)
    return message


def explain(formula: Formula, timeout: float | None, options: SolveOptions) -> Call[Explanation]:
    return Call("Solver.Explain", _options_for(formula, timeout, options), wire.explanation_from, formula, timeout)


def workers() -> Call[int]:
    return Call("Solver.Describe", pb.DescribeRequest(), lambda description: description.workers)


def submit_job(
    formula: Formula, timeout: float | None, key: str | None, proof: bool, options: SolveOptions
) -> Call[Job]:
    """There is always a key, so that a retry cannot make a second job."""
    message = _options_for(formula, timeout, options, proof)
    message.idempotency_key = key or os.urandom(16).hex()
    return Call("Jobs.Submit", message, wire.job_from, formula)


def about_job(method: str, job: Job | str) -> Call[Job]:
    return Call(f"Jobs.{method}", _name_of(job), wire.job_from)


def list_jobs() -> Call[list[Job]]:
    call = Call("Jobs.List", pb.ListJobsRequest(), lambda jobs: list(map(wire.job_from, jobs)))
    call.streams_reply = True
    return call


def push_bundle(bundle: str | os.PathLike[str] | bytes) -> Call[BundleHistory]:
    return Call("Bundles.Push", pb.Options(), wire.history_from, Path(bundle) if isinstance(bundle, str) else bundle)


def list_bundles() -> Call[BundleHistory]:
    return Call("Bundles.List", pb.ListBundlesRequest(), wire.history_from)


def rollback_bundle() -> Call[BundleHistory]:
    return Call("Bundles.Rollback", pb.RollbackRequest(), wire.history_from, repeats=False)


def _name_of(job: Job | str) -> pb.JobName:
    return pb.JobName(id=job if isinstance(job, str) else job.id)
