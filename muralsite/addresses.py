import ipaddress
from contextlib import suppress


def network_of(address: str) -> str:
    """What one client commands: an IPv4 address, or all of an IPv6 /64."""
    with suppress(ValueError):
        found = ipaddress.IPv6Address(address)
        return str(found.ipv4_mapped or ipaddress.IPv6Address(int(found) >> 64 << 64))
    return address[:64]
