"""When a card comes back after each rating: FSRS, counted in study days.

A study day begins at 4 a.m. on the local clock, so a late night belongs to its evening.
"""

import math
import random
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from fsrs import Card, Rating, Scheduler, State

DAY_TURNS_AT = 4
# The library's own fuzz is random, so a button would promise one interval and give another.
CARDS = Scheduler(enable_fuzzing=False)
EXERCISES = Scheduler(enable_fuzzing=False, learning_steps=(), relearning_steps=())
FUZZ = 0.08
DAY = 86400
EARLIEST_REVIEW = datetime(2005, 1, 1, tzinfo=UTC).timestamp()


def card_scheduler(retention: float) -> Scheduler:
    return Scheduler(desired_retention=retention, enable_fuzzing=False)


def day_of(moment: float) -> date:
    return (datetime.fromtimestamp(moment) - timedelta(hours=DAY_TURNS_AT)).date()


def start_of(day: date) -> float:
    return datetime.combine(day, time(DAY_TURNS_AT)).timestamp()


def day_start(moment: float, days_later: int = 0) -> float:
    return start_of(day_of(moment) + timedelta(days_later))


def days_between(earlier: float, later: float) -> int:
    return (day_of(later) - day_of(earlier)).days


def describe_days(days: int) -> str:
    """As on a button: `3d`, `1.5mo`, `2y`."""
    if days < 30:
        return f"{days}d"
    number, unit = (days / 30.4, "mo") if days < 365 else (days / 365, "y")
    return f"{round(number, 1):g}{unit}"


def describe_due(due: float, now: float) -> str:
    """As in a sentence: `today`, `tomorrow`, `in 12 days`."""
    days = max(0, days_between(now, due))
    return {0: "today", 1: "tomorrow"}.get(days, f"in {days:,} days")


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
    def steps_left(self) -> int:
        """How many Good answers a card still needs to leave its learning steps."""
        steps = CARDS.learning_steps if self.state == State.Learning else CARDS.relearning_steps
        return 0 if self.step is None else len(steps) - self.step

    @property
    def interval(self) -> str:
        if self.state == State.Review:
            return describe_days(self.days)
        return f"{math.ceil(round(self.due - self.reviewed_at) / 60)}m"


def is_future(moment: float, now: float) -> bool:
    """Whether a clock must be wrong, or have been. Computers may differ by up to a day."""
    return moment > now + DAY


def is_misdated(moment: float, now: float) -> bool:
    """In the future, or given by a clock that had been reset, as to 1970 or 2001."""
    return is_future(moment, now) or moment < EARLIEST_REVIEW <= now


def current_schedule(history: Sequence[Schedule], now: float) -> Schedule:
    """The last of a card's schedules, unless a wrong clock has dated it.

    Nobody can tell whether the clock was fast then or is slow now. So the log is left as it is,
    and a doubt only ever brings the card back sooner.
    """
    today = day_start(now)
    believed = [schedule for schedule in history if not is_misdated(schedule.reviewed_at, now)]
    if not believed:
        return history[-1]._replace(reviewed_at=today, due=today)
    last = believed[-1]
    due = last.due if last is history[-1] else min(last.due, today)
    # A slow clock dates an answer before the ones that it followed.
    reviewed_at = max(schedule.reviewed_at for schedule in believed)
    return last._replace(reviewed_at=reviewed_at, due=max(due, reviewed_at))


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
            # Due in the middle of its day, a card keeps that day in another time zone.
            due = day_start(now, min(days, scheduler.maximum_interval)) + DAY / 2
        found[rating] = Schedule(now, card.state, card.step, card.stability, card.difficulty, due)
    return found


def memory_after(last: Schedule | None, rating: Rating, now: float) -> tuple[float, float]:
    """The stability and difficulty that an answer leaves."""
    moment = datetime.fromtimestamp(now, UTC)
    card, _ = CARDS.review_card(_as_card(last, moment), rating, moment)
    assert card.stability is not None and card.difficulty is not None
    return card.stability, card.difficulty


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
