"""One student's entries in a download, and the submission that they make."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from grader.errors import SubmissionError
from grader.intake.archives import Item, Unpacker, is_clutter, is_zip, screened
from grader.intake.platforms import Label
from grader.intake.versions import Upload, newest_files
from grader.submission import Submission, collect, is_code

Labelled = tuple[Label, list[Item]]
"""An entry of the download, and its items by their paths within the student's work."""

OTHER_ARCHIVES = (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz")
_ILIAS_LATE = re.compile(r"(?i)^(late.submission|versp\w+.abgabe)[ _]-[ _]")
_MAX_RECEIPT_BYTES = 2**20


@dataclass(frozen=True)
class Work:
    """What a student handed in. Without a submission, `problem` says why."""

    submission: Submission | None
    problem: str = ""
    notes: tuple[str, ...] = ()
    late: bool = False
    time: datetime | None = None


@dataclass(frozen=True)
class Student:
    name: str
    id: str
    platform: str
    entries: list[Labelled]

    def read(self, exercises: Collection[str] = ()) -> Work:
        notes: list[str] = []
        late, time = False, None
        try:
            attempt = _newest_attempt(self.entries, notes)
            time = attempt[0][0].time
            uploads = [upload for entry in attempt for upload in _uploads(*entry, notes)]
            if self.platform:
                uploads = newest_files(uploads, exercises, notes)
            late = any(upload.late for upload in uploads)
            return Work(_submission([u.item for u in uploads], notes), "", (*notes,), late, time)
        except SubmissionError as error:
            problem = str(error)
        except OSError as error:
            problem = f"{os.path.basename(error.filename or '')} cannot be read: {error.strerror}."
        return Work(None, problem, tuple(note for note in notes if note != problem), late, time)


def is_work(path: str) -> bool:
    return (is_code(path) or is_zip(path)) and not is_clutter(path)


def gather(entries: Iterable[Labelled]) -> list[Student]:
    owned = defaultdict(list)
    for label, items in entries:
        owned[label.platform, label.owner].append((label, items))
    logins = [owner for platform, owner in owned if platform == "Blackboard"]
    assignment = os.path.commonprefix(logins).rpartition("_")[0] + "_"  # noqa: RUF071
    plain_names = Counter(own[0][0].name for (platform, _), own in owned.items() if not platform)
    students = []
    for (platform, owner), own in owned.items():
        name, number = own[0][0].name, own[0][0].id
        if platform == "Blackboard":
            login = owner.removeprefix(assignment)
            name, number = _receipt(own) or (login, login)
        elif not platform and plain_names[name] > 1:
            name = owner
        students.append(Student(name, number, platform, own))
    return sorted(students, key=lambda student: (student.name.casefold(), student.id))


def _receipt(entries: list[Labelled]) -> tuple[str, str] | None:
    """The name and login on the first line of Blackboard's receipt: `Name: Jane Doe (jdoe)`."""
    for label, items in entries:
        if not label.file and items and items[0].size < _MAX_RECEIPT_BYTES:
            with suppress(SubmissionError, OSError):
                text = items[0].read().decode(errors="replace")
                match = re.match(r"[^:\n]+: *(.+) \((.+)\)", text)
                if match and label.owner.endswith(f"_{match[2]}"):
                    return match[1], match[2]
    return None


def _newest_attempt(entries: list[Labelled], notes: list[str]) -> list[Labelled]:
    """The entries of the last attempt that holds any code."""
    labels = {label.attempt: label for label, _ in entries}
    with_work = {label.attempt for label, items in entries if any(is_work(i.path) for i in items)}
    candidates = [labels[attempt] for attempt in sorted(with_work or labels)]
    if len(candidates) > 1 and not all(label.time for label in candidates):
        raise SubmissionError(
            f"The dates {' and '.join(repr(label.attempt) for label in candidates)} cannot be "
            "read, so the newest attempt is unknown. Remove the older ones."
        )
    newest = max(candidates, key=lambda label: label.time or datetime.min).attempt
    for attempt in labels:
        if attempt != newest:
            reason = "was replaced by a newer one" if attempt in with_work else "holds no code"
            notes.append(f"The attempt of {attempt} {reason}.")
    return [entry for entry in entries if entry[0].attempt == newest]


def _uploads(label: Label, items: list[Item], notes: list[str]) -> Iterable[Upload]:
    for item in screened(items):
        path = _ILIAS_LATE.sub("", item.path) if label.platform == "ILIAS" else item.path
        if item.omission:
            notes.append(f"{item.path} {item.omission}.")
        elif path == item.path:
            yield Upload(item, label.serial, label.late)
        else:
            yield Upload(replace(item, path=path), serial=1, late=True)


def _submission(items: list[Item], notes: list[str]) -> Submission:
    refusals: list[str] = []
    items = Unpacker(refusals.append).unpacked(items)
    refusals += [
        f"{item.path} was not opened: only zip archives are read."
        for item in items
        if item.path.lower().endswith(OTHER_ARCHIVES)
    ]
    notes += refusals
    submission = collect(items)
    if submission.code:
        return submission
    names = [item.path for item in items]
    found = f", only {', '.join(names[:5])}{' and more' if names[5:] else ''}" if names else ""
    raise SubmissionError(refusals[0] if refusals else f"There is no .py file or notebook{found}.")
