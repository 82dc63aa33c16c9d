"""Failures that are the caller's to mend. Their messages are shown to users as they are."""


class UserError(Exception):
    pass


class InputError(UserError):
    """The formula or the request is malformed."""


class LimitError(UserError):
    """The request is past a stated limit, and would be on any later try."""


class OverloadError(UserError):
    """There is no room for the request now, but waiting will help."""

    def __init__(self, message: str, retry_seconds: float | None = None) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


class SettingsError(UserError):
    """A flag, variable or configuration file is wrong."""


class UnknownCallerError(UserError):
    """Credentials are missing or wrong."""


class ForbiddenError(UserError):
    """The caller lacks the right."""


class NotFoundError(UserError):
    pass


class StateError(UserError):
    """The request is well formed, but things are not as it needs them."""


class ClosingError(UserError):
    """The daemon is ending this call for reasons of its own. Another try may succeed."""


class UnsupportedBuildError(ImportError):
    """satfolio relies on the internals of one release of a library, and another is installed."""

    def __init__(self, package: str, wanted: str, found: str) -> None:
        super().__init__(f"satfolio needs {package} {wanted}, but {found} is installed; install satfolio again")
