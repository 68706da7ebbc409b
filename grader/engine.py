"""The grader's front door: mark each task, then explain each verdict.

NumPy is imported late here: the process that workers fork from loads it at the same time.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from grader.course.folder import Course
from grader.errors import GraderError, MachineError
from grader.results import Result, Verdict
from grader.sandbox.launcher import Isolation, open_launcher
from grader.submission.files import Submission

if TYPE_CHECKING:
    from grader.functions import Functions
    from grader.marking.judge import Judge, Marking
    from grader.marking.key import Key
    from grader.marking.runners import WorkerRunner
    from grader.submission.sources import Sources

__all__ = ["Grader", "Isolation"]
_MAX_REFERENCE_WORKERS = 8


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
        self._course, self._isolation, self._before_course = course, isolation, before_course
        self._hidden = [course.root / "solutions", *hidden]
        self._reference_runners: dict[tuple[str, ...], WorkerRunner] = {}
        self._last_checked: dict[str, _Checked] = {}
        self.settled: dict[str, Any] = {}
        """What `check` has found of exercises with nothing to fix. JSON, to keep between runs."""

    def __enter__(self) -> Self:
        self._launcher = open_launcher(self._isolation, self._hidden, self._course.libraries)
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
        for runner in self._reference_runners.values():
            runner.close()
        self._launcher.close()

    def check(
        self, submission: Submission, exercises: Iterable[str] | None = None, effort: float = 1
    ) -> Result:
        """Marks and feedback from the public cases.

        `effort` is the share of its budget that the search for wrong lines may use. A second call
        with more of it only searches again.
        """
        graded, sources = self._course.select(exercises), self.key.syllabus.sources(submission)
        judge = self._judge(sources, None, graded)
        with closing(judge):
            found = (self._cached_verdicts(judge, sources, name, graded, effort) for name in graded)
            verdicts = [verdict for exercise in found for verdict in exercise]
        return Result(tuple(verdicts), tuple(sources.skipped))

    def grade(
        self, submission: Submission, seed: int, exercises: Iterable[str] | None = None
    ) -> Result:
        """Marks from the secret cases of `seed`, feedback from the public ones.

        A student's code chooses what it raises, prints and returns, so none of that is ever taken
        from a worker that has seen a secret case. Raises MachineError if the machine is at fault.
        """
        graded, sources = self._course.select(exercises), self.key.syllabus.sources(submission)
        secret = self._judge(sources, seed, graded)
        marks: list[Verdict] = []
        with closing(secret):
            for exercise in graded:
                marks += [secret.mark(t.name).verdict for t in self.key.syllabus.tasks(exercise)]
                secret.finish(exercise)
        public = self._judge(sources, None, graded, secret)
        feedback: list[tuple[Marking, Verdict]] = []
        with closing(public):
            for exercise in graded:
                explained = self._mark_and_explain(public, exercise)
                markings = (marking for marking, _ in explained)
                feedback += zip(markings, self._with_lines(explained), strict=True)
                public.finish(exercise)
        if any(mark.status == "todo" for mark in marks):
            sources.skipped += [f"{path} was not read." for path in submission.unread]
        verdicts = (_joined(mark, words) for mark, (_, words) in zip(marks, feedback, strict=True))
        result = Result(tuple(verdicts), tuple(sources.skipped))
        if stuck := next((words for marking, words in feedback if marking.obstacle), None):
            where = f" ({stuck.location})" if stuck.location else ""
            raise MachineError(
                f"{stuck.name} cannot run here{where}. {stuck.message} {stuck.hint} What does "
                f"run earns {result.score:g} of {result.max_score:g} points."
            )
        return result

    def markings(self, submission: Submission, exercise: str) -> list["Marking"]:
        """What the public cases show, with no diagnosis."""
        judge = self._judge(self.key.syllabus.sources(submission), None, (exercise,))
        with closing(judge):
            return [judge.mark(task.name) for task in self.key.syllabus.tasks(exercise)]

    @contextmanager
    def functions(self, submission: Submission, cpu_seconds: float) -> Iterator["Functions"]:
        """The student's functions by name, with one allowance of time for all calls."""
        from grader.functions import Functions
        from grader.marking.runners import WorkerRunner

        names = (task.name for task in self.key.syllabus.all_tasks())
        program = self._judge(self.key.syllabus.sources(submission), None, ()).program(names)
        limits = replace(self._course.limits, cpu_seconds=cpu_seconds)
        with closing(WorkerRunner(self._launcher, limits, program)) as runner:
            runner.begin()
            yield Functions(self.key.syllabus, runner)

    def _judge(
        self,
        sources: "Sources",
        seed: int | None,
        graded: tuple[str, ...],
        secret: "Judge | None" = None,
    ) -> "Judge":
        from grader.marking.judge import Judge

        references = None if self._course.is_handout else self._references
        return Judge(self.key, self._launcher, references, sources, seed, graded, secret)

    def _references(self, tasks: tuple[str, ...]) -> "WorkerRunner":
        from grader.marking.runners import WorkerRunner

        if tasks not in self._reference_runners:
            if len(self._reference_runners) >= _MAX_REFERENCE_WORKERS:
                for idle in self._reference_runners.values():
                    idle.close()  # it starts again if it is needed
            assert self.key.references
            program = self.key.syllabus.program(self.key.references, tasks)
            self._reference_runners[tasks] = WorkerRunner(
                self._launcher, self._course.limits, program
            )
        return self._reference_runners[tasks]

    def _mark_and_explain(self, judge: "Judge", exercise: str) -> list[tuple["Marking", Verdict]]:
        """Each task's marking, and its verdict with words."""
        found = []
        for task in self.key.syllabus.tasks(exercise):
            marking = judge.mark(task.name)
            if marking.verdict.status == "passed" and marking.runs and not marking.helpers:
                found.append((marking, marking.verdict))
            else:
                from grader.diagnosis.explain import explain

                found.append((marking, explain(self.key, marking)))
        return found

    def _with_lines(
        self, explained: list[tuple["Marking", Verdict]], effort: float = 1
    ) -> list[Verdict]:
        """Edited code may spoil a worker, so this comes after all that the worker marks."""
        if not effort or all(verdict.status in ("passed", "todo") for _, verdict in explained):
            return [verdict for _, verdict in explained]
        from grader.diagnosis.line.search import with_line

        return [with_line(self.key, *pair, effort) for pair in explained]

    def _cached_verdicts(
        self,
        judge: "Judge",
        sources: "Sources",
        exercise: str,
        graded: tuple[str, ...],
        effort: float,
    ) -> list[Verdict]:
        """The last verdicts again, if no file that had a say in them has changed since."""
        last, settled = self._last_checked.get(exercise), self.settled.get(exercise)
        if settled and settled["identity"] == sources.identity(settled["names"]):
            return list(map(Verdict.from_json, settled["verdicts"]))
        if not last or last.identity != (graded, sources.identity(last.names)):
            explained = self._mark_and_explain(judge, exercise)
            verdicts = self._with_lines(explained, effort)
            judge.finish(exercise)
            names = [n for marking, _ in explained for n in (marking.task.name, *marking.calls)]
            names += [other for name in names for other in self.key.syllabus.companions(name)]
            identity = sources.identity(names)
            last = _Checked((graded, identity), names, judge, explained, effort, verdicts)
            self._last_checked[exercise] = last
            is_clean = all(v.file and v.status in ("passed", "todo") for v in verdicts)
            if is_clean and not any(marking.calls for marking, _ in explained):
                stored = list(map(asdict, verdicts))
                self.settled[exercise] = {"identity": identity, "names": names, "verdicts": stored}
        elif effort > last.effort:
            with closing(last.judge):
                last.effort, last.verdicts = effort, self._with_lines(last.explained, effort)
        return last.verdicts


@dataclass
class _Checked:
    """One exercise, as `check` last saw it."""

    identity: object
    names: list[str]
    judge: "Judge"
    explained: list[tuple["Marking", Verdict]]
    effort: float
    verdicts: list[Verdict]


def _joined(mark: Verdict, words: Verdict) -> Verdict:
    """The points of the secret cases, with what was said of the public ones."""
    if words.status == "passed" and mark.status != "passed":
        from grader.diagnosis.explain import public_cases_only

        words = public_cases_only(mark)
    return replace(words, status=mark.status, score=mark.score, checks=mark.checks)


def _open_key(course: Course) -> "Key":
    if course.is_handout:
        from grader.marking.handout import RecordedKey

        return RecordedKey(course)
    from grader.marking.key import LiveKey

    return LiveKey(course)
