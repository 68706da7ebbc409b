"""A handout's answer key: what the private code did on the public cases, without that code."""

import zlib
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from grader.authoring import Check, Measure, Task
from grader.course.folder import RECORDED, Course
from grader.course.syllabus import PUBLIC, Seed, Signature
from grader.errors import CourseError
from grader.marking.compare import same_values
from grader.marking.key import Key, LiveKey, MistakeRuns
from grader.marking.runs import Run, Trial
from grader.sandbox.worker.messages import Call, Fault
from grader.sandbox.worker.plain import decode, encode, to_plain

FORMAT = 2


def recorded_files(key: LiveKey, exercise: str) -> dict[Path, bytes]:
    """One file for each task, by its path in the course."""
    return {
        RECORDED / f"{task.name}.key": zlib.compress(encode(_record(key, task)))
        for task in key.syllabus.tasks(exercise)
    }


def _record(key: LiveKey, task: Task) -> dict[str, Any]:
    trials = key.trials(task, PUBLIC)
    checks: dict[str, tuple[list[Any], list[Any]]] = {}
    for trial in trials:
        key.confirm(task, trial)
        if trial.call:
            arguments, expected = checks.setdefault(trial.check.name, ([], []))
            arguments.append(to_plain(trial.call.arguments))
            expected.append(trial.expected)
    return {
        "format": FORMAT,
        "numpy": np.__version__,
        "signature": astuple(key.signature(task.name)),
        "checks": checks,
        "mistakes": [
            (m.id, m.cause, m.hint, m.card, [_row(m.run(number)) for number in range(len(trials))])
            for m in key.known_mistakes(task)
        ],
        "influential": key.influential(task),
    }


def _row(run: Run) -> tuple[Any, ...]:
    measures = [to_plain(astuple(measure)) for measure in run.measures]
    value = run.value if run.trial.call else None
    return value, run.fault and run.fault.text, measures, run.passed, sorted(run.changed)


def _run(trial: Trial, row: tuple[Any, ...]) -> Run:
    value, error, measures, passed, changed = row
    fault = Fault("exception", error) if error else None
    return Run(
        trial, (), value, fault, (*(Measure(*m) for m in measures),), passed, frozenset(changed)
    )


class RecordedKey(Key):
    references = None

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self._records: dict[str, dict[str, Any]] = {}

    def trials(self, task: Task, seed: Seed) -> list[Trial]:
        if seed is not PUBLIC:
            raise CourseError(
                f"{self.syllabus.course.root} is a handout, which holds no secret cases. "
                "Pass the course's own folder as --course."
            )
        return super().trials(task, seed)

    def signature(self, name: str) -> Signature:
        return Signature(*self._record(name)["signature"])

    def expected(self, task: Task, check: Check, calls: list[Call]) -> list[Any]:
        record = self._record(task.name)
        arguments, expected = record["checks"].get(check.name, (None, []))
        if not same_values(to_plain([call.arguments for call in calls]), arguments, task.tolerance):
            raise CourseError(
                f"The cases of {task.name} are not those that this handout was made with. Get a "
                f"fresh copy of its .gradeck/course folder, or install NumPy {record['numpy']}."
            )
        return list(expected)

    def confirm(self, task: Task, trial: Trial) -> None:
        """That was done when the key was recorded."""

    def known_mistakes(self, task: Task) -> list[MistakeRuns]:
        trials = self.trials(task, PUBLIC)
        return [
            MistakeRuns(id, cause, hint, card, list(map(_run, trials, rows)).__getitem__)
            for id, cause, hint, card, rows in self._record(task.name)["mistakes"]
        ]

    def influential(self, task: Task) -> list[str]:
        return list(self._record(task.name)["influential"])

    def _record(self, name: str) -> dict[str, Any]:
        if name not in self._records:
            path = self.syllabus.course.root / RECORDED / f"{name}.key"
            try:
                self._records[name] = decode(zlib.decompress(path.read_bytes()))
            except (OSError, ValueError, zlib.error):
                raise CourseError(f"{path} is damaged. Copy it from a fresh handout.") from None
            if self._records[name]["format"] > FORMAT:
                raise CourseError("This handout was made by a newer gradeck. Upgrade yours.")
        return self._records[name]
