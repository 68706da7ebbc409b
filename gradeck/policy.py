"""An assignment's rules: when work is taken, what lateness costs, and which attempt counts."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from gradeck.errors import UserError
from gradeck.times import first_second, last_second

RULES = ("timezone", "opens", "deadline", "late_penalty", "late_days", "attempts", "counts")
PERIODS = {"hour": 3600, "day": 86400}


@dataclass(frozen=True)
class Penalty:
    percent: float = 100
    period: str | None = None
    """It is taken for each such period begun or, with None, once."""
    is_stated: bool = True


@dataclass(frozen=True)
class Policy:
    timezone: tzinfo | None = None
    opens: int | None = None
    deadline: int | None = None
    late_penalty: Penalty = Penalty(is_stated=False)
    late_days: float = math.inf
    attempts: int | None = None
    counts: str = "best"

    def penalty(self, seconds_late: int) -> float:
        """The share of the score, from 0 to 1, that is lost."""
        if seconds_late <= 0:
            return 0
        if seconds_late > self.late_days * PERIODS["day"]:
            return 1
        period = self.late_penalty.period
        times = math.ceil(seconds_late / PERIODS[period]) if period else 1
        return min(times * self.late_penalty.percent / 100, 1)

    @property
    def late_rule(self) -> str:
        if self.penalty(1) == 1:
            return "Late work is kept, but earns nothing."
        percent, period = self.late_penalty.percent, self.late_penalty.period
        each = f" for each {period} begun" if period else ""
        days = f"{self.late_days:g} day{'' if self.late_days == 1 else 's'}"
        end = f", and earns nothing after {days}" if self.late_days < math.inf else ""
        return f"Late work loses {percent:g}% of its score{each}{end}."


def read_policy(rules: Mapping[str, Any], shared: Mapping[str, Any] | None = None) -> Policy:
    """From an assignment's keys in course.toml, and those that all assignments share."""
    table, values = {**(shared or {}), **rules}, dict[str, Any]()
    readers: dict[str, Callable[[Any], Any]] = {
        "timezone": _zone,
        "opens": lambda value: first_second(str(value), values.get("timezone")),
        "deadline": lambda value: last_second(str(value), values.get("timezone")),
        "late_penalty": _penalty,
        "late_days": _days,
        "attempts": _attempts,
        "counts": _counts,
    }
    for name in filter(table.__contains__, RULES):
        try:
            values[name] = readers[name](table[name])
        except UserError as error:
            raise UserError(f"{name}: {error}") from None
    for name in filter(values.__contains__, ("deadline", "opens")):
        values.setdefault("timezone", values[name].tzinfo)
        values[name] = int(values[name].timestamp())
    if "deadline" not in values and rules.keys() & {"late_penalty", "late_days"}:
        raise UserError("deadline: there is a rule for late work, but no deadline.")
    if values.get("opens", 0) > values.get("deadline", math.inf):
        raise UserError("opens: that is after the deadline.")
    if values.get("late_days") and "late_penalty" not in values:
        raise UserError('late_days needs a late_penalty, which may be "0%".')
    return Policy(**values)


def _zone(value: Any) -> tzinfo:
    try:
        return ZoneInfo(str(value))
    except (KeyError, ValueError, OSError):
        raise UserError(f'{value!r} is not a time zone such as "Europe/Berlin".') from None


def _penalty(value: Any) -> Penalty:
    pattern = r"(\d+(?:\.\d+)?) ?%(?: ?(?:per |an? |/ ?)(hour|day))?"
    match = re.fullmatch(pattern, str(value).strip().lower())
    if not match or float(match[1]) > 100:
        raise UserError('write it as "20%", "10% per day" or "1% per hour".')
    return Penalty(float(match[1]), match[2])


def _days(value: Any) -> float:
    if type(value) not in (int, float) or not value >= 0:
        raise UserError("it must be a number from 0 up.")
    return float(value)


def _attempts(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise UserError("it must be a whole number from 1 up. Leave it out for no limit.")
    return value


def _counts(value: Any) -> str:
    if value not in ("best", "last"):
        raise UserError('it must be "best" or "last".')
    return str(value)
