"""One student's entries in a download, and the submission that they make."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from gradeck.classroom.platforms import moodle
from gradeck.classroom.platforms.labels import Label, Labelled
from gradeck.classroom.platforms.names import words
from gradeck.classroom.platforms.roster import Enrolment
from gradeck.classroom.platforms.versions import (
    Upload,
    Wants,
    newest_files,
    no_answers,
    with_earlier_attempt,
    without_added_suffix,
    without_added_suffixes,
    without_replaced,
)
from grader.errors import SubmissionError
from grader.submission.archives import Item, Unpacker, clean_name, is_work, screened
from grader.submission.files import MAX_CODE_FILES, Submission, collect, is_code

OTHER_ARCHIVES = (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz")
MAX_ANSWER_BYTES = 20 * 2**20


@dataclass(frozen=True)
class Work:
    """What a student handed in. Without a submission, `problem` says why."""

    submission: Submission | None
    problem: str = ""
    notes: tuple[str, ...] = ()
    late: bool = False
    time: datetime | None = None
    originals: Mapping[str, str] = field(default_factory=dict)
    """The name under which each renamed file was handed in, by its path in the submission."""
    answers: Mapping[str, bytes] = field(default_factory=dict)
    """The files other than code that answer written questions."""


@dataclass(frozen=True)
class Student:
    """A person in a download. Their files are not read until `read`."""

    name: str
    id: str
    platform: str
    entries: list[Labelled]
    upload_name: str = ""
    """The path of their page in the zip of feedback, if the platform takes one."""
    enrolment: Enrolment | None = None

    @property
    def lasting_id(self) -> str:
        """Their id, if it is the same next week. Moodle gives a new one for each assignment."""
        return "" if self.platform == moodle.NAME else self.id

    @property
    def tells_lateness(self) -> bool:
        """Whether the download does. Moodle says who was late only in its worksheet."""
        return self.platform != moodle.NAME

    def read(self, exercises: Collection[str] = (), wants: Wants = no_answers) -> Work:
        notes: list[str] = []
        late, time = False, None
        try:
            newest, *earlier = _newest_first(self.entries, notes, wants)
            time = newest[0][0].time
            uploads = self._uploads(newest, exercises, notes, wants)
            late = any(upload.late for upload in uploads)
            work = _work(uploads, notes, wants)
            for attempt in earlier:
                stamp, before = attempt[0][0].attempt, work
                with suppress(SubmissionError):
                    older = _work(self._uploads(attempt, exercises, [], wants), [], wants)
                    work = _with_earlier(work, older, stamp)
                is_same = _paths(work) == _paths(before)
                part = "" if is_same else ", apart from files that were not sent again"
                notes.append(f"The attempt of {stamp} was replaced by a newer one{part}.")
            return replace(work, notes=(*notes,), late=late, time=time)
        except SubmissionError as error:
            problem = str(error)
        except OSError as error:
            problem = f"{os.path.basename(error.filename or '')} cannot be read: {error.strerror}."
        return Work(None, problem, tuple(note for note in notes if note != problem), late, time)

    def _uploads(
        self, attempt: list[Labelled], exercises: Collection[str], notes: list[str], wants: Wants
    ) -> list[Upload]:
        uploads = []
        for label, items in attempt:
            for item in screened(items):
                if item.omission:
                    notes.append(f"{item.path} {item.omission}.")
                else:
                    uploads.append(Upload(item, label.serial, label.late))
        return newest_files(uploads, exercises, notes, wants) if self.platform else uploads


def read_uploads(
    files: Mapping[str, bytes], exercises: Collection[str] = (), wants: Wants = no_answers
) -> Work:
    """Files that were handed in together, taken as those in a platform's download are."""
    items = [
        Item(clean_name(name), len(file), partial(bytes, file)) for name, file in files.items()
    ]
    return Student("", "", "gradeck", [(Label("gradeck", "", ""), items)]).read(exercises, wants)


def gather(entries: Sequence[Labelled]) -> list[Student]:
    owned = defaultdict(list)
    for label, items in entries:
        owned[label.platform, label.owner].append((label, items))
    plain_names = Counter(own[0][0].name for (platform, _), own in owned.items() if not platform)
    are_groups = moodle.are_groups([label for label, _ in entries])
    students = []
    for (platform, owner), own in owned.items():
        label = own[0][0]
        is_shared = not platform and plain_names[label.name] > 1  # `kim.py` and `kim.ipynb`
        newest, _ = max(own, key=lambda entry: (entry[0].time or datetime.min, entry[0].serial))
        is_group = are_groups and platform == moodle.NAME
        upload = moodle.group_upload_name(newest) if is_group else newest.upload_name
        name = owner if is_shared else label.name
        students.append(Student(name, label.id, platform, own, upload))
    return sorted(students, key=lambda student: (words(student.name), student.name, student.id))


def _newest_first(entries: list[Labelled], notes: list[str], wants: Wants) -> list[list[Labelled]]:
    """The entries of each attempt that holds work or, if none does, of each attempt."""
    attempts, paths = defaultdict(list), defaultdict[str, list[str]](list)
    for label, items in entries:
        attempts[label.attempt].append((label, items))
        paths[label.attempt] += [without_added_suffix(item.path) for item in items]
    with_work = [s for s in attempts if any(is_work(path) or wants(path) for path in paths[s])]
    stamps = sorted(with_work or attempts)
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


def _work(uploads: list[Upload], notes: list[str], wants: Wants) -> Work:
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
    submission, answers = collect(items), _answers(items, notes, wants)
    if not submission.code and not answers:
        found = _only([item.path for item in items])
        raise SubmissionError(
            refusals[0] if refusals else f"There is no .py file or notebook{found}."
        )
    unread = tuple(path for path in submission.unread if path not in answers)
    renamed = (item for item in items if item.original not in ("", item.path))
    kept = {*submission.files, *answers}
    originals = {item.path: item.original for item in renamed if item.path in kept}
    return Work(replace(submission, unread=unread), originals=originals, answers=answers)


def _answers(items: list[Item], notes: list[str], wants: Wants) -> dict[str, bytes]:
    answers, room = dict[str, bytes](), MAX_ANSWER_BYTES
    for item in (item for item in items if wants(item.path) and not is_code(item.path)):
        if item.size <= room and len(answers) < MAX_CODE_FILES:
            answers[item.path], room = item.read(), room - item.size
        else:
            limit = f"{MAX_CODE_FILES} files, of {MAX_ANSWER_BYTES >> 20} MB together"
            notes.append(f"{item.path} was left out: written answers may have {limit}.")
    return answers


def _with_earlier(later: Work, earlier: Work, stamp: str) -> Work:
    assert later.submission and earlier.submission
    return Work(
        with_earlier_attempt(later.submission, earlier.submission, stamp),
        originals={f"{stamp}/{path}": f"{stamp}/{name}" for path, name in earlier.originals.items()}
        | dict(later.originals),
        answers={**earlier.answers, **later.answers},
    )


def _paths(work: Work) -> set[str]:
    return {*(work.submission.files if work.submission else ()), *work.answers}


def _only(paths: list[str]) -> str:
    return f", only {', '.join(paths[:5])}{' and more' if paths[5:] else ''}" if paths else ""
