"""The grader's front door.

NumPy is imported late here: the process that workers fork from loads it at the same time.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.course.folder import Course
from grader.errors import GraderError
from grader.results import Result, TaskResult
from grader.sandbox.launcher import Isolation, open_launcher
from grader.submission.files import Submission

if TYPE_CHECKING:
    from grader.course.keys.base import Key
    from grader.marking.functions import Functions
    from grader.marking.judge import Judge

__all__ = ["Grader", "Isolation"]


class Grader:
    """Grades one submission at a time. Keep it open for many, and make one per process.

    Entering raises GraderError where the isolation asked for cannot be had. `hidden` names
    further folders that no worker may read, even where they lie inside the Python installation.
    `before_course` gets the workers' scratch folder, before any of the course's code has run.
    """

    def __init__(
        self,
        course: Course,
        isolation: Isolation = "required",
        hidden: Iterable[Path] = (),
        before_course: Callable[[Path], None] | None = None,
    ) -> None:
        self._before_course = before_course
        self._course, self._isolation = course, isolation
        self._hidden = [course.root / "solutions", *hidden]
        self._last_checked: dict[str, tuple[object, list[str], list[TaskResult]]] = {}

    def __enter__(self) -> Self:
        self._launcher = open_launcher(self._isolation, self._hidden)
        try:
            if self._before_course:
                self._before_course(Path(self._launcher.scratch_root))
            self.key = _open_key(self._course)
            if self._isolation in ("required", "other-user") and (why := self._launcher.missing()):
                raise GraderError(
                    f"Students' code cannot be isolated here: {why}. Grade on Linux 5.13 or "
                    "newer with libseccomp, in a container or in WSL 2. If you trust every "
                    "submission with all your files, pass --no-sandbox."
                )
        except BaseException:
            self._launcher.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._launcher.close()

    def check(self, submission: Submission, exercises: Iterable[str] | None = None) -> Result:
        """Marks and feedback from the public cases."""
        graded = self._course.select(exercises)
        judge = self._judge(submission, None, graded)
        tasks = [task for name in graded for task in self._checked(judge, name, graded)]
        return Result(tuple(tasks), tuple(judge.sources.skipped))

    def grade(
        self, submission: Submission, seed: int, exercises: Iterable[str] | None = None
    ) -> Result:
        """Marks from the secret cases of `seed`, feedback from the public ones."""
        from grader.marking.feedback import with_feedback

        graded = self._course.select(exercises)
        secret = self._judge(submission, seed, graded)
        marks = [task for name in graded for task in secret.exercise(name)]
        tasks = with_feedback(marks, secret.on_public_cases())
        return Result(tuple(tasks), tuple(secret.sources.skipped))

    @contextmanager
    def functions(self, submission: Submission, cpu_seconds: float) -> Iterator["Functions"]:
        """The student's functions by name, with one allowance of time for all calls."""
        from grader.marking.functions import Functions
        from grader.marking.subjects import Student

        judge = self._judge(submission, None, ())
        program = judge.program(task.name for task in self.key.syllabus.all_tasks())
        limits = replace(self._course.limits, cpu_seconds=cpu_seconds)
        with closing(Student(self._launcher, program, limits)) as student:
            student.begin()
            yield Functions(self.key.syllabus, judge.sources, student)

    def _judge(self, submission: Submission, seed: int | None, graded: tuple[str, ...]) -> "Judge":
        from grader.marking.judge import Judge
        from grader.submission.program import Sources

        return Judge(self.key, self._launcher, Sources(submission), seed, graded)

    def _checked(self, judge: "Judge", exercise: str, graded: tuple[str, ...]) -> list[TaskResult]:
        """The last verdicts again, if no file that had a say in them has changed since."""
        before, names, verdicts = self._last_checked.get(exercise, (None, [], []))
        if before == (graded, judge.program(names).identity):
            judge.assume(verdicts)
            return verdicts
        verdicts = judge.exercise(exercise)
        names = [*(verdict.name for verdict in verdicts), *judge.consulted]
        self._last_checked[exercise] = (graded, judge.program(names).identity), names, verdicts
        return verdicts


def _open_key(course: Course) -> "Key":
    if course.is_handout:
        from grader.course.keys.recorded import RecordedKey

        return RecordedKey(course)
    from grader.course.keys.live import LiveKey

    return LiveKey(course)
