"""`gradeck import`: an Anki package to #card notes."""

import argparse
import shlex
from pathlib import Path

from cards.model import Progress
from gradeck import terminal
from gradeck.errors import UserError
from gradeck.terminal import count

_EXAMPLES = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("package", type=Path, metavar="DECK.apkg", help="a package from Anki")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="DIR",
        help="the folder for the notes; no file in it is overwritten",
    )


def run(args: argparse.Namespace) -> int:
    from cards.anki.importing.importer import import_package

    imported = import_package(args.package, args.output)
    for loss, number, names in imported.losses.summary():
        noun, what = loss.value
        examples = ", ".join(repr(name[:60]) for name in names[:_EXAMPLES])
        more = ", ..." if len(names) > _EXAMPLES else ""
        terminal.warn(f"{count(number, noun)} {what}: {examples}{more}")
    if not imported.notes:
        raise UserError(f"{args.package} holds no cards that can be imported.")
    content = f"{count(imported.notes, 'note')} in {count(imported.decks, 'deck')}"
    if imported.media:
        content += f", with {count(imported.media, 'media file')}"
    if imported.changed:
        terminal.say("Wrote ", (str(args.output), "bold"), f": {content}.")
    else:
        terminal.say((str(args.output), "bold"), f" already holds these {content}.")
    if imported.progress:
        _carry(imported.progress)
    terminal.say("Next: ", (f"gradeck study {shlex.quote(str(args.output))}", "cyan"))
    return 0


def _carry(progress: Progress) -> None:
    from gradeck.study.carrying import take_progress
    from gradeck.study.database import open_database

    with open_database() as database:
        take_progress(database, progress)
    reviews = count(sum(len(schedule.reviews) for schedule in progress.values()), "review")
    terminal.say(f"`study` has the progress of {count(len(progress), 'card')}, with {reviews}.")
