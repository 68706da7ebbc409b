"""The work of a class as one zip that `gradeck grade` takes."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO

from gradeck.classroom.standing import Standing
from gradeck.classroom.storage.attempts import Attempt
from gradeck.classroom.storage.people import Person
from gradeck.student.handin.packing import add_file
from gradeck.times import local

_NO_TIME = 946_684_800  # the year 2000, as a zip cannot say that a time is unknown


def class_archive(standings: list[Standing], every_attempt: bool) -> IO[bytes]:
    """A folder for each student, with the attempt that counts, or one for each attempt."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with zipfile.ZipFile(file, "w") as archive:
        for folder, standing, attempt in _folders(standings, every_attempt):
            archive.mkdir(folder)
            if attempt:
                time = local(attempt.received or _NO_TIME, standing.policy.timezone).timetuple()[:6]
                for path, content in standing.store.files(attempt).items():
                    add_file(archive, f"{folder}/{path}", content, time)
    file.seek(0)
    return file


def folder_name(student: Person) -> str:
    """One that every system takes, and that `grade` neither ignores nor reads as a platform's."""
    name, own_id = (
        re.sub(r"[^\w@.,'+-]+|_", " ", text[:50]).strip(" .") for text in (student.name, student.id)
    )
    return f"{name or 'student'} ({own_id})"


def _folders(
    standings: list[Standing], every_attempt: bool
) -> Iterator[tuple[str, Standing, Attempt | None]]:
    taken = set()
    for standing in standings:
        student, attempts = standing.student, standing.attempts
        name = folder_name(student)
        if name.casefold() in taken:
            name += f" #{student.number}"
        taken.add(name.casefold())
        if every_attempt and attempts:
            yield from (
                (f"{name} attempt {attempt.number}", standing, attempt) for attempt in attempts
            )
        else:
            counting = standing.counting
            is_settled = counting and standing.score(counting)
            in_doubt = len(standing.candidates) > 1 and not is_settled
            yield f"{name} not final" if in_doubt else name, standing, counting
