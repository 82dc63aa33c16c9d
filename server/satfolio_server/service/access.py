"""Who is calling, and what they may do."""

import enum
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from satfolio_client.addresses import is_loopback
from satfolio_server.configuration.loading import read_toml
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import SettingsError, UnknownCallerError

_SHORTEST_TOKEN = 16
_CALLER_KEYS = {"token": str, "certificate": str, "rights": list}


class Right(enum.StrEnum):
    SOLVE = "solve"
    ADMIN = "admin"


@dataclass(frozen=True)
class Caller:
    name: str
    """Jobs are owned by this name. Empty for anonymous callers."""
    rights: frozenset[Right]


class Access:
    """Identifies callers by token or certificate. Refuses settings that would expose the daemon by accident."""

    def __init__(self, settings: Settings) -> None:
        self.later_authorities: bytes | None = None
        """The trusted authorities, once they have changed. An open connection may have been verified by others."""
        self._by_token: dict[bytes, Caller] = {}
        self._by_certificate: dict[bytes, Caller] = {}
        if settings.callers:
            for name, entry in read_toml(settings.callers).items():
                self._add(name, entry, settings.callers)
        self._checks_certificates = bool(settings.tls_client_ca)
        has_credentials = bool(settings.callers or settings.tls_client_ca)
        self._check(settings, has_credentials)
        is_private = is_loopback(settings.listen) and not has_credentials
        self._default = None
        if is_private or settings.allow_anonymous:
            name = "" if settings.allow_anonymous else "(local)"
            self._default = Caller(name, frozenset(Right if is_private else [Right.SOLVE]))
        self._ignores_tokens = not has_credentials

    def identify(self, metadata: Mapping[str, Any], context: grpc.aio.ServicerContext[Any, Any]) -> Caller:
        if self.later_authorities:
            _check_issuer(context.auth_context(), self.later_authorities)
        if (header := metadata.get("authorization")) and not self._ignores_tokens:
            scheme, _, token = header.partition(" ")
            if scheme.lower() != "bearer" or not (caller := self._by_token.get(_hashed(token.strip()))):
                raise UnknownCallerError("the token is not valid")
            return caller
        if self._checks_certificates:
            return self._holder_of_certificate(context.auth_context())
        if not self._default:
            raise UnknownCallerError("this daemon needs a token")
        return self._default

    def _holder_of_certificate(self, facts: Mapping[str, Any]) -> Caller:
        """The TLS handshake has verified the certificate. A holder that the callers file lacks may only solve."""
        names = [*facts.get("x509_subject_alternative_name", ()), *facts.get("x509_common_name", ())]
        if listed := next(filter(None, map(self._by_certificate.get, names)), None):
            return listed
        description = b" ".join([*facts.get("x509_subject", ()), *sorted(names)]).decode(errors="backslashreplace")
        return Caller(f"({description})", frozenset([Right.SOLVE]))

    def _add(self, name: str, entry: Any, file: Path) -> None:
        where = f"{file}: the caller {name!r}"
        if not name[:1].isalnum():
            raise SettingsError(f"{where} needs a name that begins with a letter or digit")
        if not isinstance(entry, dict) or not all(isinstance(v, _CALLER_KEYS.get(k, ())) for k, v in entry.items()):
            raise SettingsError(f"{file}: each caller is a table with token or certificate (text), and rights (a list)")
        if not all(right in list(Right) for right in entry.get("rights", [])):
            raise SettingsError(f"{where} can have only the rights {' and '.join(Right)}")
        caller = Caller(name, frozenset(map(Right, entry.get("rights", [Right.SOLVE]))))
        if not entry.keys() & {"token", "certificate"}:
            raise SettingsError(f"{where} needs a token or a certificate")
        if (token := entry.get("token")) is not None:
            if len(token) < _SHORTEST_TOKEN or not all("!" <= character <= "~" for character in token):
                raise SettingsError(f"{where} needs a token of {_SHORTEST_TOKEN} or more visible ASCII characters")
            if self._by_token.setdefault(_hashed(token), caller) is not caller:
                raise SettingsError(f"{where} has the token of another")
        if "certificate" in entry and self._by_certificate.setdefault(entry["certificate"].encode(), caller) != caller:
            raise SettingsError(f"{where} has the certificate of another")

    def _check(self, settings: Settings, has_credentials: bool) -> None:
        if bool(settings.tls_cert) != bool(settings.tls_key) or (settings.tls_client_ca and not settings.tls_cert):
            raise SettingsError("TLS needs both --tls-cert and --tls-key")
        if self._by_certificate and not settings.tls_client_ca:
            raise SettingsError(f"{settings.callers} names certificates, which needs --tls-client-ca")
        if settings.allow_anonymous and settings.tls_client_ca:
            raise SettingsError(
                "--allow-anonymous has no effect with --tls-client-ca: every caller needs a certificate"
            )
        if is_loopback(settings.listen):
            return
        if not has_credentials and not settings.allow_anonymous:
            raise SettingsError(
                f"other machines can reach {settings.listen}: give credentials (--callers or --tls-client-ca), "
                "or let anyone solve with --allow-anonymous"
            )
        if self._by_token and not settings.tls_cert and not settings.tls_by_proxy:
            raise SettingsError(
                "tokens would cross the network in the clear: give --tls-cert and --tls-key, or --tls-by-proxy"
            )


def _check_issuer(facts: Mapping[str, Any], authorities: bytes) -> None:
    from satfolio_server.service.certificates import descends_from

    if not descends_from(b"".join([*facts["x509_pem_cert"], *facts.get("x509_pem_cert_chain", ())]), authorities):
        raise UnknownCallerError("the certificate's authority is no longer trusted")


def _hashed(token: str) -> bytes:
    """Tokens are looked up by their hash, so that the time a lookup takes reveals nothing about a valid token."""
    return hashlib.sha256(token.encode()).digest()
