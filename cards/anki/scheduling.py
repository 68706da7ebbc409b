"""A card's schedule and reviews as rows of Anki's `cards` and `revlog` tables."""

import json
import time
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from cards.model import Schedule

NEW = (0, 0, 0, 0, 0, 0, 0, "")
"""The columns after `due` of a card that has never been answered."""

_DAY_STARTS_AT = 4
_EASE = 2500
_SUSPENDED = -1
_TYPE_AND_QUEUE = {"new": (0, 0), "learning": (1, 1), "review": (2, 2), "relearning": (3, 1)}
_REVIEW_KIND = {"new": 0, "learning": 0, "review": 1, "relearning": 2}


class Calendar:
    """Anki counts due days from the day on which a collection was made: here, today."""

    def __init__(self) -> None:
        now = datetime.fromtimestamp(time.time()).astimezone()
        self._today = _day(now)
        self._logged: set[int] = set()
        self.start = int(
            (now - timedelta(hours=_DAY_STARTS_AT))
            .replace(hour=_DAY_STARTS_AT, minute=0, second=0)
            .timestamp()
        )
        minutes_west = -int((now.utcoffset() or timedelta()).total_seconds() // 60)
        self.settings = {"schedVer": 2, "rollover": _DAY_STARTS_AT, "creationOffset": minutes_west}

    def columns(self, schedule: Schedule, position: int) -> tuple[int | str, ...]:
        """due, type, queue, ivl, factor, reps, lapses, left and data."""
        kind, queue = _TYPE_AND_QUEUE[schedule.state]
        queue = _SUSPENDED if schedule.suspended else queue
        if schedule.state == "new":
            return position, kind, queue, *NEW[2:]
        reviews = schedule.reviews
        last = reviews[-1].at if reviews else schedule.due
        is_review = schedule.state == "review"
        due = (
            (_day(schedule.due) - self._today).days if is_review else int(schedule.due.timestamp())
        )
        days = 0 if schedule.state == "learning" else max(1, (_day(schedule.due) - _day(last)).days)
        lapses = sum(review.rating == 1 and review.state == "review" for review in reviews)
        # Anki's keys: position among new cards, last review time, stability and difficulty.
        data: dict[str, float] = {"pos": position, "lrt": int(last.timestamp())}
        if schedule.stability and schedule.difficulty:
            data |= {"s": round(schedule.stability, 4), "d": round(schedule.difficulty, 3)}
        if schedule.decay:  # without it, Anki takes the curve of an older FSRS
            data["decay"] = schedule.decay
        counts = len(reviews), lapses, schedule.steps_left
        return due, kind, queue, days, _EASE, *counts, json.dumps(data)

    def log(self, card_id: int, schedule: Schedule) -> Iterator[tuple[int, ...]]:
        """Rows of `revlog`. An interval is in days or, if negative, in seconds."""
        previous = 0
        for review in schedule.reviews:
            at = int(review.at.timestamp() * 1000)
            while at in self._logged:  # the time is the row's key
                at += 1
            self._logged.add(at)
            seconds = round((review.next_due - review.at).total_seconds())
            days = (_day(review.next_due) - _day(review.at)).days
            interval = days if days and seconds > 3600 else -seconds
            kind = _REVIEW_KIND[review.state]
            yield at, card_id, review.rating, interval, previous, _EASE, review.milliseconds, kind
            previous = interval


def _day(moment: datetime) -> date:
    return (moment.astimezone() - timedelta(hours=_DAY_STARTS_AT)).date()
