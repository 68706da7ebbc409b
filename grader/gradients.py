"""Differences of a subject's own forward function, taken through ordinary calls."""

from typing import Any

import numpy as np

from grader.attempts import Caller, Trial
from grader.authoring import CACHE, Gradient
from grader.compare import Where, leaves, replaced
from grader.differences import SINGLE_RTOL, Slope, slope
from grader.subjects import Subject
from grader.syllabus import Signature, Syllabus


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


def entry_slope(
    syllabus: Syllabus,
    subject: Subject,
    gradient: Gradient,
    trial: Trial,
    place: tuple[Where, tuple[int, ...]],
    claimed: float,
) -> Slope:
    """Raises CallFailed, or any error, if the forward pass fails or returns the wrong form."""
    where, entry = parameter(gradient, place[0]), place[1]
    start = dict(leaves(dict(trial.case)))[where]
    caller = Caller(syllabus, subject)

    def terms(distance: float) -> np.ndarray:
        moved = start.copy()
        moved[entry] += distance
        case = replaced(dict(trial.case), where, moved if moved.ndim else float(moved))
        if callable(gradient.of):
            return flattened(caller.apply(gradient.of, case))
        value = caller.make(syllabus.call(gradient.of, case))
        if CACHE in (returns := syllabus.task(gradient.of).returns):
            value = [part for name, part in zip(returns, value, strict=True) if name != CACHE]
        return flattened(value)

    upstream = gradient.upstream
    weights = flattened(trial.case[upstream]) if upstream else np.ones_like(terms(0))
    return slope(terms, weights, claimed, min(SINGLE_RTOL, trial.ruler.tolerance.rtol))


def flattened(value: Any) -> np.ndarray:
    return np.concatenate([array.ravel() for _, array in leaves(value)])
