"""The daemon and the credentials that the environment names. An empty variable counts as unset."""

import os

SERVER, TOKEN = "SATFOLIO_SERVER", "SATFOLIO_TOKEN"
TLS_FILES = {"ca": "SATFOLIO_CA", "client_cert": "SATFOLIO_CLIENT_CERT", "client_key": "SATFOLIO_CLIENT_KEY"}
"""By the name of the command line's option, and in the order of the arguments of `Tls`."""


def variable(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def credentials() -> tuple[str | None, tuple[str | None, ...]]:
    """The token, and the files for TLS."""
    return variable(TOKEN), tuple(map(variable, TLS_FILES.values()))
