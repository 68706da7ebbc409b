"""One mistake costs once: which of a function's failed checks are its helpers' fault."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from grader.authoring import Task, Tolerance
from grader.course.keys.base import Key
from grader.marking.attempts import Attempt, attempt
from grader.marking.compare import leaves, same_values
from grader.marking.marks import UNCHANGED, changed_arguments
from grader.marking.mended import passed_once_mended
from grader.marking.subjects import Student
from grader.results import CheckResult, TaskResult


@dataclass(frozen=True)
class Blame:
    helpers: list[TaskResult] = field(default_factory=list)
    """Those that were called, and are wrong."""
    checks: set[str] = field(default_factory=set)
    """Those that they alone account for."""


def find_blame(
    key: Key, task: Task, attempts: list[Attempt], student: Student, wrong: Mapping[str, TaskResult]
) -> Blame:
    """Makes the calls again, now with those of the helpers recorded."""
    student.begin(key.helpers(task))
    raised = any(attempt.fault for attempt in attempts)
    trials = [a.trial for a in attempts if raised or a.changed or not a.passed]
    again = attempt(key.syllabus, trials, student)
    called = set().union(*(a.helpers_called for a in again))
    helpers = {name: verdict for name, verdict in wrong.items() if name in called}
    checks = set()
    if helpers and _tells_something(attempts):
        checks = key.excused(task, again, student, helpers)
    careless = [name for name, v in helpers.items() if CheckResult(UNCHANGED, False) in v.checks]
    if changed_arguments(task, again) and all(_handed_on(task, a, careless) for a in again):
        checks.add(UNCHANGED)
    if any(not a.passed and a.trial.check.name not in checks for a in attempts):
        # Those that are credited themselves have nothing to mend.
        causes = [name for name, verdict in helpers.items() if verdict.status != "passed"]
        checks |= passed_once_mended(key, task, attempts, student, causes)
    return Blame(list(helpers.values()), checks)


def _tells_something(attempts: list[Attempt]) -> bool:
    """A helper that returns only zeros or NaN would excuse any code at all."""
    arrays = [array for a in attempts for _, o in a.calls for _, array in leaves(o.value)]
    return len({v for array in arrays for v in array[np.isfinite(array)][:20]}) > 1


def _handed_on(task: Task, attempt: Attempt, careless: list[str]) -> bool:
    """Whether each changed argument was still whole when a careless helper got it."""
    for call, outcome in attempt.calls:
        given = [a for name, args, _ in outcome.helper_calls if name in careless for a in args]
        for name in set(outcome.changed).difference(task.may_change):
            if not any(same_values(one, call.arguments.get(name), Tolerance()) for one in given):
                return False
    return True
