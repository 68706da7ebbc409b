"""Every connection here is over loopback: 127.0.0.2 stands in for the computer's own address."""

import json
import socket
import sys
from itertools import takewhile
from types import SimpleNamespace

import psutil
import pytest
import segno

from gradeck.errors import UserError
from gradeck.study import phone

NEARBY = "127.0.0.2"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="others have one loopback address")


@on_linux
def test_without_the_option_no_other_address_is_served(study, vault):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((NEARBY, study(vault).port))


@on_linux
def test_the_code_holds_the_key_and_a_phone_can_study_but_open_no_editor(study, vault, ratings):
    server = study(vault, "--phone", "--address", NEARBY, "--editor", "true")
    said = "".join(takewhile(lambda line: "not encrypted" not in line, server.process.stdout))
    url = f"http://{NEARBY}:{server.port}{server.prefix}/"
    drawn = said.partition(f"{url}\n")[2].splitlines()
    rows = [[sign not in light for sign in line] for line in drawn for light in ("█▀", "█▄")]
    assert rows[:-1] == [list(map(bool, row)) for row in segno.make_qr(url).matrix_iter()]
    server.host = NEARBY
    card = server.next()
    server.rate(card, 3)
    assert ratings() == [3]
    refused = server.request("/api/open", {"card": card["key"]})
    assert refused.status == 403 and "only from" in json.loads(refused.content)["problem"]
    server.prefix = ""
    assert server.request("/").status == 403


def test_the_address_is_that_of_the_local_network(monkeypatch):
    interfaces = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "virbr0": "192.168.122.1",
        "eth0": "203.0.113.5",
        "unplugged": "192.168.0.9",
        "wlan0": "10.1.2.3",
    }
    entry = lambda address: [SimpleNamespace(family=socket.AF_INET, address=address)]  # noqa: E731
    states = {name: SimpleNamespace(isup=name != "unplugged") for name in interfaces}
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(
        psutil, "net_if_addrs", lambda: {n: entry(a) for n, a in interfaces.items()}
    )
    assert phone.addresses(None) == ["10.1.2.3", "192.168.122.1", "172.17.0.1"]
    interfaces = {"eth0": "203.0.113.5"}
    with pytest.raises(UserError, match="no private network"):
        phone.addresses(None)


@pytest.mark.parametrize("address", ["0.0.0.0", "127.0.0.1", "laptop", "::"])
def test_an_address_that_leads_no_phone_here_is_refused(address):
    with pytest.raises(UserError, match="such as"):
        phone.addresses(address)
