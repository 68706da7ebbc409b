"""The files of an output folder. No file of the user's, and no edit of theirs, is overwritten."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from cards.files import replacing
from gradeck.classroom.model import GradedStudent
from gradeck.classroom.reports.tables import grades_csv, results_json
from gradeck.classroom.store import STORE_NAME, Store
from gradeck.errors import UserError

if TYPE_CHECKING:
    from gradeck.classroom.reports.pages import Pages

CLASS_PAGE, GRADES, RESULTS, FEEDBACK = "index.html", "grades.csv", "results.json", "feedback"
GRADEBOOK = "gradebook.csv"
_UNKNOWN = ""
_DEVICES = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")  # Windows cannot name a file so


def refuse_foreign_folder(folder: Path) -> None:
    """Before any grading, so that a wrong -o costs no wait and leaves nothing behind."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give -o a folder.")
    if not (folder / STORE_NAME).exists():
        _refuse_existing(folder, [CLASS_PAGE, GRADES, RESULTS, FEEDBACK, GRADEBOOK])


def write_reports(
    folder: Path,
    students: Sequence[GradedStudent],
    strays: Sequence[str],
    about: Mapping[str, Any],
    store: Store,
    pages: "Pages",
    gradebook: bytes | None = None,
) -> list[str]:
    """`about` heads results.json. Returns a line for each edited report that was set aside."""
    links = dict(zip(map(id, students), _page_paths(students), strict=True))
    paths = [*links.values(), RESULTS, CLASS_PAGE, GRADES, *([GRADEBOOK] if gradebook else [])]
    written = _written(store)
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
        with replacing(folder / path) as file:
            file.writelines(pieces)
        written[path] = _digest(folder / path)

    for student in students:
        write(links[id(student)], [pages.feedback_page(student).encode()])
    records = results_json(students, {**about, "not_graded": strays}, lambda one: links[id(one)])
    write(RESULTS, map(str.encode, records))
    page = pages.class_page(
        students, lambda one: quote(links[id(one)]), strays=strays, seed=about["seed"]
    )
    write(CLASS_PAGE, [page.encode()])
    write(GRADES, [grades_csv(students)])
    if gradebook:
        write(GRADEBOOK, [gradebook])
    store.set_written(written)
    return aside


def _written(store: Store) -> dict[str, str]:
    """The digest of each report of the earlier runs, by its path."""
    if (digests := store.written()) is not None:
        return digests
    pages = store.feedback_pages()
    return dict.fromkeys(pages and [*pages, CLASS_PAGE, GRADES, RESULTS, GRADEBOOK], _UNKNOWN)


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


def _page_paths(students: Sequence[GradedStudent]) -> Iterable[str]:
    """Names that every file system takes, and that differ by more than case."""
    taken = set()
    for student in students:
        stem = "-".join(re.findall(r"\w+", student.label)).encode()[:150].decode(errors="ignore")
        name, copy = stem or "student", 1
        while name.casefold() in taken or _DEVICES.fullmatch(name):
            copy += 1
            name = f"{stem or 'student'}-{copy}"
        taken.add(name.casefold())
        yield f"{FEEDBACK}/{name}.html"
