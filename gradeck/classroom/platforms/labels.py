"""What the name of an entry in a bulk download says about whose it is."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Label:
    platform: str
    owner: str
    """The same for all the entries of one student, and for nobody else's."""
    name: str
    id: str = ""
    file: str = ""
    """The name of the student's own file, where the entry is not just their folder."""
    late: bool = False
    attempt: str = ""
    time: datetime | None = None
    serial: int = 0
    """Grows with each upload."""


def recognise(entry: str, is_folder: bool) -> Label | None:
    for platform in _PLATFORMS:
        if label := platform(entry):
            return label
    return _ilias(entry) if is_folder else None


def plain(entry: str, is_folder: bool) -> Label:
    if is_folder:
        return Label("", entry, entry)
    return Label("", entry, PurePosixPath(entry).stem, file=entry)


def _moodle(entry: str) -> Label | None:
    match = re.fullmatch(r"(.+?)_(\d+)_assignsubmission_[a-z]+(?:_(.*)|(\.zip))?", entry)
    if not match:
        return None
    name, number, file, zipped = match.groups("")
    return Label("Moodle", f"{name}_{number}", name, number, file or (zipped and "files.zip"))


def _blackboard(entry: str) -> Label | None:
    match = re.fullmatch(r"(.+_.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)?", entry)
    if not match:
        return None
    owner, stamp, file = match.groups("")
    time = _time(stamp, "%Y-%m-%d-%H-%M-%S")
    return Label("Blackboard", owner, owner, file=file, attempt=stamp, time=time)


def _brightspace(entry: str) -> Label | None:
    match = re.fullmatch(r"((\d+)-\d+) - (.+?) - ((?:(?! - ).)*\d{4}.*?)(?: - (.+))?", entry)
    if not match:
        return None
    owner, number, name, stamp, file = match.groups("")
    # The colon cannot be part of a file name, so 9:26 PM has become 926 PM.
    words = re.sub(r"(\d\d?)[_:.]?(\d\d)\s*([AP]M)?$", r"\1:\2 \3", stamp.upper())
    words = " ".join(re.sub(r"\b([A-Z]{3})[A-Z]*\.?|,", r"\1 ", words).split())
    days, clocks = ("%b %d %Y", "%d %b %Y", "%Y-%m-%d"), ("%I:%M %p", "%H:%M")
    time = _time(words, *(f"{day} {clock}" for day in days for clock in clocks))
    return Label("Brightspace", owner, name, number, file, attempt=stamp, time=time)


def _canvas(entry: str) -> Label | None:
    upload = r"_(?:(?P<serial>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
    match = re.fullmatch(
        rf"(?P<late>LATE_)?(?P<name>anon)_(?:LATE_)?(?P<id>[^\W_]+){upload}", entry
    ) or re.fullmatch(rf"(?P<name>[^\s.]+?)_(?P<late>LATE_|late_)?(?P<id>\d+){upload}", entry)
    if not match:
        return None
    name, number, file = match["name"], match["id"], match["file"] or match["page"]
    late = bool(match["late"]) or entry.startswith("anon_LATE_")
    serial = int(match["serial"] or 0)
    return Label("Canvas", f"{name}_{number}", name, number, file, late, serial=serial)


def _ilias(entry: str) -> Label | None:
    match = re.fullmatch(r"([^_\d]+)_([^_\d]+)_.+_(\d+)", entry)
    if not match:
        return None
    family, given, number = match.groups()
    return Label("ILIAS", entry, f"{given} {family}", number)


def _time(text: str, *formats: str) -> datetime | None:
    for format in formats:
        with suppress(ValueError):
            return datetime.strptime(text, format)
    return None


_PLATFORMS: list[Callable[[str], Label | None]] = [_moodle, _blackboard, _brightspace, _canvas]
