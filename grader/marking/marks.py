"""Turns attempts into points: each check earns its share when all of its cases pass."""

from collections.abc import Collection
from dataclasses import replace

from grader.authoring import Task
from grader.marking.attempts import Attempt
from grader.results import CheckResult, Status, TaskResult

UNCHANGED = "arguments unchanged"


def marked(
    result: TaskResult, task: Task, attempts: list[Attempt], excused: Collection[str] = ()
) -> TaskResult:
    failed = [a for a in attempts if not a.passed and a.trial.check.name not in excused]
    missed = {attempt.trial.check.name for attempt in failed}
    checks = [CheckResult(check.name, check.name not in missed) for check in task.checks]
    weights = [check.weight for check in task.checks]
    changed = UNCHANGED not in excused and changed_arguments(task, attempts)
    # Doing no harm earns nothing by itself.
    if changed or any(check.passed for check in checks):
        checks.append(CheckResult(UNCHANGED, not changed))
        weights.append(1)
    earned = sum(weight for weight, check in zip(weights, checks, strict=True) if check.passed)
    status: Status = "passed" if all(check.passed for check in checks) else "failed"
    if kinds := {attempt.fault.kind for attempt in failed if attempt.fault}:
        status = "timeout" if "timeout" in kinds else "error"
    score = task.points if status == "passed" else round(task.points * earned / sum(weights), 2)
    return replace(result, status=status, score=score, checks=tuple(checks))


def changed_arguments(task: Task, attempts: list[Attempt]) -> list[str]:
    return sorted({name for a in attempts for name in a.changed}.difference(task.may_change))
