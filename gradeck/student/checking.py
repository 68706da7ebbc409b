"""A student's check of their own work, as the command, pytest, notebooks and `submit` do it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gradeck import remembered
from gradeck.courses import find_course
from gradeck.errors import UserError
from gradeck.student.judges import open_judge
from gradeck.study.drills import read_with_workspace
from gradeck.workspace import find_workspace
from grader.course.folder import Course
from grader.results import Result
from grader.submission.files import Submission


@dataclass(frozen=True)
class Checked:
    course: Course
    submission: Submission
    result: Result


class Checker:
    """Checks the same work as often as it changes."""

    def __init__(self, path: Path, course: Course, exercises: Sequence[str] | None) -> None:
        self.path, self.course = path, course
        named_after_one = path.is_file() and path.stem in course.exercises
        self.exercises = course.select(exercises or ([path.stem] if named_after_one else None))

    @contextmanager
    def running(self) -> Iterator["Checker"]:
        with open_judge(self.course) as self._judge:
            if len(self.exercises) == 1:  # which is checked sooner than it is looked up
                yield self
                return
            key, course = ("check", self.path.resolve()), self.course.fingerprint()
            earlier = remembered.recall(*key) or {}
            self._judge.settled(earlier.get(course, {}))
            yield self
            remembered.remember({course: self._judge.settled({})}, *key)

    def task_names(self, exercise: str) -> list[str]:
        return self._judge.task_names(exercise)

    def check(self, effort: float = 1, show_edit: bool = False) -> Checked:
        """With no `effort` the wrong line is not looked for, and nothing is remembered yet."""
        submission = _read(self.path)
        result = self._judge.check(submission, self.exercises, effort, show_edit)
        if submission.only and not any(task.file for task in result.tasks):
            for reason in result.skipped:
                if reason.startswith(submission.only):
                    raise UserError(reason.replace(" was skipped:", " cannot be checked:", 1))
        if effort:
            remember(self.path, self.course, result)
        return Checked(self.course, submission, result)


def remember(path: Path, course: Course, result: Result) -> None:
    """In a workspace, mistakes become cards and solved exercises are scheduled."""
    if workspace := find_workspace(path):
        from gradeck.study import journal

        journal.record(workspace, course, result)


def default_path() -> Path:
    return find_workspace(Path.cwd()) or Path.cwd()


def check_work(path: Path, course_folder: Path | None, exercises: list[str] | None) -> Checked:
    with Checker(path, find_course(course_folder, path), exercises).running() as checker:
        return checker.check()


def _read(path: Path) -> Submission:
    if path.suffix.lower() == ".zip" and path.is_file():
        from grader.submission.archives import read_zip

        submission = read_zip(path)
    else:
        submission = read_with_workspace(path)
    if not submission.code:
        raise UserError(
            f"There is no .py file or notebook in {path}. `gradeck init DIR` makes a workspace."
        )
    return submission
