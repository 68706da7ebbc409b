"""The options that studying adds to `gradeck deck`."""

import argparse
from collections.abc import Sequence

from cards.anki.origins import borrowed_guids
from cards.model import Card, Progress
from gradeck import terminal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mistakes",
        action="store_true",
        help="only your mistakes in this workspace, and the lesson cards that teach them",
    )
    parser.add_argument(
        "--with-progress",
        action="store_true",
        help="carry the schedules and reviews of `gradeck study` into Anki",
    )


def apply(
    args: argparse.Namespace, cards: Sequence[Card]
) -> tuple[Sequence[Card], Progress | None]:
    if borrowed := borrowed_guids(cards):
        terminal.warn(
            f"{terminal.count(len(borrowed), 'card')} came from Anki. A collection that has the "
            "originals keeps them and skips these, if “Merge note types” is off: see that it is. "
            "To bring your edits to that collection, use `gradeck sync`."
        )
    if not (args.mistakes or args.with_progress):
        return cards, None
    from gradeck.study import export  # importing it would add 25 ms to every plain build

    if args.mistakes:
        cards = export.personal_deck(args, cards)
    return cards, export.progress_of(cards) if args.with_progress else None
