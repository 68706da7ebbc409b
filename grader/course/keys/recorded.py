"""The answer key of a handout: what the private code did on the public cases, without that code."""

import zlib
from collections.abc import Collection
from typing import Any

from grader.authoring import Check, Measure, Task
from grader.course.folder import RECORDED, Course
from grader.course.keys.base import Key, Lookalike
from grader.course.syllabus import PUBLIC, Seed, Signature
from grader.diagnosis.known import Likeness, likeness
from grader.errors import CourseError
from grader.marking.attempts import Attempt, Trial
from grader.marking.compare import same_values
from grader.marking.subjects import Subject
from grader.sandbox.worker.messages import Call, Fault
from grader.sandbox.worker.plain import decode, to_plain

FORMAT = 1


class RecordedKey(Key):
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

    def vouch_for(self, task: Task, trial: Trial) -> None:
        """That was done when the key was recorded."""

    def lookalikes(self, task: Task) -> list[Lookalike]:
        return [
            Lookalike(id, cause, hint, card, self._attempts(task, rows).__getitem__)
            for id, cause, hint, card, rows in self._record(task.name)["mistakes"]
        ]

    def helpers(self, task: Task) -> tuple[str, ...]:
        return tuple(self._record(task.name)["helpers"])

    def excused(
        self, task: Task, attempts: list[Attempt], student: Subject, wrong: Collection[str]
    ) -> set[str]:
        """Recipes are solutions, so only their results with known mistakes are here."""
        failed = [attempt for attempt in attempts if not attempt.passed]
        alike = (Likeness.SAME_NUMBERS, Likeness.SAME_BREAKDOWN)
        for helper, rows in self._record(task.name)["knock_on"]:
            if helper in wrong:
                known = {id(attempt.trial): attempt for attempt in self._attempts(task, rows)}
                if all(likeness(a, known[id(a.trial)]) in alike for a in failed):
                    return {attempt.trial.check.name for attempt in failed}
        return set()

    def influential(self, task: Task) -> list[str]:
        return list(self._record(task.name)["influential"])

    def _attempts(self, task: Task, rows: list[Any]) -> list[Attempt]:
        return [
            Attempt(
                trial,
                (),
                value,
                Fault("exception", fault) if fault else None,
                tuple(Measure(*measure) for measure in measures),
                passed,
                frozenset(changed),
            )
            for trial, (value, fault, measures, passed, changed) in zip(
                self.trials(task, PUBLIC), rows, strict=True
            )
        ]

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
