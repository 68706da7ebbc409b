"""An exercise that is being written again, from its starter, under `drills/`."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gradeck.workspace import find_workspace, write_new
from grader.course.folder import Course
from grader.submission.files import Submission, read_work

FOLDER = "drills"
# This empty file lies beside a drill until the drill has been rated.
UNRATED = ".unrated"


@dataclass(frozen=True)
class Drill:
    exercise: str
    folder: Path
    file: Path

    def close(self) -> None:
        (self.folder / UNRATED).unlink(missing_ok=True)


def open_drills(workspace: Path, course: Course) -> dict[str, Drill]:
    return {
        exercise: Drill(exercise, marker.parent, file)
        for exercise in course.exercises
        for marker in sorted((workspace / FOLDER).glob(f"{exercise}-*/{UNRATED}"))
        if (file := marker.parent / course.starters[exercise]).is_file()
    }


def start_drill(workspace: Path, course: Course, exercise: str) -> Drill:
    folders = (workspace / FOLDER / f"{exercise}-{number}" for number in count(1))
    folder = next(folder for folder in folders if not folder.exists())
    name = Path(course.starters[exercise])
    write_new(folder, {Path(UNRATED): b"", name: course.starter(exercise).read_bytes()})
    return Drill(exercise, folder, folder / name)


def read_with_workspace(path: Path) -> Submission:
    """As `read_work`, but a drill's file comes with the workspace's scripts, for it to import."""
    work, workspace = read_work(path), find_workspace(path)
    if not (work.only and workspace and path.resolve().is_relative_to(workspace / FOLDER)):
        return work
    others = read_work(workspace).files
    scripts = {name: content for name, content in others.items() if not name.endswith(".ipynb")}
    # A starter that lies in a package takes the place of that package's module.
    package = "".join(f"{part}/" for part in path.resolve().relative_to(workspace).parts[2:-1])
    own = {package + name: content for name, content in work.files.items()}
    return Submission({**scripts, **own}, package + work.only)
