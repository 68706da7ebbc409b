"""Solved exercises come back too: to be written again, from the starter, under `drills/`."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from fsrs import Rating

from gradeck.study.database import Database, Review
from gradeck.study.journal import Journal
from gradeck.study.schedule import EXERCISES
from gradeck.workspace import write_new
from grader.course import Course
from grader.submission import Submission, read_work

FOLDER = "drills"
# Lies beside a drill until it has been rated.
UNRATED = ".unrated"


def exercise_reviews(database: Database, course: Course, journal: Journal) -> dict[str, Review]:
    """Each solved exercise's latest review. Solving it counts as the first."""
    found = {}
    for exercise in course.exercises:
        key = _key(course, exercise)
        if exercise in journal.solved and not database.latest(key):
            database.answer(EXERCISES, key, 0, Rating.Good, journal.solved[exercise])
        if review := database.latest(key):
            found[exercise] = review
    return found


def _key(course: Course, exercise: str) -> str:
    return f"exercise {course.id} {exercise}"


@dataclass(frozen=True)
class Drill:
    workspace: Path
    exercise: str
    file: Path

    def submission(self) -> Submission:
        """The new file in place of the old solution, with the other scripts for it to import."""
        others = read_work(self.workspace).files
        files = {path: content for path, content in others.items() if not path.endswith(".ipynb")}
        return Submission({**files, **read_work(self.file).files}, only=self.file.name)

    def rate(self, database: Database, last: Review, rating: Rating, now: float) -> Review:
        review = database.answer(EXERCISES, last.card, last.id, rating, now)
        (self.file.parent / UNRATED).unlink(missing_ok=True)
        return review or database.history(last.card)[-1]


def open_drills(workspace: Path, course: Course) -> dict[str, Drill]:
    return {
        exercise: Drill(workspace, exercise, file)
        for exercise in course.exercises
        for marker in sorted((workspace / FOLDER).glob(f"{exercise}-*/{UNRATED}"))
        if (file := marker.with_name(f"{exercise}.py")).is_file()
    }


def start_drill(workspace: Path, course: Course, exercise: str) -> Drill:
    folders = (workspace / FOLDER / f"{exercise}-{number}" for number in count(1))
    folder = next(folder for folder in folders if not folder.exists())
    starter = course.starter(exercise)
    write_new(folder, {Path(UNRATED): b"", Path(starter.name): starter.read_bytes()})
    return Drill(workspace, exercise, folder / starter.name)
