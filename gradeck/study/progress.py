"""The figures of the progress page."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from fsrs import Rating, State

from gradeck.study.database import Review
from gradeck.study.journal import Journal
from gradeck.study.queue import Queue
from gradeck.study.schedule import DAY, Schedule, day_of, describe_due, recall, start_of

FORECAST_DAYS = 30
CALENDAR_WEEKS = 52
RETENTION_DAYS = 30
MATURE_DAYS = 21


@dataclass(frozen=True)
class Progress:
    today: date
    stages: dict[str, int]
    forecast: dict[date, int]
    """Cards due on each day. Today's include the overdue."""
    calendar: dict[date, int]
    """Answers on each day, from a Monday to today."""
    recalled: int
    tested: int
    """Answers to cards that were past their learning steps, in the last RETENTION_DAYS."""

    @property
    def streak(self) -> int:
        """Days in a row with an answer. Today does not break it before it is over."""
        *earlier, today = self.calendar.values()
        return bool(today) + [*reversed(earlier), 0].index(0)


@dataclass(frozen=True)
class Mastery:
    exercise: str
    stage: str
    share: float
    """From 0 to 1: how near the memory is to lasting MATURE_DAYS."""
    recall: float | None
    due: str | None
    mistakes: int


def card_progress(
    queue: Queue, cards: Collection[str], now: float, guids: Collection[str] = ()
) -> Progress:
    """All answers to the cards with these `guids` count too, even if they have been deleted."""
    today = day_of(now)
    stages = dict.fromkeys(("new", "learning", "young", "mature", "suspended"), 0)
    dues = []
    for card in cards:
        if card in queue.suspended:
            stages["suspended"] += 1
        elif last := queue.latest.get(card):
            stages[stage_of(last.schedule)] += 1
            dues.append(max(now, last.schedule.due))
        else:
            stages["new"] += 1
    first = today - timedelta(today.weekday(), weeks=CALENDAR_WEEKS - 1)
    answers = [
        row
        for row in queue.database.since(start_of(first))
        if row[0] in cards or row[0].rpartition(" ")[0] in guids
    ]
    recent = start_of(today - timedelta(RETENTION_DAYS - 1))
    tests = [
        rating
        for _, at, rating, before in answers
        if recent <= at <= now and before == State.Review
    ]
    return Progress(
        today,
        stages,
        forecast=_per_day(dues, today, FORECAST_DAYS),
        calendar=_per_day((at for _, at, _, _ in answers), first, (today - first).days + 1),
        recalled=len(tests) - tests.count(Rating.Again),
        tested=len(tests),
    )


def exercise_mastery(exercise: str, last: Review | None, journal: Journal, now: float) -> Mastery:
    mistakes = sum(made.times for made in journal.mistakes if made.exercise == exercise)
    if last is None:
        return Mastery(exercise, "not solved", 0, None, None, mistakes)
    share = min(1, last.schedule.stability / MATURE_DAYS)
    if last.rating == Rating.Again:
        stage = "missed"
    elif last.state_before is None:
        stage = "solved"
    else:
        stage = "mastered" if share == 1 else "practised"
    due = describe_due(last.schedule.due, now)
    # FSRS assumes that a miss is followed by the answer. A drill shows none, so it cannot predict.
    chance = None if stage == "missed" else recall(last.schedule, now)
    return Mastery(exercise, stage, share, chance, due, mistakes)


def stage_of(schedule: Schedule) -> str:
    if schedule.state != State.Review:
        return "learning"
    days = (schedule.due - schedule.reviewed_at) / DAY
    if abs(days - MATURE_DAYS) < 2:  # counting study days is slow, and matters only here
        days = schedule.days
    return "mature" if days >= MATURE_DAYS else "young"


def _per_day(moments: Iterable[float], first: date, number: int) -> dict[date, int]:
    """How many of the moments, none of them before `first`, fall on each of `number` days."""
    days = [first + timedelta(offset) for offset in range(number)]
    ordered = sorted(moments)
    ends = [0, *(bisect_left(ordered, start_of(day + timedelta(1))) for day in days)]
    return {day: end - start for day, (start, end) in zip(days, pairwise(ends), strict=True)}
