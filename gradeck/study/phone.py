"""Where a phone on the same network finds `study`."""

import io
import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network

from gradeck import terminal
from gradeck.errors import UserError

# The ranges of private networks, the one that home routers use first.
_LOCAL = ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")
# These lead to containers, virtual machines or a VPN, where the phone is not.
_VIRTUAL = (
    "docker",
    "br-",
    "bridge",
    "veth",
    "vir",
    "vm",
    "vbox",
    "lx",
    "tun",
    "utun",
    "wg",
    "ppp",
)


def addresses(chosen: str | None) -> list[str]:
    """This computer's addresses, the likeliest first. The system lists them: nothing is sent."""
    if chosen:
        try:
            address = IPv4Address(chosen)
        except ValueError:
            address = IPv4Address(0)
        if address.is_unspecified or chosen == "127.0.0.1":
            raise UserError("--address takes this computer's address, such as 192.168.1.20.")
        return [chosen]
    import psutil

    active = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = sorted(
        (name.lower().startswith(_VIRTUAL), rank, entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in active and entry.family == socket.AF_INET
        for rank, network in enumerate(_LOCAL)
        if IPv4Address(entry.address) in IPv4Network(network)
    )
    if not found:
        raise UserError(
            "This computer is on no private network. Join the phone's Wi-Fi or hotspot, "
            "or name an address with --address."
        )
    return [address for _, _, address in found]


def invite(url: str, other_addresses: Sequence[str]) -> None:
    import segno

    drawing = io.StringIO()
    segno.make_qr(url).terminal(drawing, compact=True)
    terminal.say("\nOn a phone in the same network, scan this or open ", (url, "cyan"))
    for line in drawing.getvalue().splitlines():
        terminal.say((line, "white on black"))
    terminal.say("The connection is not encrypted, so use this only on a network that you trust.")
    if other_addresses:
        terminal.say(f"If the phone gets no answer, try --address {' or '.join(other_addresses)}.")
