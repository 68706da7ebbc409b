"""A student's token: from the environment, from an earlier time, or asked for on a terminal."""

import getpass
import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path

from gradeck.errors import UserError
from gradeck.student.handin.client import Client, TokenRefusedError
from gradeck.student.handin.protocol import TOKEN, Account
from gradeck.terminal import say, warn

VARIABLE = "GRADECK_TOKEN"


def sign_in(address: str) -> tuple[Client, Account]:
    if token := os.environ.get(VARIABLE):
        return _connect(address, token)
    saved = _token_file(address)
    if saved.is_file():
        try:
            return _connect(address, saved.read_text("ascii", "replace"))
        except TokenRefusedError:
            warn(f"the token in {saved} is no longer valid.")
    if not on_terminal():
        raise UserError(f"Set {VARIABLE} to the token that your instructor gave you.")
    token = ""
    with suppress(EOFError):
        token = getpass.getpass(f"Your token for {address} (it stays hidden): ")
    connection = _connect(address, token)
    if agrees("Remember it on this computer?", default=False):
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.touch(mode=0o600)
        saved.write_text(token.strip(), "ascii")
        say((f"It is in {saved}", "dim"))
    return connection


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def agrees(question: str, default: bool) -> bool:
    try:
        answer = input(f"{question} [{'Y/n' if default else 'y/N'}] ").strip().lower()
    except EOFError:
        return False
    return answer in ("y", "yes") if answer else default


def _connect(address: str, token: str) -> tuple[Client, Account]:
    if not TOKEN.fullmatch(token.strip()):
        raise TokenRefusedError("That is not a whole token: gradeck_ and 32 digits and letters.")
    client = Client(address, token.strip())
    return client, client.account()


def _token_file(address: str) -> Path:
    """One for each server, and outside every folder that is handed in."""
    name = hashlib.sha256(address.encode()).hexdigest()[:32]
    return user_config_path("gradeck", appauthor=False) / "tokens" / name
