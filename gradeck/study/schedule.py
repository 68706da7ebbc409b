"""When something comes back after each rating: FSRS, counted in study days."""

import math
import random
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from fsrs import Card, Rating, Scheduler, State

from gradeck.study.days import day_start, days_between, describe_days

# The library's own fuzz is random, so a button would promise one interval and give another.
CARDS = Scheduler(enable_fuzzing=False)
EXERCISES = Scheduler(enable_fuzzing=False, learning_steps=(), relearning_steps=())
FUZZ = 0.08
# Due in the middle of its day, a card keeps that day when the user changes time zone.
HALF_A_DAY = 12 * 3600


class Schedule(NamedTuple):
    """The state of a memory after a review. Times are Unix seconds."""

    reviewed_at: float
    state: State
    step: int | None
    stability: float
    difficulty: float
    due: float

    @property
    def days(self) -> int:
        return days_between(self.reviewed_at, self.due)

    @property
    def interval(self) -> str:
        if self.state == State.Review:
            return describe_days(self.days)
        return f"{math.ceil(round(self.due - self.reviewed_at) / 60)}m"


def outcomes(
    scheduler: Scheduler, key: str, last: Schedule | None, now: float
) -> dict[Rating, Schedule]:
    """What each rating would lead to. All day long, the same card gives the same intervals."""
    moment = datetime.fromtimestamp(now, UTC)
    stretch = random.Random(f"{key} {last and last.reviewed_at}").uniform(1 - FUZZ, 1 + FUZZ)
    found, days = {}, 0
    for rating in Rating:
        card, _ = scheduler.review_card(_as_card(last, moment), rating, moment)
        assert card.stability is not None and card.difficulty is not None
        due = card.due.timestamp()
        if card.state == State.Review:
            # A better rating always waits longer.
            days = max(days + 1, round((card.due - moment).days * stretch))
            due = day_start(now, min(days, scheduler.maximum_interval)) + HALF_A_DAY
        found[rating] = Schedule(now, card.state, card.step, card.stability, card.difficulty, due)
    return found


def recall(last: Schedule, now: float) -> float:
    """The predicted chance of remembering it today."""
    moment = datetime.fromtimestamp(now, UTC)
    return CARDS.get_card_retrievability(_as_card(last, moment), moment)


def _as_card(last: Schedule | None, moment: datetime) -> Card:
    if last is None:
        return Card(card_id=0)
    # The library counts periods of 24 hours, for which last night would still be today.
    elapsed = timedelta(max(0, days_between(last.reviewed_at, moment.timestamp())))
    return Card(0, last.state, last.step, last.stability, last.difficulty, moment, moment - elapsed)
