"""Daemons' addresses, written HOST:PORT or unix:PATH."""

import ipaddress
import socket
from collections.abc import Sequence

from satfolio_client import environment
from satfolio_client.errors import InvalidInput

DEFAULT_ADDRESS = "127.0.0.1:50051"


def address_list(address: str | Sequence[str] | None) -> list[str]:
    if address is None:
        address = environment.variable(environment.SERVER) or DEFAULT_ADDRESS
    addresses = [part.strip() for part in (address.split(",") if isinstance(address, str) else address)]
    if not addresses or not all(addresses) or "unix:" in addresses:
        raise InvalidInput("a daemon's address should be HOST:PORT or unix:PATH")
    if len(addresses) > 1 and any(map(socket_path, addresses)):
        raise InvalidInput("a Unix socket cannot be one of several addresses")
    return addresses


def socket_path(address: str) -> str | None:
    """Of unix:PATH, which gRPC also writes unix://PATH if the path is absolute."""
    return address.removeprefix("unix:").removeprefix("//") if address.startswith("unix:") else None


def grpc_target(address: str) -> str:
    """gRPC reads an address as a URI."""
    path = socket_path(address)
    return "unix:" + path.replace("%", "%25").replace("?", "%3F").replace("#", "%23") if path else address


def is_name(address: str) -> bool:
    return not socket_path(address) and _number(address) is None


def is_loopback(address: str) -> bool:
    """Whether only this machine can reach it, as is so for a Unix socket too."""
    number = _number(address)
    return bool(socket_path(address) or _host(address) == "localhost" or (number and number.is_loopback))


def is_this_machine(address: str) -> bool:
    """Also true of 0.0.0.0 and [::], which a daemon logs as its address, and which lead here when dialled."""
    return is_loopback(address) or bool((number := _number(address)) and number.is_unspecified)


def resolved_target(addresses: list[str]) -> str | None:
    """A gRPC target for all that the names stand for now, or None if no name resolves.

    gRPC takes a list of numbers only, all of one family, so IPv4 is written as IPv6.
    """
    numbers = set()
    for address in addresses:
        port = address.rpartition(":")[2]
        try:
            found = socket.getaddrinfo(_host(address), port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):  # A replica that is down may have no name now.
            continue
        numbers |= {f"[{'::ffff:' * (family == socket.AF_INET)}{where[0]}]:{where[1]!s}" for family, *_, where in found}
    return "ipv6:" + ",".join(sorted(numbers)) if numbers else None


def _host(address: str) -> str:
    """gRPC also takes `dns:///HOST:PORT`, and a host without a port."""
    address = address.removeprefix("dns:///")
    host = address.rpartition(":")[0] if ":" in address.rpartition("]")[2] else address
    return host.strip("[]").lower()


def _number(address: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        number = ipaddress.ip_address(_host(address))
    except ValueError:
        return None
    return (number.ipv4_mapped or number) if isinstance(number, ipaddress.IPv6Address) else number
