"""The work of a class as one zip that `gradeck grade` takes."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO

from gradeck.classroom.server.classroom import Classroom
from gradeck.classroom.storage.attempts import Attempt
from gradeck.classroom.storage.people import Person
from gradeck.student.handin.packing import add_file
from gradeck.times import local
from grader.submission.archives import read_zip


def class_archive(classroom: Classroom, every_attempt: bool) -> IO[bytes]:
    """A folder for each student, with the attempt that counts, or one for each attempt."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with zipfile.ZipFile(file, "w") as archive:
        for folder, attempt in _folders(classroom, every_attempt):
            archive.mkdir(folder)
            if attempt:
                time = local(attempt.received, classroom.policy.timezone).timetuple()[:6]
                for path, content in read_zip(classroom.attempts.archive(attempt)).files.items():
                    add_file(archive, f"{folder}/{path}", content, time)
    file.seek(0)
    return file


def folder_name(student: Person) -> str:
    """One that every system takes, and that `grade` neither ignores nor reads as a platform's."""
    name, own_id = (
        re.sub(r"[^\w@.,'+-]+|_", " ", text[:50]).strip(" .") for text in (student.name, student.id)
    )
    return f"{name or 'student'} ({own_id})"


def _folders(classroom: Classroom, every_attempt: bool) -> Iterator[tuple[str, Attempt | None]]:
    taken = set()
    for marks in classroom.class_marks():
        student, attempts = marks.standing.student, marks.standing.attempts
        name = folder_name(student)
        if name.casefold() in taken:
            name += f" #{student.number}"
        taken.add(name.casefold())
        if every_attempt and attempts:
            yield from ((f"{name} attempt {attempt.number}", attempt) for attempt in attempts)
        else:
            counting = marks.counting()
            is_settled = counting and marks.store.score(counting, "secret")
            in_doubt = len(marks.standing.candidates) > 1 and not is_settled
            yield f"{name} not final" if in_doubt else name, counting
