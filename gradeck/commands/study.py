"""`gradeck study`: review in the browser."""

import argparse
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
from gradeck.study.database import database_path, open_database
from gradeck.study.material import LiveNotes
from gradeck.study.mistakes import find_coursework
from gradeck.study.server import create_app
from gradeck.study.session import Session

LOOPBACK = "127.0.0.1"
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


def run(args: argparse.Namespace) -> int:
    if args.new_per_day < 0:
        raise UserError("--new-per-day takes 0 or more.")
    with _listen(args.port) as listener, open_database() as database, ExitStack() as cleanup:
        notes = LiveNotes(args.notes, args.tag, args.course)
        coursework = find_coursework(args.notes, args.course)
        session = Session(database, notes, coursework, args.new_per_day)
        key = secrets.token_hex(16)
        # With one thread, requests wait their turn. That is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(create_app(session, key), sockets=[listener], threads=1)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{key}/"
        cards = terminal.count(len(session.material.decks), "card")
        terminal.say(f"Studying {cards} at ", (address, "cyan"), " (Ctrl+C stops)")
        terminal.say((f"Each answer is saved at once, in {database_path()}", "dim"))
        if not args.no_browser:
            with suppress(OSError):  # the printed address still works
                _open_browser(address, cleanup)
        server.run()
    return 0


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


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(UserError):
            return listen(LOOPBACK, USUAL_PORT)
    return listen(LOOPBACK, port or 0)
