"""A task's cases can be drawn again, keep a secret, and fit what the task says of its function."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.authoring import Task
from grader.course.syllabus import PUBLIC
from grader.marking.key import LiveKey
from grader.marking.runs import Trial
from grader.sandbox.worker.plain import Opaque, encode, to_plain
from grader.values import children, leaves


def case_problems(key: LiveKey, task: Task) -> Iterator[str]:
    for problem in _problems(key, task):
        yield f"{key.syllabus.checks_file(task.name)}: {problem}"


def _problems(key: LiveKey, task: Task) -> Iterator[str]:
    trials, other_seed = key.trials(task, PUBLIC), key.trials(task, 0)
    again = _drawn([c for check in task.checks for c in key.syllabus.cases(task, check, PUBLIC)])
    if _drawn([trial.case for trial in trials]) != again:
        yield f"the cases of {task.name} differ for one seed. Draw only from their `rng`."
    is_compared = all(trial.call for trial in trials) and any(leaves(dict(trials[0].case)))
    if is_compared and _drawn([t.case for t in other_seed]) == again:
        yield f"{task.name} has the same cases for any seed, so none is secret. Draw from `rng`."
    if task.batch and not any(task.batch in trial.case for trial in trials):
        yield f"no case of {task.name} has a value named {task.batch!r}. Fix its `batch`."
    for trial in trials:
        if trial.call:
            yield from _result_problems(task, trial)


def _result_problems(task: Task, trial: Trial) -> Iterator[str]:
    assert trial.call
    calls = filter(None, (trial.call, trial.call.cache_from))
    if any(isinstance(v, np.random.Generator) for c in calls for v in c.arguments.values()):
        yield (
            f"{task.name} depends on random draws, so right answers can differ from the reference. "
            f"Give the check {trial.check.name!r} a `measure`."
        )
    if task.returns and len(children(trial.expected) or ()) != len(task.returns):
        yield f"{task.name} does not return {len(task.returns)} parts. Name each in `returns`."
    if _is_opaque(trial.expected):
        yield f"{task.name} returns an object that cannot be compared. Use arrays, or a CACHE."


def _drawn(cases: list[Any]) -> bytes:
    return encode(to_plain(cases))


def _is_opaque(value: Any) -> bool:
    return isinstance(value, Opaque) or any(_is_opaque(part) for _, part in children(value) or ())
