"""Brightspace's download: `397063-2557369 - Jane Doe - Sep 24, 2026 926 PM/`."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import product

from gradeck.classroom.platforms.labels import FEEDBACK_FILE, Label

NAME = "Brightspace"


def label(entry: str) -> Label | None:
    match = re.fullmatch(r"((\d+)-\d+) - (.+?) - ((?:(?! - ).)*\d{4}.*?)(?: - (.+))?", entry)
    if not match:
        return None
    owner, number, name, stamp, file = match.groups("")
    upload = f"{owner} - {name} - {stamp}{' - ' if file else '/'}{FEEDBACK_FILE}"
    time = _time(stamp)
    return Label(NAME, owner, name, number, file, attempt=stamp, time=time, upload_name=upload)


def _time(stamp: str) -> datetime | None:
    # The colon cannot be part of a file name, so 9:26 PM has become 926 PM.
    words = re.sub(r"(\d\d?)[_:.]?(\d\d)\s*([AP]M)?$", r"\1:\2 \3", stamp.upper())
    words = " ".join(re.sub(r"\b([A-Z]{3})[A-Z]*\.?|,", r"\1 ", words).split())
    for day, clock in product(("%b %d %Y", "%d %b %Y", "%Y-%m-%d"), ("%I:%M %p", "%H:%M")):
        with suppress(ValueError):
            return datetime.strptime(words, f"{day} {clock}")
    return None
