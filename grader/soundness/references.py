"""The references pass as a submission, and their gradients agree with central differences."""

from collections.abc import Iterable, Iterator

import numpy as np

from grader.authoring import Gradient, Task
from grader.engine import Grader
from grader.gradients.declared import surface_of
from grader.gradients.verdict import Examination
from grader.marking.key import LiveKey
from grader.marking.runs import CallFailed, Trial
from grader.submission.files import Submission


def submission_problems(grader: Grader, exercise: str, seeds: Iterable[int]) -> Iterator[str]:
    course = grader.key.syllabus.course
    path = course.reference(exercise)
    submission = Submission({file.name: file.read_bytes() for file in path.parent.glob("*.py")})
    for seed in seeds:
        result = grader.grade(submission, seed, [exercise])
        for task in result.tasks:
            if task.status != "passed":
                yield (
                    f"{path}: handed in as a submission, {task.name} does not pass. {task.message} "
                    "A reference must be repeatable, keep to the limits, and import only "
                    "libraries and other references."
                )
        if not result.passed:
            return


def gradient_problems(key: LiveKey, task: Task, seeds: Iterable[int]) -> Iterator[str]:
    if not task.gradient:
        return
    reference = key.syllabus.course.reference(key.syllabus.exercise_of(task.name))
    checks = key.syllabus.checks_file(task.name)
    for seed in seeds:
        for trial in key.trials(task, seed):
            if trial.call and (problem := _disagreement(key, task.gradient, trial, seed)):
                yield (
                    f"{reference}: {task.name} is not the gradient that it is said to be, on "
                    f"{trial.check.name!r}. {problem} Fix it, or its Gradient in {checks}."
                )
                return


def _disagreement(key: LiveKey, gradient: Gradient, trial: Trial, seed: int) -> str | None:
    single = isinstance(gradient.wrt, str)
    wrt = (gradient.wrt,) if isinstance(gradient.wrt, str) else gradient.wrt
    for name in filter(None, (*wrt, gradient.upstream)):
        if name not in trial.case:
            return f"The case has no value named {name!r}."
    if len(wrt) == 1 and not single and isinstance(trial.expected, np.ndarray):
        return f"It returns one array and not a tuple, so wrt must be {wrt[0]!r} and not a tuple."
    claimed = (trial.expected,) if single else trial.expected
    surface = surface_of(key.syllabus, key.runner(), gradient, trial)
    try:
        examination = Examination(surface, trial.case, wrt, claimed, entry_by_entry=0)
        finding = examination.finding(np.random.default_rng(seed))
    except CallFailed as failed:
        return f"The forward pass raises {failed.fault.text}."
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        return f"The upstream must have the form of the forward pass's result ({error})."
    return finding.message if finding else None
