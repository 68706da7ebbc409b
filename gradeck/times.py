"""Times as instructors write them and as everyone reads them. They are kept as Unix seconds."""

import re
from datetime import UTC, datetime, tzinfo

from gradeck.errors import UserError

_WRITTEN = re.compile(r"\d{4}-\d\d-\d\d(?P<clock>[ T]\d\d:\d\d(?P<seconds>:\d\d(?:\.\d+)?)?)?(.*)")
_OFFSET = re.compile(r"(Z|[+-]\d\d:?\d\d)?")


def first_second(text: str, zone: tzinfo | None) -> datetime:
    """The start of the day, minute or second that the text names."""
    return _moment(text, zone, ":00", " 00:00:00")


def last_second(text: str, zone: tzinfo | None) -> datetime:
    """The end of the day, minute or second that the text names."""
    return _moment(text, zone, ":59", " 23:59:59")


def _moment(text: str, zone: tzinfo | None, seconds: str, clock: str) -> datetime:
    match = _WRITTEN.fullmatch(text.strip())
    try:
        if not (match and _OFFSET.fullmatch(offset := match[3].strip())):
            raise ValueError
        missing = "" if match["seconds"] else seconds if match["clock"] else clock
        moment = datetime.fromisoformat(match[0][: match.start(3)] + missing + offset)
        if not 1970 < moment.year < 3000:
            raise ValueError
    except ValueError:
        raise UserError(f'{text!r} is not a time such as "2027-01-31 23:59".') from None
    if moment.tzinfo:
        return moment
    if zone is None:
        raise UserError('it has no time zone. Add a line such as timezone = "Europe/Berlin".')
    moment = moment.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise UserError(f"the clocks change at {text} in {zone}. Choose another hour.")
    return moment


def local(time: int, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(time, zone or UTC)


def shown(time: int, zone: tzinfo | None) -> str:
    return f"{local(time, zone):%a %Y-%m-%d %H:%M:%S %Z}"
