"""`gradeck submit --to`, and where it lets a token go."""

import os
import pty
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from gradeck.cli import main
from gradeck.errors import UserError
from gradeck.student.handin.address import server_address
from gradeck.student.handin.protocol import new_token
from tests.classroom.server.running import PARTLY, RIGHT, Visitor, reply


@pytest.fixture
def submit(gradeck, tmp_path):
    (tmp_path / "twice.py").write_text(PARTLY)

    def run(url, token, *options, status=0, **env):
        done = gradeck(
            "submit", "--to", url, *options, status=status, env={"GRADECK_TOKEN": token, **env}
        )
        assert not token or token not in done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_it_prints_the_score_the_files_a_receipt_and_the_result(shared, submit):
    student = shared.student()
    shown = submit(shared.url, student.token, "--course", shared.course)
    (receipt,) = student.receipts()
    wanted = [
        "Checked here: 8 / 12",
        "twice.py",
        receipt["receipt"],
        receipt["received"],
        "Fix first",
    ]
    places = [shown.index(text) for text in wanted]
    assert places == sorted(places)

    without_the_course = submit(shared.url, student.token)
    assert all(text in without_the_course for text in ("counts once", "Doubling", "8 / 12"))
    assert student.receipts() == [receipt]


def test_wrong_and_missing_tokens(shared, submit):
    assert "not valid here" in submit(shared.url, new_token(), status=2)
    assert "not a whole token" in submit(shared.url, new_token()[:-1], status=2)
    assert "Set GRADECK_TOKEN" in submit(shared.url, "", status=2)


def test_an_upload_whose_answer_is_lost_is_sent_again_and_counts_once(shared, submit, listener):
    def relay(handler):
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        answer = Visitor(shared).request(handler.command, handler.path, body, dict(handler.headers))
        if answer.status != 201:
            reply(handler, answer.status, answer.content)

    student, flaky = shared.student(), listener(relay)
    shown = submit(flaky.url, student.token, "--no-check", "--wait", "0")
    (receipt,) = student.receipts()
    assert receipt["receipt"] in shown
    assert flaky.requests.count("/api/attempts") == 2


@pytest.mark.parametrize("status", [302, 307])
def test_the_token_follows_no_redirect(submit, listener, status):
    elsewhere = listener(lambda handler: reply(handler, 200))
    moved = listener(lambda handler: reply(handler, status, Location=elsewhere.url))
    assert f"redirects to {elsewhere.url}" in submit(moved.url, new_token(), status=2)
    assert (moved.requests, elsewhere.requests) == (["/api/account"], [])


def test_plain_http_goes_through_no_proxy(submit, listener):
    proxy, site = (listener(lambda handler: reply(handler, 200, b"<html>")) for _ in range(2))
    shown = submit(site.url, new_token(), status=2, http_proxy=proxy.url, no_proxy="", NO_PROXY="")
    assert "does not answer as a class server" in shown
    assert proxy.requests == []


def test_plain_http_to_another_machine_is_refused_before_any_connection(
    tmp_path, monkeypatch, capsys
):
    for name in ("socket", "getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("it used the network"))
    monkeypatch.setenv("GRADECK_TOKEN", new_token())
    (tmp_path / "twice.py").write_text(RIGHT)
    assert main(["submit", str(tmp_path), "--to", "http://class.invalid"]) == 2
    assert "Use https://class.invalid" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "HTTP://class.invalid",
        "http://192.0.2.1:8463",
        "http://[2001:db8::1]",
        "http://localhost.class.invalid",
        "http://127.0.0.1.class.invalid",
        "http://localhost@class.invalid",
        "http://class.invalid#@localhost",
        "http://class.invalid\\@localhost",
        "ftp://localhost",
        "https://class.invalid:99999",
        "https://[::1",
        "",
    ],
)
def test_addresses_that_get_no_token(text):
    with pytest.raises(UserError):
        server_address(text)


def test_addresses_as_people_type_them():
    assert server_address(" Class.invalid/hw1/ ") == "https://class.invalid/hw1"
    assert server_address("localhost:8463") == "http://localhost:8463"
    assert server_address("http://[::1]:8463/") == "http://[::1]:8463"


def test_on_a_terminal_it_asks_for_the_token_and_before_using_an_attempt(new_server, tmp_path):
    server = new_server("attempts = 2").start()
    student = server.student()
    command = [sys.executable, "-m", "gradeck", "submit", "course/solutions/twice.py"]
    command += ["--to", server.url, "--no-check", "--wait", "0"]

    def converse(*dialogue):
        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        process = subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **streams)
        os.close(theirs)
        shown, waiting = "", list(dialogue)
        with suppress(OSError), open(ours, "r+b", buffering=0) as terminal:
            while piece := terminal.read(1):
                shown += piece.decode("latin-1")
                if shown.endswith(("hidden): ", "/N] ", "/n] ")):
                    terminal.write(f"{waiting.pop(0)}\n".encode())
        assert not waiting
        assert student.token not in shown
        return process.wait()

    assert converse(student.token, "y", "n") == 2
    assert student.receipts() == []
    assert converse("") == 0
    assert len(student.receipts()) == 1
