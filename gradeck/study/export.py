"""Mistakes and reviews, in the form that goes into an Anki package."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from fsrs import State

from cards import model
from cards.anki.notetypes import ordinals
from cards.build import deck_name, no_garbage_collection
from gradeck import terminal
from gradeck.errors import UserError
from gradeck.study.database import Review, open_database
from gradeck.study.material import card_key
from gradeck.study.mistakes import find_coursework

_STATES: dict[State | None, model.State] = {
    None: "new",
    State.Learning: "learning",
    State.Review: "review",
    State.Relearning: "relearning",
}


def personal_deck(args: argparse.Namespace, notes: Sequence[model.Note]) -> list[model.Note]:
    coursework = find_coursework(args.notes, args.course)
    if coursework is None:
        raise UserError(
            "Mistakes are remembered in a workspace: run this in the folder that "
            "`gradeck init` made."
        )
    found = coursework.notes_for(coursework.read_journal(), notes)
    if not found:
        raise UserError("`gradeck check` has named no mistake in this workspace yet.")
    return [replace(note, deck=deck_name(args.deck or note.deck)) for note, _ in found]


@no_garbage_collection()
def progress_of(notes: Sequence[model.Note]) -> model.Progress:
    progress = {}
    with open_database() as database:
        histories, suspended = database.histories(), database.suspended()
    for note in notes:
        for ordinal in ordinals(note):
            key = card_key(note.guid, ordinal)
            if key in histories or key in suspended:
                progress[note.guid, ordinal] = _schedule(histories.get(key, []), key in suspended)
    if progress:
        terminal.say(
            f"Carrying the progress of {terminal.count(len(progress), 'card')}. "
            "In Anki, turn on “Import any learning progress”; it applies to cards new to Anki."
        )
    else:
        terminal.warn("None of these cards has been reviewed with `gradeck study` yet.")
    return progress


def _schedule(history: list[Review], suspended: bool) -> model.Schedule:
    if not history:
        return model.Schedule("new", datetime.now(UTC), suspended=suspended)
    reviews = tuple(
        model.Review(
            at=datetime.fromtimestamp(review.schedule.reviewed_at, UTC),
            rating=int(review.rating),
            state=_STATES[review.state_before],
            next_due=datetime.fromtimestamp(review.schedule.due, UTC),
            milliseconds=round(review.seconds * 1000),
        )
        for review in history
    )
    last = history[-1].schedule
    due = reviews[-1].next_due
    return model.Schedule(
        _STATES[last.state], due, reviews, last.stability, last.difficulty, suspended
    )
