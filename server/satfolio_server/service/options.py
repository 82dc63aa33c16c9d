"""Checks a request's options, and turns them into the engine's terms."""

import math
from collections.abc import AsyncIterable, Awaitable, Callable

from satfolio_client.results import Progress
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.request import Request
from satfolio_server.errors import InputError
from satfolio_server.formula.shape import Encoding, Source
from satfolio_server.proofs.formats import ProofFormat
from satfolio_server.service.sampling import Sampler

_ENCODINGS = {
    pb.ENCODING_UNSPECIFIED: Encoding.DIMACS,
    pb.ENCODING_DIMACS: Encoding.DIMACS,
    pb.ENCODING_LITERALS: Encoding.LITERALS,
}


def request_from(
    options: pb.Options,
    formula: int | bytes | AsyncIterable[bytes],
    settings: Settings,
    time_remaining: float | None = None,
    sampler: Sampler | None = None,
    on_proof: Callable[[bytes], Awaitable[None]] | None = None,
    on_progress: Callable[[Progress], Awaitable[None]] | None = None,
) -> Request:
    """The timeout is cut to `time_remaining`, the call's gRPC deadline, so that the schedule is planned to fit it."""
    if not options.timeout_seconds >= 0:
        raise InputError(f"timeout_seconds cannot be {options.timeout_seconds}")
    if options.encoding not in _ENCODINGS:
        raise InputError(f"there is no encoding {options.encoding}")
    if 0 in (assumptions := tuple(options.assumptions)):
        raise InputError("0 cannot be assumed: it is not a literal")
    if options.proof and not on_proof:
        raise InputError("a proof is streamed: ask for it with SolveChunked or a job")
    if options.proof_format not in pb.ProofFormat.values() or (options.proof_format and not options.proof):
        raise InputError("proof_format must be one of the declared formats, and needs proof")
    too_long = options.timeout_seconds > settings.max_timeout
    wanted = options.timeout_seconds or settings.default_timeout
    return Request(
        formula,
        Source(_ENCODINGS[options.encoding], options.relaxed, options.variables, assumptions),
        timeout=min(wanted, settings.max_timeout, time_remaining or math.inf),
        solver=options.solver or None,
        warnings=(f"the timeout is cut to {settings.max_timeout:g} s (max-timeout)",) if too_long else (),
        core=options.core,
        cores=options.cores or 1,
        on_proof=on_proof if options.proof else None,
        on_progress=on_progress if options.progress else None,
        on_parsed=sampler.keep if sampler and sampler.wants_next() else None,
        check=options.check or settings.require_check,
        proof_format=ProofFormat(options.proof_format or pb.PROOF_FORMAT_DRAT),
    )
