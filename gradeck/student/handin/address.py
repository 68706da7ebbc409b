"""Where a token may be sent."""

import ipaddress
import re
from urllib.parse import urlsplit

from gradeck.errors import UserError

# Narrow, so that no two parsers can disagree about the host.
_ADDRESS = re.compile(
    r"(?:(?P<scheme>https?)://)?(?P<host>(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?|\[[0-9a-f:.]+\])"
    r"(?P<port>:\d{1,5})?(?P<path>/[\w./~%-]*)?",
    re.ASCII | re.IGNORECASE,
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def server_address(text: str) -> str:
    """The address without its last slash. Plain HTTP is for this machine alone."""
    match = _ADDRESS.fullmatch(text.strip())
    if not match or not _splits(f"//{match['host']}{match['port'] or ''}"):
        raise UserError(f"{text!r} is not a server's address, such as https://grades.example.edu.")
    scheme, host, port, path = match.groups("")
    scheme = scheme.lower() or ("http" if is_loopback(host) else "https")
    rest = f"{host.lower()}{port}{path.rstrip('/')}"
    if scheme == "http" and not is_loopback(host):
        raise UserError(
            f"Over plain HTTP, anyone on the way to {host} could read a token. Use https://{rest}."
        )
    return f"{scheme}://{rest}"


def _splits(address: str) -> bool:
    try:
        return urlsplit(address).port != 0
    except ValueError:
        return False
