"""Mistakes and reviews, in the form that goes into an Anki package."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

from cards import model
from cards.text import deck_name
from gradeck import terminal
from gradeck.errors import UserError
from gradeck.study.carrying import progress_in, take_written
from gradeck.study.database import open_database
from gradeck.study.mistakes import find_coursework


def personal_deck(args: argparse.Namespace, cards: Sequence[model.Card]) -> list[model.Card]:
    coursework = find_coursework(args.notes, args.course)
    if coursework is None:
        raise UserError(
            "Mistakes are remembered in a workspace: run this in the folder that "
            "`gradeck init` made."
        )
    found = coursework.cards_for(coursework.read_journal(), cards)
    if not found:
        raise UserError("`gradeck check` has named no mistake in this workspace yet.")
    return [replace(card, deck=deck_name(args.deck or card.deck)) for card, _ in found]


def progress_of(cards: Sequence[model.Card]) -> model.Progress:
    with open_database() as database:
        take_written(database, cards)
        progress = progress_in(database, cards)
    if progress:
        terminal.say(
            f"Carrying the progress of {terminal.count(len(progress), 'card')}. "
            "In Anki, first turn on FSRS in the deck options, so that cards go on as they would "
            "here. Then import with “Import any learning progress”; it applies to new cards only."
        )
    else:
        terminal.warn("None of these cards has been reviewed with `gradeck study` yet.")
    return progress
