"""Schedules and reviews on their way into the study database, and out of it.

Taking in the same reviews again changes nothing, and no answer is ever dropped.
"""

import heapq
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from fsrs import Rating, State

from cards import model
from cards.anki.notetypes import ordinals
from cards.anki.scheduling import middle_of
from gradeck.study.database import Carried, Database, Review
from gradeck.study.material import card_key
from gradeck.study.schedule import (
    CARDS,
    DAY,
    Schedule,
    current_schedule,
    days_between,
    is_misdated,
    memory_after,
)

_STATES: dict[State | None, model.State] = {
    None: "new",
    State.Learning: "learning",
    State.Review: "review",
    State.Relearning: "relearning",
}
_STATES_BY_NAME = {name: state for state, name in _STATES.items()}
_SAME_MOMENT = timedelta(seconds=5)
"""Anki keys reviews by their millisecond, so a copy is dated a little after its original."""


def lacking(reviews: Sequence[model.Review], others: Sequence[model.Review]) -> list[model.Review]:
    """The reviews that `others` has no copy of. Both are in the order of time."""
    found, left = [], list(others)
    for review in reviews:
        for at, other in enumerate(left):
            is_alike = (other.rating, other.milliseconds) == (review.rating, review.milliseconds)
            if is_alike and abs(other.at - review.at) < _SAME_MOMENT:
                del left[at]
                break
        else:
            found.append(review)
    return found


def is_ahead(schedule: model.Schedule, other: model.Schedule) -> bool:
    """Whether `schedule` knows a later answer than `other` does, or is the only schedule."""
    if not schedule.reviews:
        return other.state == "new" != schedule.state
    last = schedule.reviews[-1]
    is_newer = not other.reviews or last.at > other.reviews[-1].at
    return is_newer and last in lacking(schedule.reviews, other.reviews)


def schedule_of(database: Database, key: str, suspended: bool = False) -> model.Schedule:
    history, now = database.history(key), time.time()
    if not history:
        return model.Schedule("new", _moment(now), suspended=suspended)
    last = current_schedule([review.schedule for review in history], now)
    reviews, at = [], 0.0
    for review in history:
        if review.rating:
            # Anki sorts reviews by date, so one that a wrong clock dated follows the one before.
            dated = review.schedule.reviewed_at
            at = (at or last.reviewed_at) if is_misdated(dated, now) else max(at, dated)
            due, state = _moment(at + review.schedule.due - dated), _STATES[review.state_before]
            milliseconds = round(review.seconds * 1000)
            reviews.append(model.Review(_moment(at), int(review.rating), state, due, milliseconds))
    carried = database.carried(key)
    return model.Schedule(
        _STATES[last.state],
        _moment(last.due),
        tuple(reviews),
        last.stability,
        last.difficulty,
        suspended,
        steps_left=last.steps_left,
        decay=CARDS.parameters[-1],
        interval=carried.interval if carried and carried.due == history[-1].schedule.due else None,
        ease=carried.ease if carried else None,
    )


def progress_in(database: Database, cards: Sequence[model.Card]) -> model.Progress:
    suspended = database.suspended()
    known = suspended.union(database.versions())
    return {
        (card.guid, ordinal): schedule_of(database, key, key in suspended)
        for card in cards
        for ordinal in ordinals(card)
        if (key := card_key(card.guid, ordinal)) in known
    }


def take_in(database: Database, key: str, theirs: model.Schedule) -> int:
    """Merges a card's reviews from elsewhere, and counts the new ones. Call it in a transaction.

    Their schedule holds from then on, unless the card has since been answered here.
    """
    if theirs.state == "new":
        return 0
    old, ours = database.history(key), schedule_of(database, key)
    fresh = lacking(theirs.reviews, ours.reviews)
    if ours.reviews or theirs.reviews:
        history = _merged(key, old, fresh)
    else:
        history = [Review(0, key, None, 0, State.Review, _unanswered(theirs))]
    if not is_ahead(ours, theirs):
        last = _standing(history[-1].schedule, theirs)
        knows_all = fresh and not lacking(ours.reviews, theirs.reviews)
        if knows_all and theirs.stability and theirs.difficulty:
            last = last._replace(stability=theirs.stability, difficulty=theirs.difficulty)
        history[-1] = history[-1]._replace(schedule=last)
        database.set_carried(key, Carried(last.due, theirs.interval, theirs.ease))
    same = 0
    while same < min(len(old), len(history)) and old[same][1:] == history[same][1:]:
        same += 1
    database.replace(old[same:], history[same:])
    return len(fresh)


def take_progress(database: Database, progress: model.Progress) -> None:
    with database.transaction():
        for (guid, ordinal), schedule in progress.items():
            key = card_key(guid, ordinal)
            # An old export must not suspend again what has been taken up since.
            if schedule.suspended and not is_ahead(schedule_of(database, key), schedule):
                database.set_suspended(key, True)
            take_in(database, key, schedule)


def take_written(database: Database, cards: Sequence[model.Card]) -> bool:
    """Takes the schedules in the notes, for cards with no answer here. True if any was new."""
    written = {card_key(c.guid, s.ordinal): s for c in cards for s in c.schedules}
    if not written:
        return False
    with database.transaction():
        latest, taken = database.all_latest(time.time()), False
        for key, stated in written.items():
            theirs, last = _as_schedule(stated), latest.get(key)
            # The other tool may still be in use, but so may Anki: the later schedule wins.
            if not last or (not last.rating and last.schedule.due < theirs.due.timestamp()):
                take_in(database, key, theirs)
                taken = True
    return taken


def _as_schedule(written: model.WrittenSchedule) -> model.Schedule:
    due = written.due if written.due.tzinfo else middle_of(written.due.date())
    return model.Schedule(
        written.state,
        due,
        stability=written.stability,
        difficulty=written.difficulty,
        steps_left=1,
        interval=max(1, round(written.interval)),
        ease=written.ease,
    )


def _merged(key: str, old: list[Review], fresh: Sequence[model.Review]) -> list[Review]:
    """Both in the order of time, with the memory worked out again from the first fresh one on."""
    if not fresh:
        return list(old)
    kept = [r for r in old if r.rating or r.schedule.reviewed_at < fresh[0].at.timestamp()]
    history: list[Review] = []
    is_changed = False
    added = [_as_review(key, review) for review in fresh]
    for review in heapq.merge(kept, added, key=lambda review: review.schedule.reviewed_at):
        is_changed = is_changed or not review.id
        if is_changed and review.rating:
            before, after = history[-1].schedule if history else None, review.schedule
            stability, difficulty = memory_after(before, review.rating, after.reviewed_at)
            if not before and review.state_before:  # the log's beginning is missing
                stability = max(stability, after.days)
            review = review._replace(
                state_before=review.state_before or (before and before.state) or None,
                schedule=after._replace(stability=stability, difficulty=difficulty),
            )
        history.append(review)
    return history


def _as_review(key: str, review: model.Review) -> Review:
    """Without its memory, which follows from the reviews before it."""
    at, due = review.at.timestamp(), review.next_due.timestamp()
    before = _STATES_BY_NAME[review.state]
    if due - at > DAY / 2 and days_between(at, due):
        after = Schedule(at, State.Review, None, 0, 0, due)
    else:
        state = State.Learning if before in (None, State.Learning) else State.Relearning
        after = Schedule(at, state, 0, 0, 0, due)
    return Review(0, key, Rating(review.rating), review.milliseconds / 1000, before, after)


def _unanswered(theirs: model.Schedule) -> Schedule:
    """The memory of a card that has a schedule and no log.

    An interval is about a memory's stability. SM-2's ease is 2.5 on average, and 1.3 at worst.
    """
    due, days = theirs.due.timestamp(), theirs.interval or 1
    difficulty = theirs.difficulty or 5 + (2.5 - (theirs.ease or 2.5)) * 5 / 1.2
    last = due - days * DAY if theirs.state == "review" else due
    if last > time.time():
        last = middle_of(datetime.now().date()).timestamp() - 2 * DAY
    memory = max(0.1, theirs.stability or days), min(10, max(1, difficulty))
    return Schedule(last, State.Review, None, *memory, due)


def _standing(memory: Schedule, theirs: model.Schedule) -> Schedule:
    """`memory`, with their state and due date."""
    state = _STATES_BY_NAME[theirs.state] or State.Learning
    steps = CARDS.learning_steps if state == State.Learning else CARDS.relearning_steps
    step = None if state == State.Review else max(0, len(steps) - (theirs.steps_left or len(steps)))
    return memory._replace(state=state, step=step, due=theirs.due.timestamp())


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
