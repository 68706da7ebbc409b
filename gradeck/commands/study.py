"""`gradeck study`: review in the browser."""

import argparse
import gc
import logging
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from waitress.server import create_server

from gradeck import terminal
from gradeck.classroom.server.listener import listen
from gradeck.errors import UserError
from gradeck.notes import add_notes_options
from gradeck.study import phone
from gradeck.study.database import Database, database_path, open_database
from gradeck.study.editor import Editor
from gradeck.study.material import LiveNotes
from gradeck.study.mistakes import find_coursework
from gradeck.study.server import LOOPBACK, RETENTION_PERCENT, create_app
from gradeck.study.session import Session

USUAL_PORT = 8462
BROWSER_START_SECONDS = 30


def configure(parser: argparse.ArgumentParser) -> None:
    add_notes_options(parser)
    parser.add_argument(
        "--port", type=int, metavar="N", help=f"default: {USUAL_PORT} or, if it is taken, any"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--new-per-day", type=int, default=20, metavar="N", help="new cards a day (default: 20)"
    )
    parser.add_argument(
        "--retention",
        type=_retention,
        metavar="PERCENT",
        help="the share of cards to remember when they come back; it stays set (at first: 90)",
    )
    parser.add_argument(
        "--editor", metavar="COMMAND", help="opens a card's note, as in 'code -g {file}:{line}'"
    )
    parser.add_argument(
        "--phone", action="store_true", help="also serve your local network, and show a QR code"
    )
    parser.add_argument(
        "--address", metavar="IP", help="this computer's address, if --phone picks the wrong one"
    )


def _retention(text: str) -> float:
    """Takes 85, 85% or 0.85."""
    with suppress(ValueError, OverflowError):
        number = float(text.removesuffix("%").replace(",", "."))
        if (percent := round(100 * number if number < 1 else number)) in RETENTION_PERCENT:
            return percent / 100
    raise argparse.ArgumentTypeError("it takes a percentage from 70 to 99")


def run(args: argparse.Namespace) -> int:
    if args.new_per_day < 0:
        raise UserError("--new-per-day takes 0 or more.")
    if args.address and not args.phone:
        raise UserError("--address is for --phone, which lets your network reach the page.")
    editor = Editor(args.editor)
    with _listen(args.port) as listener, open_database() as database, ExitStack() as cleanup:
        listeners, port = [listener], listener.getsockname()[1]
        nearby = phone.addresses(args.address) if args.phone else []
        if nearby:
            listeners.append(cleanup.enter_context(_listen_nearby(nearby[0], port)))
        session = _session(args, database)
        if args.retention:
            session.queue.set_retention(args.retention)
        key = secrets.token_hex(16)
        app = create_app(session, key, editor, [LOOPBACK, *nearby[:1]])
        # With one thread, requests wait their turn. That is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(app, sockets=listeners, threads=1, max_request_body_size=2**16)
        address = f"http://{LOOPBACK}:{port}/{key}/"
        cards = terminal.count(len(session.material.decks), "card")
        terminal.say(f"Studying {cards} at ", (address, "cyan"), " (Ctrl+C stops)")
        terminal.say((f"Each answer is saved at once, in {database_path()}", "dim"))
        if nearby:
            phone.invite(f"http://{nearby[0]}:{port}/{key}/", nearby[1:])
        if not args.no_browser:
            with suppress(OSError):  # the printed address still works
                _open_browser(address, cleanup)
        server.run()
    return 0


def _session(args: argparse.Namespace, database: Database) -> Session:
    # What is read now lives long, and searching it for garbage would slow the start and requests.
    gc.disable()
    with terminal.progress("Reading your notes and reviews"):
        notes = LiveNotes(args)
        coursework = find_coursework(args.notes, args.course)
        session = Session(database, notes, coursework, args.new_per_day)
    gc.freeze()
    gc.enable()
    return session


def _open_browser(address: str, cleanup: ExitStack) -> None:
    if sys.platform not in ("darwin", "win32"):
        # Every account can read the browser's command line, so the key goes through a private
        # file. That is in the home folder, as Snap's browsers cannot read /tmp or hidden folders.
        page = cleanup.enter_context(
            NamedTemporaryFile("w", prefix="gradeck-", suffix=".html", dir=Path.home())  # noqa: SIM115
        )
        print(f'<meta http-equiv="refresh" content="0;url={address}">', file=page, flush=True)
        removal = threading.Timer(BROWSER_START_SECONDS, page.close)
        removal.start()
        cleanup.callback(removal.cancel)
        address = Path(page.name).as_uri()
    # Opening a browser may not return until it is closed.
    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


def _listen_nearby(address: str, port: int) -> socket.socket:
    try:
        return listen(address, port)
    except UserError as error:
        raise UserError(f"{error} If that is not this computer, change --address.") from None


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(UserError):
            return listen(LOOPBACK, USUAL_PORT)
    return listen(LOOPBACK, port or 0)
