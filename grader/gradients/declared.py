"""The forward pass that a task's `Gradient` declares, reached through ordinary calls."""

from typing import Any

from grader.authoring import CACHE, Gradient
from grader.course.syllabus import Signature, Syllabus
from grader.gradients.surface import Surface
from grader.marking.runners import Runner
from grader.marking.runs import Caller, Trial
from grader.values import Where


def forward_names(gradient: Gradient, trial: Trial) -> list[str]:
    """The course's functions that the forward pass is made of."""
    if isinstance(gradient.of, str):
        return [gradient.of]
    return [name for name in Signature.of(gradient.of).required if name not in trial.case]


def parameter(gradient: Gradient, where: Where) -> Where:
    """The place in a case of the parameter whose gradient is at `where` in the result."""
    if isinstance(gradient.wrt, str):
        return (gradient.wrt, *where)
    return (gradient.wrt[int(where[0])], *where[1:])


def surface_of(syllabus: Syllabus, runner: Runner, gradient: Gradient, trial: Trial) -> Surface:
    """Using it raises CallFailed, or any error, if the forward pass fails or has the wrong form."""

    def forward(case: dict[str, Any]) -> Any:
        caller = Caller(syllabus, runner)
        if callable(gradient.of):
            return caller.apply(gradient.of, case)
        value = caller.make(syllabus.call(gradient.of, case))
        if CACHE in (returns := syllabus.task(gradient.of).returns):
            return [part for name, part in zip(returns, value, strict=True) if name != CACHE]
        return value

    upstream = trial.case[gradient.upstream] if gradient.upstream else None
    return Surface(forward, dict(trial.case), upstream)
