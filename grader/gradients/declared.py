"""The forward pass that a task's `Gradient` declares, reached through ordinary calls."""

from typing import Any

from grader.authoring import CACHE, Gradient
from grader.course.syllabus import Signature, Syllabus
from grader.gradients.surface import Surface
from grader.marking.runners import Runner
from grader.marking.runs import Caller, Trial
from grader.values import Where


def forward_names(gradient: Gradient, trial: Trial) -> list[str]:
    """The tasks that the forward pass is made of."""
    if trial.check.scenario:
        return [trial.task.name]
    if isinstance(gradient.of, str):
        return [gradient.of]
    return [name for name in Signature.of(gradient.of).required if name not in trial.case]


def claims(gradient: Gradient, trial: Trial) -> dict[str, Where]:
    """Each parameter that the trial's result has a gradient for, and where in the result."""
    names = (gradient.wrt,) if isinstance(gradient.wrt, str) else gradient.wrt
    if trial.check.scenario:
        yielded = trial.expected if gradient.of in trial.expected else ()
        return {name: (f"d{name}",) for name in names if f"d{name}" in yielded}
    return {name: (n,) * (names is gradient.wrt) for n, name in enumerate(names)}


def parameter(gradient: Gradient, trial: Trial, where: Where) -> Where | None:
    """The place in the case of the parameter whose gradient is at `where` in the result."""
    found = claims(gradient, trial).items()
    return next(((n, *where[len(at) :]) for n, at in found if where[: len(at)] == at), None)


def surface_of(syllabus: Syllabus, runner: Runner, gradient: Gradient, trial: Trial) -> Surface:
    """Using it raises CallFailed, or any error, if the forward pass fails or has the wrong form."""

    def forward(case: dict[str, Any]) -> Any:
        caller = Caller(syllabus, runner)
        if trial.check.scenario:
            return caller.make(syllabus.call_for(trial.task, trial.check, case))[gradient.of]
        if callable(gradient.of):
            return caller.apply(gradient.of, case)
        value = caller.make(syllabus.call(gradient.of, case))
        if CACHE in (returns := syllabus.task(gradient.of).returns):
            return [part for name, part in zip(returns, value, strict=True) if name != CACHE]
        return value

    upstream = trial.case[gradient.upstream] if gradient.upstream else None
    return Surface(forward, dict(trial.case), upstream)
