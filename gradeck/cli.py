"""The command line. Start-up is most of a small run, so only the chosen command is imported."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cards.errors import CardsError
from gradeck import __version__, terminal
from gradeck.errors import UserError
from grader.errors import GraderError

COMMANDS = {
    "demo": ("demo", "Build the course deck and grade a small sample class"),
    "deck": ("deck", "Turn #card notes into one Anki package"),
    "sync": ("sync", "Bring a running Anki in line with the notes"),
    "preview": ("preview", "Show the cards of your notes on one HTML page"),
    "relink": ("relink", "Say that a card is, or is not, an earlier one"),
    "import": ("import_deck", "Turn an Anki package into #card notes"),
    "study": ("study", "Review cards in the browser"),
    "init": ("init", "Make a student's workspace"),
    "check": ("check", "Check your own work, and show what to fix first"),
    "drill": ("drill", "Write a solved exercise again when it is due"),
    "plot": ("plot", "Draw your own network as it learns"),
    "submit": ("submit", "Pack your work for upload, or send it to a class server"),
    "grade": ("grade", "Grade a class from a folder or zip"),
    "serve": ("serve", "Run the class server"),
    "course": ("course", "Write, test and publish a course"),
}


def program() -> int:
    """`main`, in a process of its own, which is tuned for a short life."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads spin, and our arrays are tiny
    gc.set_threshold(50_000)
    status = main()
    gc.freeze()  # spares the last collection
    return status


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        args = _parser(words[0] if words else None).parse_args(words or ["--help"])
        status: int = args.run(args)
        return status
    except (UserError, CardsError, GraderError) as error:
        terminal.error(str(error))
    except BrokenPipeError:
        pass  # the reader, such as `head`, has seen enough
    except OSError as error:
        terminal.error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return 130
    return 2


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gradeck", description="Notes become cards, and exercises get graded."
    )
    parser.add_argument("--version", action="version", version=f"gradeck {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module, summary) in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=f"{summary}.")
        if name == chosen:
            command = import_module(f"gradeck.commands.{module}")
            command.configure(subparser)
            subparser.set_defaults(run=command.run)
    return parser
