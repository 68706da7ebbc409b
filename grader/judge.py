"""Judges one submission on one seed's cases. The student's code runs only in workers."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from grader.attempts import Attempt, attempt
from grader.authoring import Task
from grader.keys import Key
from grader.launcher import Spawner
from grader.results import CheckResult, Status, TaskResult
from grader.source.program import Program, Sources
from grader.subjects import Student
from grader.syllabus import PUBLIC, Seed
from grader.worker.messages import Fault

UNCHANGED = "arguments unchanged"


class Judge:
    def __init__(
        self, key: Key, launcher: Spawner, sources: Sources, seed: Seed, graded: tuple[str, ...]
    ) -> None:
        self._key, self._syllabus = key, key.syllabus
        self._launcher, self._sources, self._seed, self._graded = launcher, sources, seed, graded
        self._verdicts: dict[str, TaskResult | None] = {}

    def exercise(self, name: str) -> Iterator[TaskResult]:
        """Functions that pass share a worker. One that fails may have spoilt it."""
        tasks = self._syllabus.tasks(name)
        with closing(self.student([task.name for task in tasks])) as student:
            for task in tasks:
                yield self._verdicts.get(task.name) or self._judge(task, student)

    def verdict(self, name: str) -> TaskResult | None:
        """None for a function that is still being judged, as when two are built on each other."""
        if name not in self._verdicts:
            with closing(self.student([name])) as student:
                self._judge(self._syllabus.task(name), student)
        return self._verdicts[name]

    def student(self, names: list[str]) -> Student:
        program = Program(self._sources, self._syllabus.starters(names))
        return Student(self._launcher, program, self._syllabus.course.limits)

    def _judge(self, task: Task, student: Student) -> TaskResult:
        self._verdicts[task.name] = None
        exercise, file = self._syllabus.exercise_of(task.name), student.program.homes.get(task.name)
        result = TaskResult(exercise, task.name, "todo", 0, task.points, file=file)
        if student.program.is_started(task.name):
            trials = self._key.trials(task, self._seed)
            student.begin()
            attempts = attempt(self._syllabus, trials, student)
            result = marked(result, task, attempts)
            if result.status != "passed":
                student.close()
                result = self._look_closer(result, task, attempts)
        else:
            missing = f"No function named {task.name} was found."
            result = replace(result, message="Not written yet." if file else missing)
        self._verdicts[task.name] = result
        return result

    def _look_closer(self, result: TaskResult, task: Task, attempts: list[Attempt]) -> TaskResult:
        from grader.inquiry import Inquiry

        with closing(Inquiry(self, self._key, task, attempts)) as inquiry:
            return inquiry.conclude(result, explain=self._seed is PUBLIC)

    def is_graded(self, name: str) -> bool:
        return self._syllabus.exercise_of(name) in self._graded

    def located(self, result: TaskResult, fault: Fault | None) -> TaskResult:
        location = fault and self._sources.locate(fault.file, fault.line)
        return replace(result, location=location) if location else result


def marked(
    result: TaskResult, task: Task, attempts: list[Attempt], excused: frozenset[str] = frozenset()
) -> TaskResult:
    failed = [a for a in attempts if not a.passed and a.trial.check.name not in excused]
    missed = {attempt.trial.check.name for attempt in failed}
    checks = [CheckResult(check.name, check.name not in missed) for check in task.checks]
    weights = [check.weight for check in task.checks]
    changed = {name for attempt in attempts for name in attempt.changed}.difference(task.may_change)
    # Doing no harm earns nothing by itself.
    if changed or any(check.passed for check in checks):
        checks.append(CheckResult(UNCHANGED, not changed))
        weights.append(1)
    earned = sum(weight for weight, check in zip(weights, checks, strict=True) if check.passed)
    status: Status = "passed" if all(check.passed for check in checks) else "failed"
    kinds = {attempt.fault.kind for attempt in failed if attempt.fault}
    if kinds:
        status = "timeout" if "timeout" in kinds else "error"
    score = round(task.points * earned / sum(weights), 2) if status != "passed" else task.points
    return replace(result, status=status, score=score, checks=tuple(checks))
