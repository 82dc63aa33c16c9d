"""A client's channels to its daemons, and the credentials that go with each call."""

import json
import math
import os
import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import grpc

from satfolio_client import forks
from satfolio_client.addresses import (
    address_list,
    grpc_target,
    is_loopback,
    is_name,
    is_this_machine,
    resolved_target,
    socket_path,
)
from satfolio_client.codes import translate
from satfolio_client.errors import InvalidInput, SatfolioError, Unavailable
from satfolio_client.tls import Tls, likely_cause
from satfolio_client.v1 import satfolio_pb2_grpc as stubs

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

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
_SECONDS_BETWEEN_LOOKUPS = 5.0


class _Route(NamedTuple):
    """A channel works only in the process, and with asyncio on the event loop, that opened it."""

    process: int
    loop: "AbstractEventLoop | None"
    target: str
    is_balanced: bool


class Connection:
    """Opens channels on first use. A copy or a pickle of it opens its own."""

    def __init__(self, address: str | Sequence[str] | None, token: str | None, tls: Tls | bool | None) -> None:
        self.addresses = address_list(address)
        if token and not (token.isascii() and token.isprintable()):
            raise InvalidInput("a token has only visible ASCII characters")
        if tls is None:  # A token never leaves this machine in the clear, unless tls=False says so.
            tls = bool(token) and not all(map(is_loopback, self.addresses))
        self.metadata = (("authorization", f"Bearer {token}"),) if token else None
        self._token = token
        self._tls = Tls() if tls is True else tls or None
        self._credentials = self._tls.credentials() if self._tls else None
        self._certified_address = "localhost" if socket_path(self.addresses[0]) else self.addresses[0]
        self._has_replicas = len(self.addresses) > 1 or is_name(self.addresses[0])
        self._list_target: str | None = None
        self._next_lookup = -math.inf
        self._channels: dict[_Route, Any] = {}
        self._stubs: dict[tuple[Any, str], Any] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Connection, (self.addresses, self._token, self._tls or False)

    def to_each(self) -> list["Connection"]:
        """A connection to each address alone, which expects the same certificate as this one does."""
        connections = [Connection(address, self._token, self._tls or False) for address in self.addresses]
        for connection in connections:
            connection._certified_address = self._certified_address
        return connections

    @property
    def needs_lookup(self) -> bool:
        """gRPC keeps one name up to date itself, but takes a list only as numbers."""
        return len(self.addresses) > 1 and time.monotonic() >= self._next_lookup

    def look_up(self) -> None:
        """Blocks. If no name resolves, the last known numbers stay in use."""
        self._list_target = resolved_target(self.addresses) or self._list_target
        if self._list_target:
            self._next_lookup = time.monotonic() + _SECONDS_BETWEEN_LOOKUPS

    def method(self, service: str, name: str, loop: "AbstractEventLoop | None" = None) -> Any:
        """Any daemon can solve, but jobs and bundles belong to one: the first."""
        key = self.channel(service == "Solver" and self._has_replicas, loop), service
        stub = self._stubs.get(key) or self._stubs.setdefault(key, getattr(stubs, f"{service}Stub")(key[0]))
        return getattr(stub, name)

    def channel(self, is_balanced: bool = False, loop: "AbstractEventLoop | None" = None) -> Any:
        """An asyncio channel for this loop, or without one a blocking channel."""
        forks.check()
        target = self._list_target if is_balanced and len(self.addresses) > 1 else self.addresses[0]
        route = _Route(os.getpid(), loop, target or "", is_balanced)
        with self._lock:
            if self._is_closed:
                raise SatfolioError("the client is closed")
            if not target:
                raise Unavailable(f"none of these names can be resolved: {', '.join(self.addresses)}")
            if route not in self._channels:
                self._channels = {r: c for r, c in self._channels.items() if not (r.loop and r.loop.is_closed())}
                self._channels[route], self._stubs = self._open(route), {}
            return self._channels[route]

    def failure(self, error: grpc.RpcError | Unavailable) -> SatfolioError:
        """The error to raise for a failed call. A daemon that is gone may have moved, so names are looked up again."""
        if isinstance(error, grpc.RpcError):
            cause = likely_cause(error.details() or "", self._tls)
            translated = translate(error, ",".join(self.addresses), cause)
        else:
            translated = error
        if isinstance(translated, Unavailable):
            self._next_lookup = -math.inf
        return translated

    def close(self, loop: "AbstractEventLoop | None" = None) -> list[Any]:
        """Lets go of all channels, and returns those that the caller can close from here."""
        if not forks.is_safe():
            return []
        with self._lock:
            channels, self._channels, self._stubs, self._is_closed = self._channels, {}, {}, True
        return [channel for route, channel in channels.items() if (route.process, route.loop) == (os.getpid(), loop)]

    def _open(self, route: _Route) -> Any:
        is_list = route.target != self.addresses[0]
        options: list[tuple[str, object]] = list(_CHANNEL_OPTIONS)
        if route.is_balanced:
            options.append(("grpc.service_config", _ROUND_ROBIN))
        if route.target != self._certified_address:
            options.append(("grpc.default_authority", self._certified_address))
        # gRPC would send everything to `http_proxy`, which cannot reach a list or this machine, and would see a token.
        if is_list or is_this_machine(route.target) or (self._token and not self._tls):
            options.append(("grpc.enable_http_proxy", 0))
        module: Any = grpc.aio if route.loop else grpc
        if self._credentials:
            channel = module.secure_channel(grpc_target(route.target), self._credentials, options)
        else:
            channel = module.insecure_channel(grpc_target(route.target), options)
        if route.loop:
            forks.active.add(channel)
        return channel
