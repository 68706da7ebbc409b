"""A closer look at a function that failed: is a helper to blame, and what is the mistake?"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from grader.authoring import Task
from grader.course.syllabus import PUBLIC
from grader.diagnosis import explain as diagnosis
from grader.diagnosis.faults import describe_fault
from grader.diagnosis.probes import CONVENTIONS
from grader.display import listing
from grader.marking.attempts import Attempt
from grader.marking.blame import Blame, find_blame
from grader.marking.marks import marked
from grader.marking.subjects import Student
from grader.results import TaskResult
from grader.sandbox.worker.messages import Fault

if TYPE_CHECKING:
    from grader.marking.judge import Judge

_OF_FORM = ("broadcast", "wrong-shape", "wrong-type")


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
                said = describe_fault(fault).message
                return _waiting_for(
                    helper, result, f"It cannot work until your {helper} does. {said}"
                )
            if fault.kind == "unfinished" and len(fault.stack) <= 1 and not result.score:
                message = "Not finished yet: it still raises NotImplementedError."
                return replace(result, status="todo", message=message, checks=())
        if fatal:
            found = describe_fault(fatal)
            return replace(result, mistake=found.id, message=found.message, hint=found.hint)
        return self._explained(result, blame) if self._judge.seed is PUBLIC else result

    def _helper_at_fault(self, fault: Fault) -> str | None:
        """The innermost of the course's functions that was running, and fails by itself."""
        if fault.kind == "syntax":  # code that does not parse is on no stack
            place = self._judge.sources.locate(fault.file, fault.line)
            suspects: Iterable[TaskResult] = (
                v for v in self._helpers_used() if v.location == place
            )
        else:
            running = [name for name in reversed(fault.stack) if name != self._task.name]
            known = filter(self._key.syllabus.knows, running)
            suspects = filter(None, map(self._judge.verdict, known))
        return next((_cause(v) for v in suspects if v.status in ("error", "timeout", "todo")), None)

    def _helpers_used(self) -> list[TaskResult]:
        used = self._student.program.uses(self._task.name, self._key.helpers(self._task))
        return list(filter(None, map(self._judge.verdict, used)))

    def _blame(self) -> Blame:
        wrong = {
            v.name: v for v in self._helpers_used() if v.status in ("failed", "error") or v.helper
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
            # With a wrong helper, right code too raises or returns the wrong shape.
            is_shape = found.id in _OF_FORM or any(map(_choked, self._failed))
            if is_theirs or (is_shape and not found.card):
                said = "" if is_theirs else f" {found.message}"
                message = f"{calls}, so it cannot be judged yet.{said}"
                return _waiting_for(_causes(blame)[0], result, message)
            more.append(f"{calls} too: fix that first.")
        return replace(
            result,
            mistake=found.id,
            message=" ".join(" ".join([found.message, *more]).split()),
            hint=found.hint,
            card=found.card,
            helper=next(iter(_causes(blame)), None),
            example=example,
        )


def _blamed_on(blame: Blame, result: TaskResult) -> TaskResult:
    said, first = f"It fails only because your {_are_wrong(blame)}", _causes(blame)[0]
    if result.status != "passed":
        return _waiting_for(first, result, f"{said}.")
    message = f"{said}, so it is credited: one mistake costs once."
    return replace(result, helper=first, message=message, location=None)


def _waiting_for(helper: str, result: TaskResult, message: str) -> TaskResult:
    hint = f"Fix {helper} first."
    return replace(result, mistake="wrong-helper", helper=helper, message=message, hint=hint)


def _choked(attempt: Attempt) -> bool:
    """Whether it raised what a value of the wrong shape or type would cause."""
    errors = ("ValueError", "TypeError", "IndexError", "AttributeError")
    return bool(attempt.fault and attempt.fault.text.startswith(errors))


def _cause(helper: TaskResult) -> str:
    """The helper, or the one behind it if it has no fault of its own."""
    is_blameless = helper.status == "passed" or helper.mistake == "wrong-helper"
    return helper.helper if is_blameless and helper.helper else helper.name


def _causes(blame: Blame) -> list[str]:
    return list(dict.fromkeys(map(_cause, blame.helpers)))


def _are_wrong(blame: Blame, joint: str = "") -> str:
    names = _causes(blame)
    return f"{listing(names)}{joint} {'is' if len(names) == 1 else 'are'} wrong"
