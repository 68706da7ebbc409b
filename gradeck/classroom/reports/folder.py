"""The files of an output folder."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from cards.files import replacing
from gradeck import __version__
from gradeck.classroom.batch import Assignment
from gradeck.classroom.model import GradedStudent
from gradeck.classroom.reports.tables import grades_csv, results_json
from gradeck.classroom.store import STORE_NAME, Store
from gradeck.errors import UserError

if TYPE_CHECKING:
    from gradeck.classroom.reports.pages import Pages

CLASS_PAGE, GRADES, RESULTS, FEEDBACK = "index.html", "grades.csv", "results.json", "feedback"
GRADEBOOK = "gradebook.csv"
_DEVICES = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")  # Windows cannot name a file so


def refuse_foreign_files(folder: Path) -> None:
    """Reports are replaced only in a folder where an earlier run wrote them."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give -o a folder.")
    if not (folder / STORE_NAME).exists():
        for name in (CLASS_PAGE, GRADES, RESULTS, FEEDBACK, GRADEBOOK):
            if (folder / name).exists():
                raise UserError(f"{folder / name} would be overwritten. Give -o a new folder.")


def write_reports(
    folder: Path,
    students: Sequence[GradedStudent],
    strays: Sequence[str],
    assignment: Assignment,
    seed: int,
    store: Store,
    pages: "Pages",
) -> None:
    paths = dict(zip(map(id, students), _page_paths(students), strict=True))
    earlier, current = store.written(), set(paths.values())
    store.set_written(earlier | current)
    (folder / FEEDBACK).mkdir(exist_ok=True)
    for path in earlier - current:
        (folder / FEEDBACK / Path(path).name).unlink(missing_ok=True)
    for student in students:
        (folder / paths[id(student)]).write_bytes(pages.feedback_page(student).encode())
    store.set_written(current)

    about = {
        "gradeck": __version__,
        "course": assignment.setup.course.id,
        "exercises": assignment.exercises,
        "seed": seed,
        "isolation": assignment.setup.isolation,
        "not_graded": strays,
    }
    pieces = results_json(students, about, lambda student: paths[id(student)])
    replace_file(folder / RESULTS, map(str.encode, pieces))
    page = pages.class_page(
        students, lambda student: quote(paths[id(student)]), strays=strays, seed=seed
    )
    replace_file(folder / CLASS_PAGE, [page.encode()])
    replace_file(folder / GRADES, [grades_csv(students)])


def replace_file(path: Path, pieces: Iterable[bytes]) -> None:
    """Whole or not at all, so that a killed run leaves no half of a class to be uploaded."""
    with replacing(path) as file:
        file.writelines(pieces)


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
