"""A closer look at a function that failed: is a helper to blame, and what is the mistake?"""

from dataclasses import replace

from grader.attempts import Attempt, attempt
from grader.authoring import Task
from grader.diagnosis import explain as diagnosis
from grader.display import listing
from grader.gradients import forward_names
from grader.judge import Judge, marked
from grader.keys import Key
from grader.replay import tells_something
from grader.results import TaskResult


class Inquiry:
    def __init__(self, judge: Judge, key: Key, task: Task, attempts: list[Attempt]) -> None:
        self._judge, self._key, self._task, self._attempts = judge, key, task, attempts
        self._failed = [a for a in diagnosis.most_telling_first(attempts) if not a.passed]
        faults = [a.fault for a in self._failed if a.fault]
        self._fatal = next((f for f in faults if f.kind in ("timeout", "crash", "syntax")), None)
        self._fault = self._fatal or next(iter(faults), None)
        forward = forward_names(task.gradient, attempts[0].trial) if task.gradient else []
        self._student = judge.student([task.name, *forward])

    def close(self) -> None:
        self._student.close()

    def conclude(self, result: TaskResult, explain: bool) -> TaskResult:
        task, fault = self._task, self._fault
        for failed in self._failed:
            self._key.vouch_for(task, failed.trial)
        result = self._judge.located(result, fault)
        if fault and len(self._failed) == len(self._attempts):
            if helper := self._helper_that_raised():
                message = f"{diagnosis.describe_fault(fault).message} That is in {helper}."
                hint = f"Finish {helper} first; this function cannot be checked without it."
                return replace(result, mistake="wrong-helper", helper=helper, message=message, hint=hint)
            if fault.kind == "unfinished" and len(fault.stack) <= 1:
                return replace(result, status="todo", message="Not finished yet.", checks=())
        if self._fatal:
            found = diagnosis.describe_fault(self._fatal)
            return replace(result, mistake=found.id, message=found.message, hint=found.hint)
        wrong, excused = self._wrong_helpers()
        if excused and all(map(self._judge.is_graded, wrong)):
            result = marked(result, task, self._attempts, excused)
        if excused and excused >= {a.trial.check.name for a in self._failed}:
            return self._blame(result, wrong)
        return self._explain(result, wrong, excused) if explain else result

    def _helper_that_raised(self) -> str | None:
        assert self._fault
        names = [self._fault.stack[-1:], self._fault.stack[1:]]
        for name in (name for group in names for name in group):
            if name != self._task.name and self._key.syllabus.knows(name):
                verdict = self._judge.verdict(name)
                if verdict and verdict.status != "passed":
                    return name
        return None

    def _wrong_helpers(self) -> tuple[list[str], frozenset[str]]:
        """The helpers that were called and are wrong, and the checks that they account for."""
        helpers = self._key.helpers(self._task)
        if not (self._failed and self._judge.mentions_twice(helpers)):
            return [], frozenset()
        wrong = [name for name in helpers if self._is_wrong(name)]
        if not wrong:
            return [], frozenset()
        self._student.begin(helpers)
        again = attempt(self._key.syllabus, [a.trial for a in self._failed], self._student)
        called = {name for a in again for _, o in a.calls for name, _, _ in o.helper_calls}
        wrong = [name for name in wrong if name in called]
        if not (wrong and tells_something(self._attempts)):
            return wrong, frozenset()
        return wrong, frozenset(self._key.excused(self._task, again, self._student, wrong))

    def _is_wrong(self, name: str) -> bool:
        verdict = self._judge.verdict(name)
        return bool(verdict and (verdict.status in ("failed", "error") or verdict.helper))

    def _blame(self, result: TaskResult, wrong: list[str]) -> TaskResult:
        said = f"It fails only because your {listing(wrong)} {'is' if len(wrong) == 1 else 'are'} wrong"
        if result.status == "passed":
            message = f"{said}, so it is credited: one mistake costs once."
            return replace(result, helper=wrong[0], message=message)
        hint = f"Fix {wrong[0]} first."
        return replace(result, mistake="wrong-helper", helper=wrong[0], message=f"{said}.", hint=hint)

    def _explain(self, result: TaskResult, wrong: list[str], excused: frozenset[str]) -> TaskResult:
        found, addition = diagnosis.explain(self._key, self._task, self._attempts, self._student)
        if wrong:
            addition += f" It calls your {listing(wrong)}, which is wrong too: fix that first."
        return replace(
            result,
            mistake=found.id,
            message=" ".join(f"{found.message} {addition}".split()),
            hint=found.hint,
            card=found.card,
            helper=next(iter(wrong), None),
            example=diagnosis.smallest_example(self._task, self._attempts),
        )
