"""The daemon's certificate and its callers, read again whenever their files change. A bad file changes nothing."""

import asyncio
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc
import structlog

from satfolio_client.errors import InvalidInput
from satfolio_client.tls import read_authorities, read_key_and_certificate
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import SettingsError
from satfolio_server.service.access import Access

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_BETWEEN_WARNINGS = 6 * 3600

log = structlog.get_logger()


class Credentials:
    def __init__(self, settings: Settings) -> None:
        self.files = [*filter(None, (settings.callers, settings.tls_cert, settings.tls_key, settings.tls_client_ca))]
        self.on_change: Callable[[], None] = lambda: None
        self.expiry = math.inf
        """Of the daemon's certificate, in seconds since 1970."""
        self._settings = settings
        self._loaded = _versions(self.files)
        self._one_reload = asyncio.Lock()
        self._pems: dict[Path, bytes] = {}
        self._tls: grpc.ServerCertificateConfiguration | None = None
        self._unused_tls: list[grpc.ServerCertificateConfiguration] = []
        self.access = Access(settings)
        self._read_tls()
        self._first_authorities = self._authorities

    def for_server(self) -> grpc.ServerCredentials | None:
        if not self._tls:
            return None

        def fetch() -> Any:
            """gRPC asks before each handshake, and keeps what it has if it gets None."""
            return self._unused_tls.pop() if self._unused_tls else None

        return grpc.dynamic_ssl_server_credentials(self._tls, fetch, bool(self._authorities))

    async def watch(self) -> None:
        """A change is taken up once the files have stopped changing, so that none is read half written."""
        seen, warned = self._loaded, time.monotonic()
        while self.files:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            before, seen = seen, await asyncio.to_thread(_versions, self.files)
            if seen == before != self._loaded:
                await self.reload()
            if time.monotonic() - warned > _SECONDS_BETWEEN_WARNINGS:
                warned = time.monotonic()
                self._check_validity()

    async def reload(self) -> None:
        async with self._one_reload:
            await asyncio.to_thread(self._read_again)
            self.on_change()

    @property
    def _authorities(self) -> bytes | None:
        return self._pems.get(self._settings.tls_client_ca or Path())

    def _read_again(self) -> None:
        """The two parts are read apart, so that a bad certificate does not keep a token from being revoked."""
        self._loaded, failures = _versions(self.files), 0
        for read in (self._read_tls, self._read_callers):
            try:
                read()
            except (SettingsError, OSError, ValueError) as error:
                failures += 1
                log.error("a file of credentials is refused, and what it held before stays in force", cause=str(error))
        if self._authorities != self._first_authorities:
            self.access.later_authorities = self._authorities
        if not failures:
            log.info("credentials reloaded")

    def _read_callers(self) -> None:
        access = Access(self._settings)
        access.later_authorities = self.access.later_authorities
        self.access = access

    def _read_tls(self) -> None:
        settings = self._settings
        if not settings.tls_cert or not settings.tls_key:
            return
        try:
            key, chain = read_key_and_certificate(settings.tls_key, settings.tls_cert)
            authorities = {file: read_authorities(file) for file in filter(None, [settings.tls_client_ca])}
        except InvalidInput as error:
            raise SettingsError(str(error)) from None
        self._pems = {settings.tls_cert: chain} | authorities
        self._tls = grpc.ssl_server_certificate_configuration([(key, chain)], self._authorities)
        self._unused_tls = [self._tls]
        self._check_validity()

    def _check_validity(self) -> None:
        for file, pem in self._pems.items():
            from satfolio_server.service import certificates

            if warning := certificates.validity_warning(pem):
                log.warning(f"a certificate in {file} {warning}")
            if file == self._settings.tls_cert:
                self.expiry = certificates.expiry(pem).timestamp()


def _versions(files: list[Path]) -> list[tuple[int, int, int] | None]:
    """Links are followed, since Kubernetes updates a secret by moving one."""
    return list(map(_version, files))


def _version(file: Path) -> tuple[int, int, int] | None:
    try:
        facts = file.stat()
    except OSError:
        return None
    return facts.st_ino, facts.st_size, facts.st_ctime_ns
