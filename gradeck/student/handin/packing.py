"""A submission as the zip that is handed in."""

import io
import zipfile
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from grader.errors import SubmissionError
from grader.submission.archives import SUBMISSION_COMMENT, clean_name, collected, read_zip
from grader.submission.files import Submission

# The same files then always give the same bytes.
_NO_DATE = (1980, 1, 1, 0, 0, 0)
# Blanking would damage an answer in any other form, such as a PDF.
_TEXTS = (".md", ".rst", ".tex", ".txt")


@dataclass(frozen=True)
class Packed:
    submission: Submission
    """Exactly what a grader will find in the archive."""
    archive: bytes
    notes: tuple[str, ...]
    """What was left out or changed, and why."""
    answers: Mapping[str, bytes]

    @property
    def files(self) -> dict[str, bytes]:
        return {**self.submission.files, **self.answers}


def pack(
    work: Submission,
    answers: Mapping[str, bytes] | None = None,
    tasks: Callable[[], Collection[str]] = tuple,
) -> Packed:
    """`answers` are files for written questions. `tasks` gives the names that are marked."""
    from gradeck.student.handin.redaction import redact  # `grade` only zips, and starts sooner

    answers = {clean_name(path): content for path, content in (answers or {}).items()}
    texts = {path: text for path, text in answers.items() if path.lower().endswith(_TEXTS)}
    own = {clean_name(path): content for path, content in work.files.items()}
    files, notes = redact(own | texts, tasks)
    notes += [
        f"{path} was left out: only scripts and notebooks can be marked."
        for path in work.unread
        if clean_name(path) not in answers
    ]
    answers = {p: files.get(p, file) for p, file in answers.items() if p in files or p not in texts}
    archive = zipped({**collected(files).files, **answers})
    submission = read_zip(archive)  # what cannot be read back is refused now, not at grading
    if not submission.code and not answers:
        raise SubmissionError("There is no .py file or notebook to hand in.")
    if not any(content.strip() for content in [*submission.code.values(), *answers.values()]):
        raise SubmissionError("There is nothing to hand in: every file is empty.")
    return Packed(replace(submission, unread=()), archive, tuple(notes), answers)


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


def zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.comment = SUBMISSION_COMMENT
        for path, data in sorted(files.items()):
            add_file(archive, path, data)
    return content.getvalue()


def unzipped(content: bytes) -> dict[str, bytes]:
    """Only for what `zipped` made: it sets no limits."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {info.filename: archive.read(info) for info in archive.infolist()}
