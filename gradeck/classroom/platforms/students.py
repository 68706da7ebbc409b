"""One student's entries in a download, and the submission that they make."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from gradeck.classroom.platforms.attempts import Labelled, newest_first, with_earlier
from gradeck.classroom.platforms.labels import Label
from gradeck.classroom.platforms.versions import (
    Upload,
    newest_files,
    without_added_suffix,
    without_replaced,
)
from grader.errors import SubmissionError
from grader.submission.archives import Item, Unpacker, screened
from grader.submission.files import Submission, collect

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
            newest, *earlier = newest_first(self.entries, notes)
            time = newest[0][0].time
            uploads = self._uploads(newest, exercises, notes)
            late = any(upload.late for upload in uploads)
            submission = _submission(uploads, notes)
            for attempt in earlier:
                stamp, before = attempt[0][0].attempt, submission
                with suppress(SubmissionError):
                    older = _submission(self._uploads(attempt, exercises, []), [])
                    submission = with_earlier(submission, older, stamp)
                part = "" if submission == before else ", apart from files that were not sent again"
                notes.append(f"The attempt of {stamp} was replaced by a newer one{part}.")
            return Work(submission, "", (*notes,), late, time)
        except SubmissionError as error:
            problem = str(error)
        except OSError as error:
            problem = f"{os.path.basename(error.filename or '')} cannot be read: {error.strerror}."
        return Work(None, problem, tuple(note for note in notes if note != problem), late, time)

    def _uploads(
        self, attempt: list[Labelled], exercises: Collection[str], notes: list[str]
    ) -> list[Upload]:
        uploads = [upload for entry in attempt for upload in _entry_uploads(*entry, notes)]
        return newest_files(uploads, exercises, notes) if self.platform else uploads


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


def _entry_uploads(label: Label, items: list[Item], notes: list[str]) -> Iterable[Upload]:
    for item in screened(items):
        path = _ILIAS_LATE.sub("", item.path) if label.platform == "ILIAS" else item.path
        if item.omission:
            notes.append(f"{item.path} {item.omission}.")
        elif path == item.path:
            yield Upload(item, label.serial, label.late)
        else:
            yield Upload(replace(item, path=path), serial=1, late=True)


def _submission(uploads: list[Upload], notes: list[str]) -> Submission:
    refusals: list[str] = []
    items = Unpacker(refusals).unpacked([upload.item for upload in uploads])
    refusals += [
        f"{item.path} was not opened: only zip archives are read."
        for item in items
        if item.path.lower().endswith(OTHER_ARCHIVES)
    ]
    notes += refusals
    items = _without_added_suffixes(items)
    late = {without_added_suffix(upload.item.path) for upload in uploads if upload.late}
    if not all(upload.late for upload in uploads):
        items = without_replaced(items, late, notes)
    submission = collect(items)
    if submission.code:
        return submission
    names = [item.path for item in items]
    found = f", only {', '.join(names[:5])}{' and more' if names[5:] else ''}" if names else ""
    raise SubmissionError(refusals[0] if refusals else f"There is no .py file or notebook{found}.")


def _without_added_suffixes(items: list[Item]) -> list[Item]:
    taken = {item.path for item in items}
    meant = [(item, without_added_suffix(item.path)) for item in items]
    return [item if path in taken else replace(item, path=path) for item, path in meant]
