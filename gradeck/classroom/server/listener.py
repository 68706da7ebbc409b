"""Waitress, set up for a class that hands in all at once."""

import logging
import socket
import sys
import time
from typing import Any
from urllib.parse import urlsplit

from flask import Flask
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server as create_waitress
from waitress.utilities import RequestEntityTooLarge

from gradeck.errors import UserError
from gradeck.student.handin.address import is_loopback
from gradeck.student.handin.protocol import MAX_UPLOAD_BYTES, TOO_LARGE

ARRIVAL = "Arrival"
"""A header that the server itself sets on every request, over any that the client sent."""
MAX_CONNECTIONS = 2000
MAX_KEPT_BYTES = 2 * MAX_UPLOAD_BYTES
MAX_READ_BYTES = 2**30


class _Nowhere(OverflowableBuffer):
    """An upload that is too large is read to its end, or the browser would not show the refusal."""

    def __init__(self) -> None:
        super().__init__(1)

    def append(self, s: bytes) -> None:
        pass


class _Parser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        """Notes the time here, since the request may then have to wait for a free thread."""
        consumed = super().received(data)
        self.headers[ARRIVAL.upper()] = str(int(time.time()))  # type: ignore[index]
        if self.chunked and self.body_bytes_received > MAX_KEPT_BYTES:
            self.error, self.completed = RequestEntityTooLarge(TOO_LARGE), True
        elif self.body_rcv is not None and self.content_length > MAX_KEPT_BYTES:
            self.body_rcv.buf.close()
            self.body_rcv.buf = _Nowhere()
        if isinstance(self.error, RequestEntityTooLarge):
            self.error = RequestEntityTooLarge(TOO_LARGE)
        return consumed


class _Channel(HTTPChannel):
    parser_class = _Parser


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=MAX_CONNECTIONS)
    except (OSError, OverflowError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0].rstrip(".")
        raise UserError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port."
        ) from None


def create_server(app: Flask, listener: socket.socket, url: str | None) -> Any:
    """`url` is the address that a proxy gives the server."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # waiting in line is normal
    public, host = urlsplit(url or "http://"), listener.getsockname()[0]
    server: Any = create_waitress(
        app,
        sockets=[listener],
        ident="gradeck",
        threads=8,
        url_scheme=public.scheme,
        url_prefix=public.path,
        trusted_proxy=host if is_loopback(host) else "127.0.0.1",
        trusted_proxy_headers="x-forwarded-for x-forwarded-proto",
        max_request_body_size=MAX_READ_BYTES,
        max_request_header_size=2**16,
        recv_bytes=2**16,
        backlog=MAX_CONNECTIONS,
        connection_limit=_connection_limit(),
        asyncore_use_poll=True,
        channel_timeout=60,
        cleanup_interval=10,
    )
    server.channel_class = _Channel
    return server


def _connection_limit() -> int:
    """A connection may take three file descriptors."""
    if sys.platform == "win32":
        return 500  # what select() takes there
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 4 * MAX_CONNECTIONS
    allowed = wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed // 4
