"""Mistakes and reviews, in the form that goes into an Anki package."""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from fsrs import State

from cards import model
from cards.anki.notetypes import ordinals
from cards.text import deck_name
from gradeck import terminal
from gradeck.errors import UserError
from gradeck.study.database import Review, open_database
from gradeck.study.material import card_key
from gradeck.study.mistakes import find_coursework
from gradeck.study.schedule import CARDS, current_schedule, is_misdated

_STATES: dict[State | None, model.State] = {
    None: "new",
    State.Learning: "learning",
    State.Review: "review",
    State.Relearning: "relearning",
}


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
    progress, now = {}, time.time()
    with open_database() as database:
        histories, suspended = database.histories(), database.suspended()
    for card in cards:
        for ordinal in ordinals(card):
            key = card_key(card.guid, ordinal)
            if key in histories or key in suspended:
                progress[card.guid, ordinal] = _schedule(
                    histories.get(key, []), key in suspended, now
                )
    if progress:
        terminal.say(
            f"Carrying the progress of {terminal.count(len(progress), 'card')}. "
            "In Anki, first turn on FSRS in the deck options, so that cards go on as they would "
            "here. Then import with “Import any learning progress”; it applies to new cards only."
        )
    else:
        terminal.warn("None of these cards has been reviewed with `gradeck study` yet.")
    return progress


def _schedule(history: list[Review], suspended: bool, now: float) -> model.Schedule:
    if not history:
        return model.Schedule("new", _moment(now), suspended=suspended)
    last = current_schedule([review.schedule for review in history], now)
    reviews, at = [], 0.0
    for review in history:
        # Anki sorts reviews by date, so one that a wrong clock dated follows the one before it.
        dated = review.schedule.reviewed_at
        at = (at or last.reviewed_at) if is_misdated(dated, now) else max(at, dated)
        reviews.append(
            model.Review(
                at=_moment(at),
                rating=int(review.rating or 0),
                state=_STATES[review.state_before],
                next_due=_moment(at + review.schedule.due - dated),
                milliseconds=round(review.seconds * 1000),
            )
        )
    return model.Schedule(
        _STATES[last.state],
        _moment(last.due),
        tuple(reviews),
        last.stability,
        last.difficulty,
        suspended,
        steps_left=last.steps_left,
        decay=CARDS.parameters[-1],
    )


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
