"""A closer look at a function that failed: is a helper to blame, and what is the mistake?"""

from dataclasses import replace
from typing import TYPE_CHECKING

from grader.attempts import Attempt
from grader.authoring import Task
from grader.blame import Blame, find_blame
from grader.diagnosis import explain as diagnosis
from grader.diagnosis.probes import CONVENTIONS
from grader.display import listing
from grader.marks import marked
from grader.results import TaskResult
from grader.subjects import Student
from grader.syllabus import PUBLIC
from grader.worker.messages import Fault

if TYPE_CHECKING:
    from grader.judge import Judge


class Inquiry:
    def __init__(
        self, judge: "Judge", student: Student, task: Task, attempts: list[Attempt]
    ) -> None:
        self._judge, self._student, self._task, self._attempts = judge, student, task, attempts
        self._key = judge.key
        self._failed = [attempt for attempt in attempts if not attempt.passed]

    def conclude(self, result: TaskResult) -> TaskResult:
        for failed in self._failed:
            self._key.vouch_for(self._task, failed.trial)
        raising = diagnosis.most_telling_first([a for a in self._failed if a.fault])
        faults = [attempt.fault for attempt in raising if attempt.fault]
        fatal = next((f for f in faults if f.kind in ("timeout", "crash", "syntax")), None)
        if fault := fatal or next(iter(faults), None):
            result = replace(result, location=self._judge.sources.locate(fault.file, fault.line))
        blame = Blame() if fatal else self._blame()
        if blame.checks:
            credited = marked(result, self._task, self._attempts, blame.checks)
            # A helper outside this run's exercises has cost nothing yet.
            is_due = all(self._judge.is_graded(helper.name) for helper in blame.helpers)
            result = credited if is_due else result
            if credited.status == "passed":
                return _blamed_on(blame, result)
        if fault and len(faults) == len(self._failed):
            if helper := self._helper_at_fault(fault):
                said = diagnosis.describe_fault(fault).message
                return _waiting_for(
                    helper, result, f"It cannot work until your {helper} does. {said}"
                )
            if fault.kind == "unfinished" and len(fault.stack) <= 1 and not result.score:
                return replace(result, status="todo", message="Not finished yet.", checks=())
        if fatal:
            found = diagnosis.describe_fault(fatal)
            return replace(result, mistake=found.id, message=found.message, hint=found.hint)
        return self._explained(result, blame) if self._judge.seed is PUBLIC else result

    def _helper_at_fault(self, fault: Fault) -> str | None:
        """The innermost of the course's functions that was running, and fails by itself."""
        for name in reversed(fault.stack):
            if name != self._task.name and self._key.syllabus.knows(name):
                verdict = self._judge.verdict(name)
                if verdict and verdict.status in ("error", "timeout", "todo"):
                    return name
        return None

    def _blame(self) -> Blame:
        used = self._student.program.uses(self._task.name, self._key.helpers(self._task))
        wrong = {
            verdict.name: verdict
            for verdict in map(self._judge.verdict, used)
            if verdict and (verdict.status in ("failed", "error") or verdict.helper)
        }
        if not wrong:
            return Blame()
        return find_blame(self._key, self._task, self._attempts, self._student, wrong)

    def _explained(self, result: TaskResult, blame: Blame) -> TaskResult:
        attempts = self._attempts
        if all(attempt.trial.check.name in blame.checks for attempt in self._failed):
            attempts = [replace(attempt, passed=True) for attempt in attempts]
        found, more, example = diagnosis.explain(self._key, self._task, attempts, self._student)
        if blame.helpers:
            calls = f"It calls your {_are_wrong(blame, ', which')}"
            is_theirs = found.id and found.id in (*CONVENTIONS, *(h.mistake for h in blame.helpers))
            # A helper that is wrong on every input may well be what makes its caller raise.
            is_hopeless = any(not any(c.passed for c in h.checks) for h in blame.helpers)
            if is_theirs or (is_hopeless and all(attempt.fault for attempt in self._failed)):
                return _waiting_for(
                    blame.helpers[0].name, result, f"{calls}, so it cannot be judged yet."
                )
            more.append(f"{calls} too: fix that first.")
        return replace(
            result,
            mistake=found.id,
            message=" ".join(" ".join([found.message, *more]).split()),
            hint=found.hint,
            card=found.card,
            helper=next((helper.name for helper in blame.helpers), None),
            example=example,
        )


def _blamed_on(blame: Blame, result: TaskResult) -> TaskResult:
    said, first = f"It fails only because your {_are_wrong(blame)}", blame.helpers[0].name
    if result.status != "passed":
        return _waiting_for(first, result, f"{said}.")
    message = f"{said}, so it is credited: one mistake costs once."
    return replace(result, helper=first, message=message, location=None)


def _waiting_for(helper: str, result: TaskResult, message: str) -> TaskResult:
    hint = f"Fix {helper} first."
    return replace(result, mistake="wrong-helper", helper=helper, message=message, hint=hint)


def _are_wrong(blame: Blame, joint: str = "") -> str:
    names = [helper.name for helper in blame.helpers]
    return f"{listing(names)}{joint} {'is' if len(names) == 1 else 'are'} wrong"
