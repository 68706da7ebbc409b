"""Each assignment with the rules, the copy of the course and the seed that its marks come from."""

import hashlib
import json
import secrets
import shutil
import threading
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from gradeck.assignments import Assignment, Question
from gradeck.classroom.storage.database import Database
from gradeck.student.handin.packing import unzipped, zipped
from gradeck.workspace import files_below, write_new
from grader.course.folder import Course, load_course
from grader.results import Result

Tasks = tuple[tuple[str, str, float], ...]
"""The exercise, name and points of each."""


@dataclass(frozen=True)
class Pinned(Assignment):
    """An assignment as it is marked, whatever has happened to the course's folder since."""

    course: str = ""
    """The digest of its copy of the course."""
    edition: str = ""
    """Names the verdicts that count. A regrade makes new ones, and then changes this."""
    seed: int = 0
    tasks: Tasks = ()
    published: bool = False
    downloaded: bool = False
    """Whether its work came from a platform, through `grade`."""

    @property
    def column(self) -> str:
        return self.name or "score"

    @property
    def max_score(self) -> float:
        written = sum(question.points for question in self.questions)
        return round(sum(points for _, _, points in self.tasks) + written, 2)


def pin(assignment: Assignment, course: str, edition: str, seed: int, tasks: Tasks) -> Pinned:
    own = {field.name: getattr(assignment, field.name) for field in fields(Assignment)}
    return Pinned(**own, course=course, edition=edition, seed=seed, tasks=tasks)


def tasks_of(result: Result) -> Tasks:
    return tuple((task.exercise, task.name, task.max_score) for task in result.tasks)


def new_seed() -> int:
    return secrets.randbits(52) + 1  # whole in every JSON reader


class Assignments:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, Pinned]:
        """In the course's order, after any that it no longer lists."""
        order = {name: place for place, name in enumerate(self._database.setting("order") or ())}
        rows = self._database.run("SELECT name, details FROM assignments ORDER BY rowid")
        rows.sort(key=lambda row: order.get(row[0], -1))
        return {name: _read(name, details) for name, details in rows}

    def save(self, pinned: Pinned) -> None:
        self._database.run(
            "INSERT INTO assignments VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT (name) DO UPDATE SET course = ?2, edition = ?3, details = ?4",
            *(pinned.name, pinned.course, pinned.edition, json.dumps(asdict(pinned))),
        )

    def rename(self, name: str, new_name: str) -> None:
        self._database.run("UPDATE assignments SET name = ? WHERE name = ?", new_name, name)

    def remove(self, name: str) -> None:
        self._database.run("DELETE FROM assignments WHERE name = ?", name)

    def in_use(self) -> set[str]:
        """Those that hold work, or anything that a person entered."""
        query = "SELECT assignment FROM attempts UNION SELECT assignment FROM entries"
        return {name for (name,) in self._database.run(query)}


class CourseCopies:
    """They are kept in the database, and unpacked into `folder` for the judges."""

    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self._folder = database, folder
        self._unpacked: dict[str, Course] = {}
        self._unpacking = threading.Lock()

    def keep(self, course: Course) -> str:
        files = {
            f"{folder}/{path.as_posix()}": content
            for folder in ("exercises", "solutions")
            for path, content in files_below(course.root / folder).items()
        }
        archive = zipped(files)
        digest = hashlib.sha256(archive).hexdigest()[:24]
        self._database.run("INSERT OR IGNORE INTO courses VALUES (?, ?)", digest, archive)
        return digest

    def open(self, digest: str) -> Course:
        with self._unpacking:
            if digest not in self._unpacked:
                query = "SELECT archive FROM courses WHERE digest = ?"
                files = unzipped(self._database.run(query, digest)[0][0])
                self._folder.mkdir(mode=0o700, exist_ok=True)
                write_new(self._folder / digest, {Path(p): data for p, data in files.items()})
                self._unpacked[digest] = load_course(self._folder / digest)
            return self._unpacked[digest]

    def clear(self) -> None:
        """Removes what was unpacked, also by a server that was killed."""
        self._unpacked.clear()
        shutil.rmtree(self._folder, ignore_errors=True)


def _read(name: str, text: str) -> Pinned:
    details = json.loads(text)
    nested = {
        "exercises": tuple(details["exercises"]),
        "questions": tuple(Question(**question) for question in details["questions"]),
        "tasks": tuple(map(tuple, details["tasks"])),
    }
    return Pinned(**{**details, **nested, "name": name})
