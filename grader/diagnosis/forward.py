"""Says whether a wrong gradient or its forward pass is at fault. It never changes a mark."""

from dataclasses import dataclass

import numpy as np

from grader.authoring import Task
from grader.course.syllabus import Syllabus
from grader.gradients.declared import forward_names, parameter, surface_of
from grader.gradients.differences import SINGLE_RTOL
from grader.marking.compare import Part
from grader.marking.runners import WorkerRunner
from grader.marking.runs import CallFailed, Run
from grader.values import Labels, listing, show


@dataclass(frozen=True)
class CrossCheck:
    sentence: str
    consistent: bool
    """Whether the gradient is that of the student's own forward pass."""


def cross_check(
    syllabus: Syllabus, task: Task, failed: Run, runner: WorkerRunner
) -> CrossCheck | None:
    """On the case that the message speaks of, if nothing but its numbers is wrong."""
    if not (task.gradient and failed.trial.call) or failed.fault:
        return None
    trial = failed.trial
    differences = trial.comparer.differences(failed.value, trial.expected)
    wrong = [p for p in differences if isinstance(p, Part) and np.isfinite(p.actual).all()]
    if (
        not wrong
        or len(wrong) < len(differences)
        or not (place := parameter(task.gradient, trial, wrong[0].where))
    ):
        return None
    part = wrong[0]
    names = forward_names(task.gradient, trial)
    if not names or {*names} & {*runner.stubs}:
        return None
    entry = trial.comparer.worst_entry(part)
    actual, expected = float(part.actual[entry]), float(part.expected[entry])
    rtol = min(SINGLE_RTOL, trial.comparer.tolerance.rtol)
    try:
        with runner.including(names) as both_passes:
            if not all(map(both_passes.program.is_started, names)):
                return None
            both_passes.begin()
            surface = surface_of(syllabus, both_passes, task.gradient, trial)
            found = surface.at_entry(place, entry, expected, rtol)
    except (CallFailed, Exception):
        return None  # the forward pass has its own task, which reports this
    consistent, forward_is_right = found.admits(actual, rtol), found.admits(expected, rtol)
    if (consistent and forward_is_right) or not np.isfinite(found.value):
        return None
    is_scenario = bool(trial.check.scenario)
    said = f"Central differences of your own {task.gradient.of if is_scenario else listing(names)}"
    label = Labels(task.returns, task.each, is_scenario).of(part.where, entry)
    if forward_is_right:
        verdict = "so the fault is in the gradient, not the forward pass"
        return CrossCheck(f"{said} confirm {show(expected, 4)} for {label}, {verdict}.", False)
    said += f" give {show(found.value, 4)} for {label}, where {show(expected, 4)} is right"
    if consistent:
        return CrossCheck(f"{said}: the two agree, so fix the forward pass first.", True)
    said += f" and you return {show(actual, 4)}"
    return CrossCheck(f"{said}: both the forward pass and the gradient are wrong.", False)
