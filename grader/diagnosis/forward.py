"""Says whether a wrong gradient or its forward pass is at fault. It never changes a mark."""

from dataclasses import dataclass

import numpy as np

from grader.attempts import Attempt, CallFailed
from grader.authoring import Task
from grader.compare import Part
from grader.display import Labels, listing, show
from grader.gradients.declared import forward_names, parameter, surface_of
from grader.gradients.differences import SINGLE_RTOL
from grader.subjects import Student
from grader.syllabus import Syllabus


@dataclass(frozen=True)
class CrossCheck:
    sentence: str
    consistent: bool
    """Whether the gradient is that of the student's own forward pass."""


def cross_check(
    syllabus: Syllabus, task: Task, failed: list[Attempt], student: Student
) -> CrossCheck | None:
    wrong = [
        (attempt.trial, part)
        for attempt in failed
        if attempt.trial.call and not attempt.fault
        for part in attempt.trial.ruler.faults(attempt.value, attempt.trial.expected)
        if isinstance(part, Part) and np.isfinite(part.actual).all()
    ]
    if not (task.gradient and wrong):
        return None
    trial, part = wrong[0]
    names = forward_names(task.gradient, trial)
    if not all(map(student.program.is_started, names)):
        return None
    entry = trial.ruler.worst_entry(part)
    actual, expected = float(part.actual[entry]), float(part.expected[entry])
    rtol = min(SINGLE_RTOL, trial.ruler.tolerance.rtol)
    try:
        surface = surface_of(syllabus, student, task.gradient, trial)
        found = surface.at_entry(parameter(task.gradient, part.where), entry, actual, rtol)
    except (CallFailed, Exception):
        return None  # the forward pass has its own task, which reports this
    consistent, forward_is_right = found.admits(actual, rtol), found.admits(expected, rtol)
    if (consistent and forward_is_right) or not np.isfinite(found.value):
        return None
    forward = f"your own {listing(names)}" if names else "the forward function"
    place = Labels(task.returns, task.each).of(part.where, entry)
    said = (
        f"For {place} you return {show(actual, 4)}, and central "
        f"differences of {forward} give {show(found.value, 4)}"
    )
    if forward_is_right:
        return CrossCheck(f"{said}, so the fault is in the gradient, not the forward pass.", False)
    said += f", where {show(expected, 4)} is right"
    if consistent:
        return CrossCheck(f"{said}: the two agree, so fix the forward pass first.", True)
    return CrossCheck(f"{said}: both the forward pass and the gradient are wrong.", False)
