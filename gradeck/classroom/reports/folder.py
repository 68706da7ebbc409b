"""The files of an output folder. No file of the user's, and no edit of theirs, is overwritten."""

import hashlib
import io
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote

from cards.cores import shared, spare_cores
from cards.files import remove_unfinished, replacing
from gradeck.classroom.model import GradedStudent
from gradeck.classroom.platforms import canvas, moodle
from gradeck.classroom.platforms.gradebook import Filled
from gradeck.classroom.platforms.names import written_words
from gradeck.classroom.reports.tables import grades_csv, results_json
from gradeck.classroom.storage.database import Written
from gradeck.errors import UserError

if TYPE_CHECKING:
    from gradeck.classroom.reports.pages import Pages

CLASS_PAGE, GRADES, RESULTS, FEEDBACK = "index.html", "grades.csv", "results.json", "feedback"
GRADEBOOK, FEEDBACK_ZIP, TERM = "gradebook.csv", "feedback.zip", "term.csv"
_UNKNOWN = ""
_PAGES_FOR_A_FORK, _BYTES_AT_ONCE = 40, 16 * 2**20
_DEVICES = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")  # Windows cannot name a file so


def refuse_foreign_folder(folder: Path) -> None:
    """Before any grading, so that a wrong -o costs no wait and leaves nothing behind."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give -o a folder.")
    _refuse_existing(folder, [CLASS_PAGE, GRADES, RESULTS, FEEDBACK, FEEDBACK_ZIP, GRADEBOOK])


def write_reports(
    folder: Path,
    students: Sequence[GradedStudent],
    strays: Sequence[str],
    about: Mapping[str, Any],
    store: Written,
    pages: "Pages",
    gradebook: Filled | None = None,
    title: str = "",
    unknown: Sequence[str] = (),
) -> list[str]:
    """`about` heads results.json. Returns a line for each edited report that was set aside."""
    links = _page_paths(students)
    paths = [*links.values(), FEEDBACK_ZIP, RESULTS, CLASS_PAGE, GRADES]
    paths += [GRADEBOOK] if gradebook else []
    written = store.written()
    _refuse_existing(folder, [path for path in paths if path not in written])
    earlier = [path for path in written if gradebook or path != GRADEBOOK]
    aside = [
        _set_aside(folder / path) for path in earlier if _is_edited(folder / path, written[path])
    ]
    for path in set(earlier) - set(paths):
        (folder / FEEDBACK / Path(path).name).unlink(missing_ok=True)
        del written[path]
    # Claimed first, so that the next run is not refused if this one is killed.
    store.set_written(written | dict.fromkeys(paths, _UNKNOWN))

    def write(path: str, pieces: Iterable[bytes]) -> None:
        written[path] = _write(folder / path, pieces)

    def write_pages(batch: Iterable[tuple[str, GradedStudent]]) -> list[tuple[str, str]]:
        made = ((path, pages.feedback_page(student, title=title)) for path, student in batch)
        return [(path, _write(folder / path, [page.encode()])) for path, page in made]

    remove_unfinished(folder / FEEDBACK)
    for batch in _with_files(students, links):
        written.update(
            shared(write_pages, batch, min(spare_cores(), len(batch) // _PAGES_FOR_A_FORK))
        )
    with replacing(folder / FEEDBACK_ZIP) as file:
        _write_zip(file, students, gradebook, lambda one: (folder / links[id(one)]).read_bytes())
    written[FEEDBACK_ZIP] = _digest(folder / FEEDBACK_ZIP)
    records = results_json(students, {**about, "not_graded": strays}, lambda s: links.get(id(s)))
    write(RESULTS, map(str.encode, records))
    page = pages.class_page(
        students,
        lambda one: quote(links.get(id(one), "")),
        title=title,
        strays=strays,
        unknown=unknown,
        seed=about["seed"],
    )
    write(CLASS_PAGE, [page.encode()])
    write(GRADES, [grades_csv(students)])
    if gradebook:
        write(GRADEBOOK, [gradebook.content])
    store.set_written(written)
    return aside


def write_term(folder: Path, content: bytes, store: Written) -> list[str]:
    """Returns a line if an edited one was set aside."""
    path, digest = folder / TERM, store.written().get(TERM, _UNKNOWN)
    aside = [_set_aside(path)] if _is_edited(path, digest) else []
    with replacing(path) as file:
        file.write(content)
    store.set_written({TERM: _digest(path)})
    return aside


def feedback_zip(students: Sequence[GradedStudent], pages: "Pages", title: str = "") -> bytes:
    file = io.BytesIO()
    _write_zip(file, students, None, lambda one: pages.feedback_page(one, title=title).encode())
    return file.getvalue()


def upload_advice(students: Sequence[GradedStudent], filled: Filled | None) -> list[str]:
    """What to know before giving the zip of feedback to the platform."""
    pairs = [pair for pair in _upload_names(students, filled) if _has_page(pair[0])]
    platforms = {student.platform for student, _ in pairs}
    advice = []
    if canvas.NAME in platforms:
        advice.append("Canvas lists each page under the name of the student's own file.")
    if moodle.NAME in platforms and not filled:
        advice.append(
            "If groups handed in this work, grade again with the worksheet as --gradebook before "
            "you upload the zip. Only that says who is in which group."
        )
    if any(names for _, names in pairs) and (left := [s.label for s, names in pairs if not names]):
        advice.append(f"Not in the zip, as the platform could not place them: {', '.join(left)}.")
    return advice


def _with_files(
    students: Sequence[GradedStudent], links: Mapping[int, str]
) -> Iterator[list[tuple[str, GradedStudent]]]:
    """Batches of pages to write. A fork must not use the database, so the files are read here."""
    batch, size = [], 0
    for student in filter(_has_page, students):
        read = cache(student.submission) if student.submission else None
        size += sum(map(len, read().files.values())) if read else 0
        batch.append((links[id(student)], replace(student, submission=read)))
        if size > _BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch


def _write(path: Path, pieces: Iterable[bytes]) -> str:
    """Gives the digest."""
    digest = hashlib.sha256()
    with replacing(path) as file:
        for piece in pieces:
            file.write(piece)
            digest.update(piece)
    return digest.hexdigest()


def _write_zip(
    file: IO[bytes],
    students: Sequence[GradedStudent],
    filled: Filled | None,
    page: Callable[[GradedStudent], bytes],
) -> None:
    """Named as the platform takes them or, if it takes none, as in the feedback folder."""
    pairs = [pair for pair in _upload_names(students, filled) if _has_page(pair[0])]
    if not any(names for _, names in pairs):
        paths = _page_paths(students)
        pairs = [(student, [Path(paths[id(student)]).name]) for student, _ in pairs]
    with zipfile.ZipFile(file, "w") as archive:  # large pages are plots, which hardly compress
        for student, names in pairs:
            for name in names:
                archive.writestr(name, page(student))


def _upload_names(
    students: Sequence[GradedStudent], filled: Filled | None
) -> Iterable[tuple[GradedStudent, list[str]]]:
    own = [[student.upload_name] if student.upload_name else [] for student in students]
    return zip(students, filled.upload_names if filled else own, strict=True)


def _has_page(student: GradedStudent) -> bool:
    return student.has_score or not student.missing


def _refuse_existing(folder: Path, paths: Iterable[str]) -> None:
    for path in paths:
        if (folder / path).exists():
            raise UserError(
                f"{folder / path} would be overwritten, and gradeck did not write it. "
                "Move it, or give -o a new folder."
            )


def _is_edited(path: Path, digest: str) -> bool:
    """Without a digest, the sheets are taken to be: they are what people correct by hand."""
    if not path.is_file():
        return False
    return path.suffix == ".csv" if digest == _UNKNOWN else _digest(path) != digest


def _set_aside(path: Path) -> str:
    names = (path.with_stem(f"{path.stem}-kept-{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    return f"{path} is now {kept.name}"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _page_paths(students: Sequence[GradedStudent]) -> dict[int, str]:
    """By each row's `id`: names that every file system takes, and that differ by more than case."""
    paths, taken, encoding = {}, set(), sys.getfilesystemencoding()
    for student in filter(_has_page, students):
        parts = ("-".join(written_words(part)) for part in student.label.split("_"))
        stem = "_".join(parts).encode(encoding, "ignore")[:150].decode(encoding, "ignore")
        name, copy = stem or "student", 1
        while name.casefold() in taken or _DEVICES.fullmatch(name):
            copy += 1
            name = f"{stem or 'student'}-{copy}"
        taken.add(name.casefold())
        paths[id(student)] = f"{FEEDBACK}/{name}.html"
    return paths
