"""Where a channel may send. Nothing here uses the network."""

import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpx

from model.errors import CannotStart, Invalid
from model.text import MAX_LINK
from model.values import Value

Address = IPv4Address | IPv6Address

_HOST_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*(?!\d+$)[a-z0-9_-]{1,63}")
_LOOPBACKS = (ip_address("127.0.0.1"), ip_address("::1"))
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# `is_global` passes these, on some or all releases of Python. The last is Azure's host agent.
_SPECIAL = tuple(
    map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32"))
)


class NotAllowed(Invalid):
    """A destination that only the operator's setting can open. Its host may be a secret."""

    def __init__(self, rule: str) -> None:
        super().__init__(f"{rule}, unless TOCSIN_OUTBOUND_ALLOW names the host.")


class Vendor(Value, frozen=True):
    name: str
    # Patterns, in which * stands for any subdomain.
    hosts: tuple[str, ...]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if carried := address.ipv4_mapped or address.sixtofour:
            return is_public(carried)
        if address not in _GLOBAL_UNICAST:
            return False
    is_special = address.is_multicast or any(address in network for network in _SPECIAL)
    return address.is_global and not is_special


def literal_address(host: str) -> Address | None:
    """The address that a host spells out, in any form that a resolver takes, such as 0x7f.1."""
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))
    return None


def is_loopback(host: str) -> bool:
    address = literal_address(host)
    return address.is_loopback if address else _canonical(host) == "localhost"


def _canonical(host: str) -> str:
    return host.lower().removesuffix(".")


def _refusal(is_plain: bool) -> NotAllowed:
    if is_plain:
        return NotAllowed("The URL must use https")
    return NotAllowed("A channel cannot reach a private, loopback or link-local address")


class Guard:
    def __init__(self, allow: Sequence[str]) -> None:
        self._names: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for place, entry in enumerate(allow, 1):
            if entry.strip():
                self._add(_canonical(entry.strip()), place)

    def _add(self, entry: str, place: int) -> None:
        try:
            self._networks.append(ip_network(entry.strip("[]"), strict=False))
        except ValueError:
            if not _HOST_NAME.fullmatch(entry):
                # Not quoted, since a URL pasted here may hold a secret.
                raise CannotStart(
                    f"Entry {place} of TOCSIN_OUTBOUND_ALLOW is not a host or a network. Write "
                    "hooks.internal, 10.1.2.3 or 10.0.0.0/8, with no scheme, port or wildcard."
                ) from None
            self._names.add(entry)

    def check(self, text: str, vendor: Vendor | None = None) -> None:
        """Refuse what the URL alone rules out. `dialable` judges a name once it is resolved."""
        url = _parse(text)
        host, is_plain = _canonical(url.raw_host.decode()), url.scheme == "http"
        address = literal_address(host)
        known = [address] if address else _LOOPBACKS if host == "localhost" else []
        if host in self._names or any(map(self._covers, known)):
            return
        if vendor and not any(fnmatchcase(host, pattern) for pattern in vendor.hosts):
            raise NotAllowed(f"A {vendor.name} URL must be on {' or '.join(vendor.hosts)}")
        if known:
            self.dialable(host, known, is_plain=is_plain)
        elif is_plain and (vendor or not self._networks):
            raise _refusal(is_plain)

    def dialable(self, host: str, found: Sequence[Address], *, is_plain: bool) -> list[Address]:
        """Those of a host's addresses that may be dialled. Raises if there is none."""
        is_named = _canonical(host) in self._names
        allowed = [
            each
            for each in found
            if is_named or self._covers(each) or (not is_plain and is_public(each))
        ]
        if not allowed:
            raise _refusal(is_plain)
        return allowed

    def _covers(self, address: Address) -> bool:
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        return any(address in network for network in self._networks)


def _parse(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text)
        host = _canonical(url.raw_host.decode())
        if (
            url.scheme in ("http", "https")
            and (_HOST_NAME.fullmatch(host) or literal_address(host))
            and (url.port is None or 0 < url.port < 65_536)
            and len(text) <= MAX_LINK
            and not re.search(r"\s", text)
        ):
            return url
    raise Invalid("This is not an http(s) URL, such as https://example.com/hooks/alerts.")
