"""ILIAS's download: a folder `Doe_Jane_jdoe_123/` for each student, perhaps inside `Team 7/`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from gradeck.classroom.platforms.labels import FEEDBACK_FILE, Label, Labelled
from grader.errors import SubmissionError
from grader.submission.archives import Item
from grader.submission.files import MAX_CODE_BYTES

NAME = "ILIAS"
TEAM_FOLDER = re.compile(r"(?i)(.* |team[_-]?)\d+/")
_LATE = re.compile(r"(?i)(^|/)(?:late.submission|versp\w+.abgabe)[ _]-[ _]")


def label(folder: str, among_others: bool = False) -> Label | None:
    """A name may hold digits only `among_others` of ILIAS's, or `hw_1_part_2` would be one."""
    name = r".+?" if among_others else r"\D+?"
    match = re.fullmatch(rf"({name}_{name}_.+)_(\d+)", folder)
    if not match:
        return None
    # Each byte of a letter such as ễ has become `_`, so only a lone one surely parts two names.
    parts = re.split(r"(?<=[^_])_(?=[^_])", match[1])
    name, login = (f"{parts[1]} {parts[0]}", parts[-1]) if parts[2:] else (match[1], "")
    upload = f"multi_feedback/{folder}/{FEEDBACK_FILE}"
    return Label(NAME, folder, name, match[2], login=login, upload_name=upload)


def only_look_alike(labels: list[Label]) -> bool:
    """Whether these are plain names: `alice_smith_hw_1` would give everyone the id 1."""
    ids = {found.owner: found.id for found in labels if found.platform == NAME}
    return bool(ids) and len(set(ids.values())) <= len(ids) / 2


def team_work(members: dict[str, list[Item]]) -> list[Item]:
    """The files of a whole team. ILIAS puts each in the folder of the member who uploaded it."""
    copies = defaultdict[str, list[Item]](list)
    work = []
    for folder, items in sorted(members.items()):
        for item in items:
            others = copies[item.path]
            if not any(_same(item, other) for other in others):
                work.append(replace(item, path=folder + item.path) if others else item)
                others.append(item)
    return work


def by_lateness(found: Label, items: list[Item]) -> Iterator[Labelled]:
    """One student's files in two entries: those on time, and `Late Submission - neuron.py`."""
    yield found, [item for item in items if not _LATE.search(item.path)]
    late = [replace(i, path=_LATE.sub(r"\1", i.path)) for i in items if _LATE.search(i.path)]
    yield replace(found, late=True, serial=1), late


def _same(one: Item, other: Item) -> bool:
    with suppress(SubmissionError, OSError):  # reported when the student's work is read
        return one.size == other.size <= MAX_CODE_BYTES and one.read() == other.read()
    return False
