"""Signs in to a class server and talks to it. Requests are safe to repeat, so they are retried."""

import getpass
import hashlib
import io
import json
import os
import ssl
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from http.client import HTTPException
from pathlib import Path
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote

from platformdirs import user_config_path

from cards.files import replacing
from gradeck.errors import UserError
from gradeck.student.handin.protocol import MAX_UPLOAD_BYTES, TOKEN, TOO_LARGE, Account, Receipt
from gradeck.terminal import say, warn
from grader.results import Result

FIRST_CONTACT_SECONDS = 5
RETRY_SECONDS = 90
TIMEOUT_SECONDS = 30
_MAX_REPLY_BYTES = 16 * 2**20
_TEMPORARY_STATUSES = (429, 502, 503, 504)

T = TypeVar("T")
Reply = TypeVar("Reply", Account, Receipt)
VARIABLE = "GRADECK_TOKEN"


class TokenRefusedError(UserError):
    pass


class _TemporaryError(UserError):
    """A failure that may be gone in a moment."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """The token is for the address that the student gave, and for no other."""


class Client:
    def __init__(self, address: str, token: str, assignment: str | None = None) -> None:
        """`address` is one that `server_address` has accepted."""
        self.address, self._token, self.assignment = address, token, assignment
        # A proxy would get plain HTTP, token and all. It only tunnels HTTPS.
        proxies = urllib.request.ProxyHandler(None if address.startswith("https:") else {})
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def account(self) -> Account:
        """The assignment that the server chose is then the one that work is sent to."""
        account = self._ask("account", _reader(Account), FIRST_CONTACT_SECONDS)
        self.assignment = account.assignment or None
        return account

    def upload(self, archive: bytes) -> Receipt:
        if len(archive) > MAX_UPLOAD_BYTES:
            raise UserError(TOO_LARGE)
        try:
            return self._ask("attempts", _reader(Receipt), RETRY_SECONDS, archive)
        except _TemporaryError as error:
            raise UserError(
                f"{error} You have no receipt. Submit again: the same work counts only once."
            ) from None

    def feedback(self, receipt: str, seconds: float) -> Result | str | None:
        """The result, or why there is none, or None if it is not known in time."""
        end, pause = time.monotonic() + seconds, 0.1
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(pause, left))
            if outcome := self._ask(f"attempts/{quote(receipt, safe='')}", _outcome, left):
                return outcome
            pause = min(1.4 * pause, 10)  # each request slows the server's grading
        return None

    def _ask(
        self, path: str, read: Callable[[Any], T], retry_seconds: float, body: bytes | None = None
    ) -> T:
        end, pause = time.monotonic() + retry_seconds, 0.25
        while True:
            try:
                return read(json.loads(self._exchange(path, body)))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                raise UserError(f"{self.address} does not answer as a class server.") from None
            except _TemporaryError as error:
                if time.monotonic() + pause > end:
                    raise
                if pause == 1:
                    warn(f"{error} Trying again.")
            time.sleep(pause)
            pause = min(2 * pause, 4)

    def _exchange(self, path: str, body: bytes | None) -> bytes:
        headers = {"Authorization": f"Bearer {self._token}"}
        if body:
            headers |= {"Content-Type": "application/zip", "Content-Length": str(len(body))}
        # As a stream, so that the timeout is for each piece and not for all of a slow upload.
        stream = io.BytesIO(body) if body else None
        query = "" if self.assignment is None else f"?assignment={quote(self.assignment, safe='')}"
        request = urllib.request.Request(f"{self.address}/api/{path}{query}", stream, headers)
        try:
            with self._opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                content: bytes = response.read(_MAX_REPLY_BYTES)
                if response.length and len(content) < _MAX_REPLY_BYTES:
                    raise ConnectionError("the answer broke off")
                return content
        except HTTPError as refusal:
            with refusal:
                raise self._explained(refusal) from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise UserError(
                    f"The certificate of {self.address} is not trusted: {cause.verify_message}."
                ) from None
            reason = getattr(cause, "strerror", None) or cause
            raise _TemporaryError(f"{self.address} cannot be reached: {reason}.") from None

    def _explained(self, refusal: HTTPError) -> UserError:
        if 300 <= refusal.code < 400:
            return UserError(
                f"{self.address} redirects to {refusal.headers['Location']}, and your token was "
                "not sent there. Ask your instructor for the class server's address."
            )
        try:
            message = str(json.loads(refusal.read(_MAX_REPLY_BYTES))["error"])
        except (ValueError, KeyError, TypeError, OSError, HTTPException):
            message = f"{self.address} answered {refusal.code} {refusal.reason}."
        if refusal.code == 401:
            return TokenRefusedError(message)
        return (_TemporaryError if refusal.code in _TEMPORARY_STATUSES else UserError)(message)


def _reader(kind: type[Reply]) -> Callable[[Any], Reply]:
    """Ignores the keys that a newer server may add."""
    known = {field.name for field in fields(kind)}
    return lambda reply: kind(**{key: value for key, value in reply.items() if key in known})


def _outcome(reply: dict[str, Any]) -> Result | str | None:
    return Result.from_json(reply["result"]) if reply["result"] else reply["problem"] or None


def sign_in(address: str, assignment: str | None = None) -> tuple[Client, Account]:
    if token := os.environ.get(VARIABLE):
        return _connect(address, token, assignment)
    saved = _token_file(address)
    if saved.is_file():
        try:
            return _connect(address, saved.read_text("ascii", "replace"), assignment)
        except TokenRefusedError:
            warn(f"the token in {saved} is no longer valid.")
    if not on_terminal():
        raise UserError(f"Set {VARIABLE} to the token that your instructor gave you.")
    token = ""
    with suppress(EOFError):
        token = getpass.getpass(f"Your token for {address} (it stays hidden): ")
    connection = _connect(address, token, assignment)
    if agrees("Remember it on this computer?", default=False):
        saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(saved) as file:
            os.chmod(file.name, 0o600)
            file.write(token.strip().encode())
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


def _connect(address: str, token: str, assignment: str | None) -> tuple[Client, Account]:
    if not TOKEN.fullmatch(token.strip()):
        raise TokenRefusedError("That is not a whole token: gradeck_ and 32 digits and letters.")
    client = Client(address, token.strip(), assignment)
    return client, client.account()


def _token_file(address: str) -> Path:
    """One for each server, and outside every folder that is handed in."""
    name = hashlib.sha256(address.encode()).hexdigest()[:32]
    return user_config_path("gradeck", appauthor=False) / "tokens" / name
