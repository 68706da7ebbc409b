"""Study days. One begins at 4 a.m. on the local clock, so a late night belongs to its evening."""

from datetime import date, datetime, time, timedelta

DAY_TURNS_AT = 4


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
