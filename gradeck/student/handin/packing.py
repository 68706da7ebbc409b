"""A submission as the zip that is handed in."""

import io
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from gradeck.student.handin.redaction import holds_secrets, redacted
from grader.errors import SubmissionError
from grader.submission.archives import SUBMISSION_COMMENT, clean_name, collected, read_zip
from grader.submission.cells import read_source
from grader.submission.files import Submission


@dataclass(frozen=True)
class Packed:
    submission: Submission
    """Exactly what a grader will find in the archive."""
    archive: bytes
    notes: tuple[str, ...]
    """What was left out or changed for being secret."""


def pack(work: Submission) -> Packed:
    files, notes = {}, []
    for path, content in _wanted(work).files.items():
        if holds_secrets(path, content):
            notes.append(f"{path} was left out: its name says that it holds a secret.")
            continue
        files[clean_name(path)] = cleaned = redacted(content)
        if cleaned != content:
            notes.append(f"{path} holds a key or password, which is blanked in the copy handed in.")
    archive = _zipped(collected(files))
    submission = read_zip(archive)  # what cannot be read back is refused now, not at grading
    if not submission.code:
        raise SubmissionError("There is no .py file or notebook to hand in.")
    return Packed(submission, archive, tuple(notes))


def add_file(
    archive: zipfile.ZipFile,
    path: str,
    content: bytes,
    time: tuple[int, int, int, int, int, int] = (1980, 1, 1, 0, 0, 0),
) -> None:
    info = zipfile.ZipInfo(path, time)
    info.external_attr = 0o100644 << 16
    archive.writestr(info, content, zipfile.ZIP_DEFLATED, compresslevel=1)


def _wanted(work: Submission) -> Submission:
    """One chosen file comes with what it imports, not with all else that lies beside it."""
    if work.only is None:
        return work
    code, chosen = work.code, [work.only]
    for path in chosen:
        names = _imported(path, code[path])
        chosen += [p for p in code if _names_of(p) & names and p not in chosen]
    return collected({p: c for p, c in work.files.items() if p in chosen or p not in code})


def _names_of(path: str) -> set[str]:
    """A package's name stands for all of its files."""
    return set(PurePosixPath(path).with_suffix("").parts)


def _imported(path: str, content: bytes) -> set[str]:
    """Every word of its import lines. Unfinished work need not parse."""
    with suppress(SubmissionError):
        lines = read_source(path, content).lines
        imports = [line for line in lines if re.match(r"[^#]*(\bimport|%run)\b", line)]
        return set(re.findall(r"\w+", " ".join(imports)))
    return set()


def _zipped(submission: Submission) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.comment = SUBMISSION_COMMENT
        for path, data in sorted(submission.files.items()):
            add_file(archive, path, data)
    return content.getvalue()
