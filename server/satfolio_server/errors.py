"""Failures that are the caller's to mend. Their messages are shown to users as they are."""


class UserError(Exception):
    pass


class InputError(UserError):
    """The formula or the request is malformed."""


class LimitError(UserError):
    """The request is past a stated limit, and would be on any later try."""


class OverloadError(UserError):
    """There is no room for the request now."""


class SettingsError(UserError):
    """A flag, variable or configuration file is wrong."""
