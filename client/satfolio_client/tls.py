"""Certificates and keys: reading them, and saying what is wrong with them, which gRPC does not."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

import grpc

from satfolio_client.errors import InvalidInput

File = str | os.PathLike[str]

_ADVICE_WITH_TLS = {
    "CERTIFICATE_VERIFY_FAILED": "its certificate has expired or is not from a trusted authority: "
    "name its authority with --ca or Tls(ca=...)",
    "Hostname Verification": "its certificate is not valid for this host name",
    "WRONG_VERSION_NUMBER": "it does not speak TLS: connect with --no-tls or tls=False",
}
_SIGNS_OF_HANGING_UP = ("Socket closed", "Connection reset", "Broken pipe", "End of TCP stream", "ALERT")


@dataclass(frozen=True)
class Tls:
    """PEM files. Without `ca`, the system's authorities are trusted. `cert` and `key` are for mutual TLS."""

    ca: File | None = None
    cert: File | None = None
    key: File | None = None

    def credentials(self) -> grpc.ChannelCredentials:
        if bool(self.cert) != bool(self.key):
            raise InvalidInput("a client certificate (--client-cert) and its key (--client-key) go together")
        key, cert = read_key_and_certificate(self.key, self.cert) if self.cert and self.key else (None, None)
        return grpc.ssl_channel_credentials(read_authorities(self.ca) if self.ca else _system_authorities(), key, cert)


def read_authorities(file: File) -> bytes:
    import ssl  # Only TLS needs it, and it is slow to import.

    content = Path(file).read_bytes()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
    except ssl.SSLError as error:
        raise InvalidInput(f"{file} holds no PEM certificate: {error}") from None
    return content


def read_key_and_certificate(key: File, certificate: File) -> tuple[bytes, bytes]:
    import ssl

    contents = Path(key).read_bytes(), Path(certificate).read_bytes()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(certificate, key, password="")
    except ssl.SSLError as error:
        raise InvalidInput(f"{certificate} and {key} are no PEM certificate and its unencrypted key: {error}") from None
    return contents


def likely_cause(details: str, tls: Tls | None) -> str | None:
    """What to change, given gRPC's account of a connection that failed."""
    if tls and (advice := next((advice for sign, advice in _ADVICE_WITH_TLS.items() if sign in details), None)):
        return advice
    if "failed to connect" not in details or not any(sign in details for sign in _SIGNS_OF_HANGING_UP):
        return None
    if not tls:
        return "it hung up, and may need TLS: connect with --tls or --ca, or with tls=..."
    if tls.cert:
        return "it hung up, and may not trust the client certificate, or not speak TLS"
    return "it hung up, and may need a client certificate (--client-cert and --client-key), or not speak TLS"


def _system_authorities() -> bytes | None:
    """Those in OpenSSL's file and folder, and in gRPC's own variable. With None, gRPC uses the list that it ships."""
    import ssl

    paths, contents = ssl.get_default_verify_paths(), []
    hashed_names = sorted(Path(paths.capath).glob("*.[0-9]")) if paths.capath else []
    for file in filter(None, (paths.cafile, os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"), *hashed_names)):
        with contextlib.suppress(OSError):  # Such as a link to a certificate that has been removed.
            contents.append(Path(file).read_bytes())
    return b"\n".join(contents) or None
