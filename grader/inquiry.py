"""A closer look at a function that failed: is a helper to blame, and what is the mistake?"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from grader.attempts import Attempt, attempt
from grader.authoring import Task
from grader.compare import leaves
from grader.diagnosis import explain as diagnosis
from grader.display import listing
from grader.gradients.declared import forward_names
from grader.marks import marked
from grader.results import TaskResult
from grader.syllabus import PUBLIC
from grader.worker.messages import Fault

if TYPE_CHECKING:
    from grader.judge import Judge

WRONG_HELPER = "wrong-helper"


class Inquiry:
    def __init__(self, judge: "Judge", task: Task, attempts: list[Attempt]) -> None:
        self._judge, self._key, self._task, self._attempts = judge, judge.key, task, attempts
        self._failed = [a for a in diagnosis.most_telling_first(attempts) if not a.passed]
        forward = forward_names(task.gradient, attempts[0].trial) if task.gradient else []
        self._student = judge.student([task.name, *forward, *self._key.helpers(task)])

    def close(self) -> None:
        self._student.close()

    def conclude(self, result: TaskResult) -> TaskResult:
        for failed in self._failed:
            self._key.vouch_for(self._task, failed.trial)
        faults = [a.fault for a in self._failed if a.fault]
        fatal = next((f for f in faults if f.kind in ("timeout", "crash", "syntax")), None)
        if fault := fatal or next(iter(faults), None):
            result = replace(result, location=self._judge.sources.locate(fault.file, fault.line))
            always = len(faults) == len(self._attempts)
            if always and (helper := self._helper_at_fault(fault)):
                return _stopped_by(helper, result, fault)
            if always and fault.kind == "unfinished" and len(fault.stack) <= 1:
                return replace(result, status="todo", message="Not finished yet.", checks=())
        if fatal:
            found = diagnosis.describe_fault(fatal)
            return replace(result, mistake=found.id, message=found.message, hint=found.hint)
        wrong, excused = self._wrong_helpers()
        if excused and all(map(self._judge.is_graded, wrong)):
            result = marked(result, self._task, self._attempts, excused)
        only_them = excused and excused >= {a.trial.check.name for a in self._failed}
        if only_them and (result.status == "passed" or not all(map(self._judge.is_graded, wrong))):
            return _blamed_on(wrong, result)
        return self._explained(result, wrong, excused) if self._judge.seed is PUBLIC else result

    def _helper_at_fault(self, fault: Fault) -> str | None:
        """The innermost of the course's functions that was running, and fails by itself."""
        for name in reversed(fault.stack):
            if name != self._task.name and self._key.syllabus.knows(name):
                verdict = self._judge.verdict(name)
                if verdict and verdict.status in ("error", "timeout", "todo"):
                    return name
        return None

    def _wrong_helpers(self) -> tuple[list[str], set[str]]:
        """The helpers that were called and are wrong, and the checks that they account for."""
        helpers = self._key.helpers(self._task)
        used = self._student.program.uses(self._task.name, helpers)
        wrong = [name for name in used if self._is_wrong(name)]
        if not (self._failed and wrong):
            return [], set()
        self._student.begin(helpers)
        again = attempt(self._key.syllabus, [a.trial for a in self._failed], self._student)
        called = {name for a in again for _, o in a.calls for name, _, _ in o.helper_calls}
        wrong = [name for name in wrong if name in called]
        if not (wrong and _tells_something(self._attempts)):
            return wrong, set()
        return wrong, self._key.excused(self._task, again, self._student, wrong)

    def _is_wrong(self, name: str) -> bool:
        verdict = self._judge.verdict(name)
        return bool(verdict and (verdict.status in ("failed", "error") or verdict.helper))

    def _explained(self, result: TaskResult, wrong: list[str], excused: set[str]) -> TaskResult:
        if excused >= {a.trial.check.name for a in self._failed}:
            attempts = [replace(a, passed=True) for a in self._attempts]
        else:
            attempts = self._attempts
        found, more, example = diagnosis.explain(self._key, self._task, attempts, self._student)
        if wrong:
            more.append(f"It calls your {_are_wrong(wrong, ', which')} too: fix that first.")
        return replace(
            result,
            mistake=found.id,
            message=" ".join(" ".join([found.message, *more]).split()),
            hint=found.hint,
            card=found.card,
            helper=next(iter(wrong), None),
            example=example,
        )


def _tells_something(attempts: list[Attempt]) -> bool:
    """A helper that returns only zeros or NaN would excuse any code at all."""
    arrays = [array for a in attempts for _, o in a.calls for _, array in leaves(o.value)]
    return len({v for array in arrays for v in array[np.isfinite(array)][:20]}) > 1


def _stopped_by(helper: str, result: TaskResult, fault: Fault) -> TaskResult:
    message = (
        f"It cannot be checked until your {helper} runs. {diagnosis.describe_fault(fault).message}"
    )
    hint = f"Fix {helper} first."
    return replace(result, mistake=WRONG_HELPER, helper=helper, message=message, hint=hint)


def _blamed_on(wrong: list[str], result: TaskResult) -> TaskResult:
    said = f"It fails only because your {_are_wrong(wrong)}"
    if result.status == "passed":
        message = f"{said}, so it is credited: one mistake costs once."
        return replace(result, helper=wrong[0], message=message, location=None)
    hint = f"Fix {wrong[0]} first."
    return replace(result, mistake=WRONG_HELPER, helper=wrong[0], message=f"{said}.", hint=hint)


def _are_wrong(names: list[str], joint: str = "") -> str:
    return f"{listing(names)}{joint} {'is' if len(names) == 1 else 'are'} wrong"
