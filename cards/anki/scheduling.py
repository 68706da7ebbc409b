"""A card's schedule and reviews as rows of Anki's `cards` and `revlog` tables, and back."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from cards.model import Review, Schedule, State

SUSPENDED = -1
"""The queue of a suspended card."""

_DAY_STARTS_AT = 4
_EASE = 2500
_TYPE_AND_QUEUE = {"new": (0, 0), "learning": (1, 1), "review": (2, 2), "relearning": (3, 1)}
_STATES: dict[int, State] = {0: "new", 1: "learning", 2: "review", 3: "relearning"}
_REVIEW_KIND = {"new": 0, "learning": 0, "review": 1, "relearning": 2}
_STATES_BEFORE: dict[int, State] = {0: "learning", 1: "review", 2: "relearning", 3: "review"}
_FILTERED = 3
_LAST_DAY_NUMBER = 10**9
"""A `due` above this is a time in seconds."""
_LONGEST_INTERVAL = 36500


class CardRow(NamedTuple):
    """The columns of `cards` that hold a schedule, under Anki's names."""

    due: int
    type: int
    queue: int
    ivl: int
    factor: int
    reps: int
    lapses: int
    left: int
    data: str


class LogRow(NamedTuple):
    """A row of `revlog`, under Anki's names. An interval is in days or, if negative, in seconds."""

    id: int
    cid: int
    usn: int
    ease: int
    ivl: int
    lastIvl: int
    factor: int
    time: int
    type: int


class Calendar:
    """Anki counts due days from the day on which a collection was made: here, today."""

    def __init__(self, schedules: Iterable[Schedule] = ()) -> None:
        now = datetime.fromtimestamp(time.time()).astimezone()
        self.today = day_of(now)
        # A review's time is its key. Anki drops a copy that has the key of its original.
        self._next_key = {key: key + 1 for s in schedules for key in map(_key, s.reviews)}
        self.start = int(
            (now - timedelta(hours=_DAY_STARTS_AT))
            .replace(hour=_DAY_STARTS_AT, minute=0, second=0)
            .timestamp()
        )
        minutes_west = -int((now.utcoffset() or timedelta()).total_seconds() // 60)
        self.settings = {"schedVer": 2, "rollover": _DAY_STARTS_AT, "creationOffset": minutes_west}

    def columns(self, schedule: Schedule, position: int) -> CardRow:
        kind, queue = _TYPE_AND_QUEUE[schedule.state]
        queue = SUSPENDED if schedule.suspended else queue
        if schedule.state == "new":
            return CardRow(
                position, kind, queue, ivl=0, factor=0, reps=0, lapses=0, left=0, data=""
            )
        reviews, due_day = schedule.reviews, day_of(schedule.due)
        last = reviews[-1].at if reviews else schedule.due - timedelta(schedule.interval or 0)
        is_review = schedule.state == "review"
        due = (due_day - self.today).days if is_review else int(schedule.due.timestamp())
        days = schedule.interval or max(1, (due_day - day_of(last)).days)
        lapses = sum(review.rating == 1 and review.state == "review" for review in reviews)
        # Anki's keys: position among new cards, last review time, stability and difficulty.
        data: dict[str, float] = {"pos": position, "lrt": int(last.timestamp())}
        if schedule.stability and schedule.difficulty:
            data |= {"s": round(schedule.stability, 4), "d": round(schedule.difficulty, 3)}
        if schedule.decay:  # without it, Anki takes the curve of an older FSRS
            data["decay"] = schedule.decay
        days = 0 if schedule.state == "learning" else days
        counts = len(reviews), lapses, schedule.steps_left
        return CardRow(due, kind, queue, days, _factor(schedule), *counts, json.dumps(data))

    def log(self, card_id: int, schedule: Schedule) -> Iterator[LogRow]:
        previous, factor = 0, _factor(schedule)
        for review in schedule.reviews:
            seconds = round((review.next_due - review.at).total_seconds())
            days = (day_of(review.next_due) - day_of(review.at)).days
            interval = days if days and seconds > 3600 else -seconds
            key, rest = (
                self.free_key(_key(review)),
                (review.milliseconds, _REVIEW_KIND[review.state]),
            )
            yield LogRow(key, card_id, -1, review.rating, interval, previous, factor, *rest)
            previous = interval

    def free_key(self, key: int) -> int:
        """Takes the first key from this one on that no other review has."""
        passed = []
        while key in self._next_key:
            passed.append(key)
            key = self._next_key[key]
        self._next_key |= dict.fromkeys([*passed, key], key + 1)
        return key


def read_schedule(card: CardRow, log: Sequence[LogRow], first_day: date | None) -> Schedule:
    """Without the day from which Anki counts, a card is due an interval after its last review."""
    reviews = _reviews(log)
    state, last = _STATES[card.type], reviews[-1].at if reviews else datetime.now(UTC)
    interval = max(0, min(card.ivl, _LONGEST_INTERVAL))
    if state == "new":  # one that was reset keeps its reviews, and is learnt again
        state, due = "learning" if reviews else "new", last
    elif card.due > _LAST_DAY_NUMBER:
        due = datetime.fromtimestamp(card.due, UTC)
    elif first_day:
        due = middle_of(first_day + timedelta(card.due))
    else:
        due = reviews[-1].next_due if reviews else last
    if not 1971 < due.year < 2200:
        raise ValueError(f"a card is due in {due.year}")
    memory = json.loads(card.data) if card.data.startswith("{") else {}
    has_memory = 0 < memory.get("s", 0) <= _LONGEST_INTERVAL and 1 <= memory.get("d", 0) <= 10
    return Schedule(
        state,
        due,
        reviews,
        memory["s"] if has_memory else None,
        memory["d"] if has_memory else None,
        suspended=card.queue == SUSPENDED,
        steps_left=int(card.left) % 1000,
        interval=int(interval) or None,
        ease=card.factor / 1000 if 1300 <= card.factor <= 10_000 else None,
    )


def day_of(moment: datetime) -> date:
    return (moment.astimezone() - timedelta(hours=_DAY_STARTS_AT)).date()


def middle_of(day: date) -> datetime:
    """Due then, a card keeps its day in another time zone."""
    return datetime(day.year, day.month, day.day, _DAY_STARTS_AT + 12).astimezone(UTC)


def _reviews(log: Sequence[LogRow]) -> tuple[Review, ...]:
    """The answers that counted. The log also has previews, and dates that were set by hand."""
    reviews: list[Review] = []
    for row in sorted(log):
        is_preview = row.type == _FILTERED and not row.factor
        if row.ease in (1, 2, 3, 4) and row.type in _STATES_BEFORE and not is_preview:
            at = datetime.fromtimestamp(row.id / 1000, UTC)
            days = timedelta(min(row.ivl, _LONGEST_INTERVAL))
            due = middle_of(day_of(at) + days) if row.ivl > 0 else at - timedelta(seconds=row.ivl)
            if not all(1970 <= moment.year < 2300 for moment in (at, due)):
                raise ValueError(f"a review is dated {at.year}, and due in {due.year}")
            state = _STATES_BEFORE[row.type] if reviews or row.type else "new"
            reviews.append(Review(at, int(row.ease), state, due, max(0, int(row.time))))
    return tuple(reviews)


def _key(review: Review) -> int:
    return round(review.at.timestamp() * 1000)


def _factor(schedule: Schedule) -> int:
    return round(schedule.ease * 1000) if schedule.ease else _EASE
