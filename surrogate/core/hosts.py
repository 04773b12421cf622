"""The patterns of a mandate's `network`, and which connections they allow."""

from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

LOCALHOST = "localhost"
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789-_")
# Proxy clients that catch all of a machine's traffic give every name an address in here.
_STAND_IN_ADDRESSES = ip_network("198.18.0.0/15")
# Clouds serve credentials at these, besides the link-local address that most use.
_METADATA = frozenset(map(ip_address, ("100.100.100.200", "168.63.129.16", "fd00:ec2::254")))


@dataclass(frozen=True)
class HostPattern:
    """`host` is a name, an address, or `*.name` for everything below a name. With no port, any port."""

    host: str
    port: int | None = None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port is None else f"{host}:{self.port}"

    def covers(self, host: str, port: int) -> bool:
        below = self.host.startswith("*.") and host.endswith(self.host[1:]) and not address_in(host)
        return (below or host == self.host) and self.port in (None, port)


def parse_pattern(given: str) -> HostPattern:
    """Raises ValueError with two arguments: what is wrong, and the fix."""
    if "/" in given or "@" in given:
        host = given.rpartition("://")[2].partition("/")[0].rpartition("@")[2]
        raise ValueError("is an address or a range, not a host", f"write the host alone, as in `{host}`")
    host, colon, port = given.rpartition(":")
    if not colon or given.endswith("]") or address_in(given):
        host, colon = given, ""
    if colon and not (port.isascii() and port.isdigit() and len(port) < 6 and 0 < int(port) < 65536):
        raise ValueError("has no valid port after its colon", "write a number up to 65535, or no colon")
    if host == "*":
        raise ValueError("would allow every host", "write `network: open`")
    wild = "*." * host.startswith("*.")
    name = canonical_host(host.removeprefix(wild))
    if name is None or (wild and (address_in(name) or "." not in name)):
        fix = 'write each host by itself, as in [example.com, "*.example.com", "localhost:5432"]'
        raise ValueError("is no host", fix)
    if name == LOCALHOST and not colon:
        raise ValueError("would open every service of this machine", "name the port, as in localhost:5432")
    return HostPattern(wild + name, int(port) if colon else None)


def canonical_host(given: str) -> str | None:
    """One spelling for each host, or None for text that is none."""
    if address := address_in(given.removeprefix("[").removesuffix("]")):
        return LOCALHOST if str(address) in ("127.0.0.1", "::1") else str(address)
    try:
        name = given.encode("idna").decode().lower().removesuffix(".")
    except UnicodeError:
        return None
    labels = name.split(".")
    # A resolver would read a name such as 127.1 as an address.
    plain = all(label and set(label) <= _LETTERS for label in labels) and not labels[-1].isdigit()
    return name if plain and len(name) < 254 else None


def address_in(host: str) -> Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    if isinstance(address, IPv6Address):
        return None if address.scope_id else address.ipv4_mapped or address
    return address


def may_resolve_to(
    patterns: Iterable[HostPattern], host: str, port: int, address: Address, *, is_own: bool
) -> bool:
    """Whether an allowed name may lead to this address. `is_own` if the address is this machine's.

    Whoever runs a name decides where it leads. So this machine and a cloud's metadata need their address
    listed, and a private network needs the exact name.
    """
    patterns = list(patterns)
    if any(pattern.covers(canonical_host(str(address)) or "", port) for pattern in patterns):
        return True
    special = address.is_loopback or address.is_link_local or address.is_unspecified or address.is_multicast
    if is_own or special or address in _METADATA:
        return False
    named = any(pattern.host == host and pattern.covers(host, port) for pattern in patterns)
    return named or address.is_global or address in _STAND_IN_ADDRESSES


def pattern_for(host: str, port: int) -> str:
    """What a user would write to allow this connection."""
    return str(HostPattern(host, None if port in (80, 443) and host != LOCALHOST else port))


def network_line(patterns: Iterable[str]) -> str:
    """The line of a mandate that allows these."""
    words = (f'"{word}"' if word.startswith(("*", "[")) else word for word in dict.fromkeys(patterns))
    return f"network: [{', '.join(words)}]"
