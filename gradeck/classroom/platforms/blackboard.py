"""Blackboard's download: `HW1_jdoe_attempt_2026-01-31-23-59-01_neuron.py`, and a receipt."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from gradeck.classroom.platforms.labels import Label, Labelled
from grader.errors import SubmissionError

NAME = "Blackboard"
_MAX_RECEIPT_BYTES = 2**20


def label(entry: str) -> Label | None:
    match = re.fullmatch(r"(.+_.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)?", entry)
    if not match:
        return None
    owner, stamp, file = match.groups("")
    time = None
    with suppress(ValueError):
        time = datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
    return Label(NAME, owner, owner, file=file, attempt=stamp, time=time)


def with_names(entries: list[Labelled]) -> list[Labelled]:
    """Fills in each student's name and login.

    Both the assignment's title and a login may hold underscores. Without a receipt, the title
    is taken to be the start that all entries share.
    """
    own = [entry for entry in entries if entry[0].platform == NAME]
    owners = [found.owner for found, _ in own]
    title = os.path.commonprefix(owners).rpartition("_")[0] + "_"  # noqa: RUF071
    receipts = {entry[0].owner: receipt for entry in own if (receipt := _receipt(entry))}

    def named(found: Label) -> Label:
        login = found.owner.removeprefix(title)
        name, login = receipts.get(found.owner, (login, login))
        return replace(found, name=name, id=login, login=login)

    return [(named(found) if found.platform == NAME else found, items) for found, items in entries]


def _receipt(entry: Labelled) -> tuple[str, str] | None:
    """The name and login on a receipt's first line: `Name: Jane Doe (jdoe)`."""
    found, items = entry
    if not found.file and items and items[0].size < _MAX_RECEIPT_BYTES:
        with suppress(SubmissionError, OSError):
            match = re.match(r"[^:\n]+: *(.+) \((.+)\)", items[0].read().decode(errors="replace"))
            if match and found.owner.endswith(f"_{match[2]}"):
                return match[1], match[2]
    return None
