"""Where a client's daemons are, and how it proves itself to them."""

import ipaddress
import json
import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from satfolio_client.errors import InvalidInput, SatfolioError, Unavailable
from satfolio_client.v1 import satfolio_pb2_grpc as stubs

DEFAULT_ADDRESS = "127.0.0.1:50051"
_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", 64 << 20),  # A small formula can declare very many variables.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.dns_min_time_between_resolutions_ms", 2_000),
    # Notice a vanished daemon during a long, silent solve. The daemon permits pings this frequent.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
)
# Watching their health takes a draining daemon out of the rotation.
_ROUND_ROBIN = json.dumps({"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}})


@dataclass(frozen=True)
class Tls:
    """PEM files. Without `ca`, the system's authorities are trusted. `cert` and `key` are for mutual TLS."""

    ca: str | os.PathLike[str] | None = None
    cert: str | os.PathLike[str] | None = None
    key: str | os.PathLike[str] | None = None

    def credentials(self) -> grpc.ChannelCredentials:
        if bool(self.cert) != bool(self.key):
            raise InvalidInput("a client certificate and its key go together")
        ca, cert, key = (Path(file).read_bytes() if file else None for file in (self.ca, self.cert, self.key))
        return grpc.ssl_channel_credentials(ca, key, cert)


def is_loopback(address: str) -> bool:
    host = _host(address)
    return host == "localhost" or bool((number := _as_number(host)) and number.is_loopback)


def address_list(address: str | Sequence[str]) -> list[str]:
    return [part.strip() for part in (address.split(",") if isinstance(address, str) else address)]


class Connection:
    """Opens channels on first use. `module` is grpc or grpc.aio."""

    def __init__(self, module: Any, addresses: list[str], token: str | None, tls: Tls | bool | None) -> None:
        if not addresses or not all(addresses):
            raise InvalidInput("a daemon's address should be HOST:PORT")
        if token and not (token.isascii() and token.isprintable()):
            raise InvalidInput("a token has only visible ASCII characters")
        if tls is None:  # A token never leaves this machine in the clear, unless tls=False says so.
            tls = bool(token) and not all(map(is_loopback, addresses))
        self.addresses = addresses
        self.metadata = (("authorization", f"Bearer {token}"),) if token else None
        self._channels: dict[bool, Any] = {}
        self._is_closed = False
        self._module = module
        self._credentials = (Tls() if tls is True else tls).credentials() if tls else None
        self._stubs: dict[str, Any] = {}

    def method(self, service: str, name: str) -> Any:
        """Any daemon can solve, but jobs and bundles belong to one: the first."""
        if self._is_closed:
            raise SatfolioError("the client is closed")
        if service not in self._stubs:
            balanced = service == "Solver" and (len(self.addresses) > 1 or not _as_number(_host(self.addresses[0])))
            channel = self._channels.get(balanced) or self._channels.setdefault(balanced, self._open(balanced))
            self._stubs[service] = getattr(stubs, f"{service}Stub")(channel)
        return getattr(self._stubs[service], name)

    def filling(self, workers: int, cores_each: int) -> int:
        """How many solves at a time fill the daemons, if all are like the one that has these workers."""
        return max(1, len(self.addresses) * workers // max(1, cores_each))

    def close(self) -> list[Any]:
        """Returns the channels, for the caller to close in its own way."""
        self._is_closed = True
        return list(self._channels.values())

    def _open(self, balanced: bool) -> Any:
        target = self.addresses[0]
        options: list[tuple[str, object]] = list(_CHANNEL_OPTIONS)
        if balanced:
            options.append(("grpc.service_config", _ROUND_ROBIN))
        if balanced and len(self.addresses) > 1:
            options.append(("grpc.default_authority", target))
            target = _static_target(self.addresses)
        if self._credentials:
            return self._module.secure_channel(target, self._credentials, options)
        return self._module.insecure_channel(target, options)


def _host(address: str) -> str:
    return address.rpartition(":")[0].strip("[]")


def _as_number(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _static_target(addresses: list[str]) -> str:
    """gRPC takes a list of numbers only, all of one family, so IPv4 is written as IPv6."""
    numbers = []
    for address in addresses:
        port = address.rpartition(":")[2]
        try:
            found = socket.getaddrinfo(_host(address), port, type=socket.SOCK_STREAM)
        except OSError:  # A replica that is down may have no name now.
            continue
        numbers += [f"[{'::ffff:' * (family == socket.AF_INET)}{where[0]}]:{port}" for family, *_, where in found]
    if not numbers:
        raise Unavailable(f"none of these names can be resolved: {', '.join(addresses)}")
    return "ipv6:" + ",".join(dict.fromkeys(numbers))
