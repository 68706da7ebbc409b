"""One student's entries in a download, and the submission that they make."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from gradeck.classroom.platforms.labels import Labelled
from gradeck.classroom.platforms.versions import (
    Upload,
    newest_files,
    with_earlier_attempt,
    without_added_suffix,
    without_added_suffixes,
    without_replaced,
)
from grader.errors import SubmissionError
from grader.submission.archives import Unpacker, is_work, screened
from grader.submission.files import Submission, collect

OTHER_ARCHIVES = (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz")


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
    """A person in a download. Their files are not read until `read`."""

    name: str
    id: str
    platform: str
    entries: list[Labelled]

    def read(self, exercises: Collection[str] = ()) -> Work:
        notes: list[str] = []
        late, time = False, None
        try:
            newest, *earlier = _newest_first(self.entries, notes)
            time = newest[0][0].time
            uploads = self._uploads(newest, exercises, notes)
            late = any(upload.late for upload in uploads)
            submission = _submission(uploads, notes)
            for attempt in earlier:
                stamp, before = attempt[0][0].attempt, submission
                with suppress(SubmissionError):
                    older = _submission(self._uploads(attempt, exercises, []), [])
                    submission = with_earlier_attempt(submission, older, stamp)
                part = (
                    ""
                    if submission.files == before.files
                    else ", apart from files that were not sent again"
                )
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
        uploads = []
        for label, items in attempt:
            for item in screened(items):
                if item.omission:
                    notes.append(f"{item.path} {item.omission}.")
                else:
                    uploads.append(Upload(item, label.serial, label.late))
        return newest_files(uploads, exercises, notes) if self.platform else uploads


def gather(entries: Iterable[Labelled]) -> list[Student]:
    owned = defaultdict(list)
    for label, items in entries:
        owned[label.platform, label.owner].append((label, items))
    plain_names = Counter(own[0][0].name for (platform, _), own in owned.items() if not platform)
    students = []
    for (platform, owner), own in owned.items():
        label = own[0][0]
        is_shared = not platform and plain_names[label.name] > 1  # `kim.py` and `kim.ipynb`
        students.append(Student(owner if is_shared else label.name, label.id, platform, own))
    return sorted(students, key=lambda student: (student.name.casefold(), student.id))


def _newest_first(entries: list[Labelled], notes: list[str]) -> list[list[Labelled]]:
    """The entries of each attempt that holds code or, if none does, of each attempt."""
    attempts, paths = defaultdict(list), defaultdict[str, list[str]](list)
    for label, items in entries:
        attempts[label.attempt].append((label, items))
        paths[label.attempt] += [without_added_suffix(item.path) for item in items]
    stamps = sorted([stamp for stamp in attempts if any(map(is_work, paths[stamp]))] or attempts)
    times = {label.attempt: label.time for label, _ in entries}
    if len(stamps) > 1 and not all(times[stamp] for stamp in stamps):
        raise SubmissionError(
            f"The dates {' and '.join(map(repr, stamps))} cannot be read, so the newest attempt "
            "is unknown. Remove the older ones."
        )
    notes += [
        f"The attempt of {stamp} holds no code{_only(paths[stamp])}."
        for stamp in attempts
        if stamp not in stamps
    ]
    stamps.sort(key=lambda stamp: times[stamp] or datetime.min, reverse=True)
    return [attempts[stamp] for stamp in stamps]


def _submission(uploads: list[Upload], notes: list[str]) -> Submission:
    refusals: list[str] = []
    items = Unpacker(refusals).unpacked([upload.item for upload in uploads])
    refusals += [
        f"{item.path} was not opened: only zip archives are read."
        for item in items
        if item.path.lower().endswith(OTHER_ARCHIVES)
    ]
    notes += refusals
    items = without_added_suffixes(items)
    late = {without_added_suffix(upload.item.path) for upload in uploads if upload.late}
    if not all(upload.late for upload in uploads):
        items = without_replaced(items, late, notes)
    submission = collect(items)
    if submission.code:
        return submission
    found = _only([item.path for item in items])
    raise SubmissionError(refusals[0] if refusals else f"There is no .py file or notebook{found}.")


def _only(paths: list[str]) -> str:
    return f", only {', '.join(paths[:5])}{' and more' if paths[5:] else ''}" if paths else ""
