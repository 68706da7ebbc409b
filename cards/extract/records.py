"""What other tools record beside a card: Anki's note id, and when the card is due."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from cards.model import Gap, State, WrittenSchedule

# Each alternative starts with a plain character, which lets the search skip ahead.
ID_COMMENT = re.compile(r"(?:<!--ID: |I(?<![^\n]I)D: (?=\d{13}\b))(\d{1,18})[ \t]*(?:-->)?")
ANCHOR = re.compile(r"\^(?<![^\s]\^)(\d{13})[ \t]*$", re.M)
SCHEDULE_COMMENT = re.compile(r"<!--SR:([^<>\n]*)-->")
_FOREIGN_BLOCK_ID = re.compile(r"\d{13}|[0-9a-f]{8}-[0-9a-f-]{27}")
_LOGSEQ_PROPERTY = re.compile(r"^[ \t]*card-([a-z-]+):: *(\S+)", re.M)
_STATES: dict[str, State] = {"1": "learning", "2": "review", "3": "relearning"}
_FIRST_YEAR = 2001
"""Spaced Repetition dates a card that has had no review 2000-01-01."""
_LONGEST_INTERVAL = 36_525


class Record(NamedTuple):
    foreign_id: str = ""
    schedules: tuple[WrittenSchedule, ...] = ()
    """Each ordinal counts the other tool's cards."""
    is_shared: bool = False
    """Logseq asks all gaps at once, so they have one schedule."""

    def by_gap(self, gaps: Sequence[Gap], is_reversed: bool) -> tuple[WrittenSchedule, ...]:
        """The schedules, each with its direction or the place of its gap as its ordinal."""
        if not self.schedules:
            return ()
        if not gaps:
            return tuple(s for s in self.schedules if s.ordinal <= is_reversed)
        return tuple(
            schedule._replace(ordinal=place)
            for place, gap in enumerate(gaps)
            for schedule in self.schedules
            if self.is_shared or schedule.ordinal == (gap.number - 1 if gap.number else place)
        )


NO_RECORD = Record()


def has_record(text: str) -> bool:
    return bool(SCHEDULE_COMMENT.search(text) or ID_COMMENT.search(text) or ANCHOR.search(text))


def without_records(text: str) -> str:
    for pattern in (SCHEDULE_COMMENT, ID_COMMENT, ANCHOR):
        text = pattern.sub("", text)
    return text


def named_by(block_id: str) -> str:
    """The block id, if it is the one by which another tool knows the card."""
    return block_id if block_id and _FOREIGN_BLOCK_ID.fullmatch(block_id) else ""


def read_record(text: str) -> Record:
    """From a card's own lines."""
    found = ID_COMMENT.search(text) or ANCHOR.search(text)
    foreign_id = found[1] if found else ""
    if comment := SCHEDULE_COMMENT.search(text):
        parts = [part.split(",") for part in comment[1].lstrip("!").split("!")]
        return Record(foreign_id, _readable(_spaced_repetition, parts))
    values = dict(_LOGSEQ_PROPERTY.findall(text))
    keys = ("next-schedule", "last-interval", "ease-factor", "repeats", "last-reviewed")
    parts = [[values.get(key, "") for key in keys]] if values else []
    return Record(foreign_id, _readable(_logseq, parts), is_shared=bool(values))


def _readable(
    read: Callable[[int, list[str]], WrittenSchedule], parts: list[list[str]]
) -> tuple[WrittenSchedule, ...]:
    """A card whose schedule makes no sense is new."""
    schedules = []
    for ordinal, values in enumerate(parts):
        with suppress(ValueError, KeyError):
            found = read(ordinal, values)
            if found.due.year >= _FIRST_YEAR and found.interval >= 0:
                schedules.append(found._replace(interval=min(found.interval, _LONGEST_INTERVAL)))
    return tuple(schedules)


def _spaced_repetition(ordinal: int, values: list[str]) -> WrittenSchedule:
    if values[0] != "fsrs":
        due, interval, ease = values[:3]
        day = "-".join(due.split("-")[::-1]) if due[2:3] == "-" else due  # early versions' order
        return WrittenSchedule(
            ordinal, datetime.fromisoformat(day), _number(interval), _number(ease) / 100
        )
    due, interval, stability, difficulty, state, repetitions, lapses, _, last = values[1:]
    return WrittenSchedule(
        ordinal,
        datetime.fromisoformat(due),
        _number(interval),
        stability=_number(stability),
        difficulty=_number(difficulty),
        state=_STATES[state],
        repetitions=int(repetitions),
        lapses=int(lapses),
        last_review=datetime.fromisoformat(last) if last[:1].isdigit() else None,
    )


def _logseq(ordinal: int, values: list[str]) -> WrittenSchedule:
    due, interval, ease, repetitions, last = values
    return WrittenSchedule(
        ordinal,
        datetime.fromisoformat(due),
        _number(interval),  # -1 if the card is new, or was forgotten and starts again
        _number(ease) if ease else None,
        repetitions=int(repetitions or 0),
        last_review=datetime.fromisoformat(last) if last[:1].isdigit() else None,
    )


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number
