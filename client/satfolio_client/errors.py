"""Why a call failed. UNKNOWN is a result, not an error."""


class SatfolioError(Exception):
    pass


class InvalidInput(SatfolioError, ValueError):
    """The formula, the bundle or an option is malformed."""


class LimitExceeded(SatfolioError):
    """The request is past one of the daemon's limits. Trying again will not help."""


class Overloaded(SatfolioError):
    """The daemon has no room now, and had none at the retries."""

    retry_after = 1.0
    """The seconds that the daemon suggests."""


class Unavailable(SatfolioError, ConnectionError):
    """The daemon cannot be reached, has stopped answering or is shutting down."""


class AccessDenied(SatfolioError):
    """The credentials are missing or wrong, or lack the right."""


class NotFound(SatfolioError, LookupError):
    """This daemon has no such job for this caller."""


class NotPossible(SatfolioError):
    """The call is well formed, but the daemon, the job or the session is not in a state that allows it."""


class Undecided(SatfolioError, TimeoutError):
    """There is no answer, and no `Result` to say so. Sessions raise it, as pysat programs take None for UNSAT."""
