"""Fits what the daemon holds to the number of files that it may have open."""

import contextlib
import errno
import resource
from collections.abc import Iterator

import structlog

from satfolio_server.errors import OverloadError
from satfolio_server.runtime.runtime import Runtime

_OWN = 48
"""gRPC's, the logs', the state folder's, and room to fork."""
_FOR_A_WORKER = 2
_WORKERS_A_CORE = 3
"""One that runs, and idle ones."""
_FOR_A_REQUEST = 3
"""Its connection, its formula, and its upload or a form."""
_SHARE_FOR_PAUSED_WORKERS = 0.25

log = structlog.get_logger()


def fit_to_descriptors(runtime: Runtime, max_queue: int) -> int:
    """Raises the soft limit to the hard one, bounds the paused workers, and returns the places for requests."""
    _, limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    ledger, cores = runtime.ledger, runtime.cores.count
    ledger.most_paused = min(ledger.most_paused, int(_SHARE_FOR_PAUSED_WORKERS * limit / _FOR_A_WORKER))
    left = limit - _OWN - _FOR_A_WORKER * (ledger.most_paused + _WORKERS_A_CORE * cores)
    if (fitting := max(0, left // _FOR_A_REQUEST - cores)) < max_queue:
        log.warning(f"max-queue is lowered to {fitting}, since only {limit} files may be open (ulimit -n)")
    return cores + min(fitting, max_queue)


@contextlib.contextmanager
def naming_exhaustion() -> Iterator[None]:
    """Connections take descriptors too, and nothing bounds their number."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EMFILE, errno.ENFILE):
            raise
        raise OverloadError("the daemon has as many files open as it may; try again later") from None
