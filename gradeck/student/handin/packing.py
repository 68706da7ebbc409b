"""A submission as the zip that is handed in."""

import io
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gradeck.student.handin.redaction import redact
from grader.errors import SubmissionError
from grader.submission.archives import SUBMISSION_COMMENT, clean_name, collected, read_zip
from grader.submission.files import Submission

# The same files then always give the same bytes.
_NO_DATE = (1980, 1, 1, 0, 0, 0)


@dataclass(frozen=True)
class Packed:
    submission: Submission
    """Exactly what a grader will find in the archive."""
    archive: bytes
    notes: tuple[str, ...]
    """What was left out or changed, and why."""


def pack(work: Submission) -> Packed:
    files, notes = redact({clean_name(path): content for path, content in work.files.items()})
    notes += [
        f"{path} was left out: only scripts and notebooks can be marked." for path in work.unread
    ]
    archive = _zipped(collected(files))
    submission = read_zip(archive)  # what cannot be read back is refused now, not at grading
    if not submission.code:
        raise SubmissionError("There is no .py file or notebook to hand in.")
    return Packed(submission, archive, tuple(notes))


def is_packed_by_gradeck(path: Path) -> bool:
    """Not if a file has been added since: that has a date of its own."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        dates = {info.date_time for info in archive.infolist()}
        return archive.comment == SUBMISSION_COMMENT and dates == {_NO_DATE}
    return False


def add_file(
    archive: zipfile.ZipFile,
    path: str,
    content: bytes,
    time: tuple[int, int, int, int, int, int] = _NO_DATE,
) -> None:
    info = zipfile.ZipInfo(path, time)
    info.external_attr = 0o100644 << 16
    archive.writestr(info, content, zipfile.ZIP_DEFLATED, compresslevel=1)


def _zipped(submission: Submission) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.comment = SUBMISSION_COMMENT
        for path, data in sorted(submission.files.items()):
            add_file(archive, path, data)
    return content.getvalue()
