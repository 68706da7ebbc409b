"""General causes in a result's form: its order, its shape, and numbers that are not finite."""

from itertools import permutations

import numpy as np

from grader.diagnosis.findings import Evidence, Finding, Sample, is_same_type
from grader.marking.compare import Part, WrongForm
from grader.marking.runs import Run
from grader.values import as_array, children, listing, replaced, show

NUMBERS_ARE_RIGHT = "the numbers themselves are right"
NOTHING_RETURNED = Finding(
    "missing-return",
    "the result is None",
    "nothing is returned",
    "Make sure that every path through the function ends in `return`.",
)


def missing_return(evidence: Evidence) -> Finding | None:
    return NOTHING_RETURNED if all(s.actual is None for s in evidence.failing) else None


def swapped_results(evidence: Evidence) -> Finding | None:
    first = evidence.failing[0]
    if not isinstance(first.expected, tuple | list) or not isinstance(first.actual, tuple | list):
        return None
    size = len(first.expected)
    orders = [slice(None, None, -1), *(permutations(range(size)) if size <= 4 else ())]
    for order in orders:
        if all(_is_right_in_order(sample, order) for sample in evidence.failing):
            wanted = (
                f"({', '.join(evidence.labels.returns)})"
                if evidence.labels.returns
                else "the docstring"
            )
            how = "reverse" if isinstance(order, slice) and size > 2 else "the wrong"
            seen = f"the right values come back in {how} order"
            return Finding("swapped-results", seen, hint=f"Return them as in {wanted}.")
    if all(_is_right_with_pairs_swapped(sample) for sample in evidence.failing):
        seen = "the right values come back, but swapped within each pair"
        return Finding("swapped-results", seen, hint="Return them as in the docstring.")
    return None


def swapped_steps(failed: list[Run]) -> Finding | None:
    """Two values of a scenario, each of which is what the other should be."""
    runs = [run for run in failed if run.trial.check.scenario is failed[0].trial.check.scenario]
    if not all(run.trial.call and isinstance(run.value, dict) for run in runs):
        return None

    def is_right(run: Run, given: str, wanted: str) -> bool:
        actual, expected = run.value.get(given), run.trial.expected.get(wanted)
        return not run.trial.comparer.differences({wanted: actual}, {wanted: expected})

    wrong = [name for name in runs[0].trial.expected if not is_right(runs[0], name, name)]
    for other in wrong[1:] if len(runs) > 1 else ():
        if all(is_right(run, wrong[0], other) and is_right(run, other, wrong[0]) for run in runs):
            return Finding("swapped-results", f"{wrong[0]} and {other} have each other's values")
    return None


def _is_right_in_order(sample: Sample, order: slice | tuple[int, ...]) -> bool:
    actual = sample.actual
    if not isinstance(actual, tuple | list):
        return False
    if isinstance(order, slice):
        return not sample.comparer.differences(actual[order], sample.expected)
    reordered = [actual[i] for i in order] if len(actual) == len(order) else None
    return not sample.comparer.differences(reordered, sample.expected)


def _is_right_with_pairs_swapped(sample: Sample) -> bool:
    parts = [part for _, part in children(sample.actual) or ()]
    swapped = [part[::-1] if isinstance(part, tuple | list) else part for part in parts]
    return not sample.comparer.differences(swapped, sample.expected)


def transposed(evidence: Evidence) -> Finding | None:
    for sample in evidence.failing:
        turned = sample.actual
        for difference in sample.differences:
            array = as_array(difference.actual)
            if array is None or array.ndim != 2 or children(difference.expected) is not None:
                return None
            turned = replaced(turned, difference.where, array.T)
        if sample.comparer.differences(turned, sample.expected):
            return None
    name = evidence.label(evidence.wrong_places[0])
    hint = "Write down the shape of each factor, and of the product that you need."
    return Finding("transposed", f"{name} is the transpose of the right answer", hint=hint)


def wrong_form(evidence: Evidence) -> Finding | None:
    wrong_forms = [
        (s, f) for s in evidence.failing for f in s.differences if isinstance(f, WrongForm)
    ]
    if not wrong_forms:
        return None
    sample, wrong = wrong_forms[0]
    seen = evidence.describe(sample, wrong)
    actual, expected = as_array(wrong.actual), as_array(wrong.expected)
    is_named = isinstance(wrong.expected, tuple) and evidence.labels.returns
    if is_same_type(wrong.actual, wrong.expected) and not is_named:
        return Finding("wrong-length" if isinstance(wrong.expected, list | tuple) else None, seen)
    if wrong.actual is None and evidence.labels.is_scenario and expected is not None:
        return Finding(
            None, seen, hint="Look for a missing `return`, or an attribute that is not set."
        )
    if actual is None or expected is None or children(wrong.expected) is not None:
        return Finding("wrong-type", seen, hint="Check what the function should return.")
    if actual.size == expected.size:
        if not sample.comparer.wrong(
            Part(wrong.where, actual.reshape(expected.shape), expected)
        ).any():
            hint = "Look for `keepdims`, a reshape or a flatten that should not be there."
            return Finding("wrong-shape", seen, NUMBERS_ARE_RIGHT, hint)
    elif expected.ndim == 1 and actual.shape == (expected.size,) * 2:
        cause = "a column and a row were broadcast against each other"
        return Finding("broadcast", seen, cause, "Shapes (n, 1) and (n,) combine to (n, n).")
    for fewer, more, cause in (
        (actual, expected, "it is {} of the right answer, which should not be reduced"),
        (expected, actual, "the right answer is {} of yours, so a reduction is missing"),
    ):
        if reduction := _reduction(fewer, more):
            return Finding("wrong-shape", seen, cause.format(reduction))
    return Finding("wrong-shape", seen, hint="Print the shape of each intermediate value.")


def _reduction(fewer: np.ndarray, more: np.ndarray) -> str | None:
    if not 0 < fewer.size < more.size:
        return None
    for axis in (None, *range(more.ndim)):
        for name, reduced in (("the sum", more.sum(axis)), ("the mean", more.mean(axis))):
            if reduced.size == fewer.size and np.allclose(reduced.ravel(), fewer.ravel(), 1e-4, 0):
                return name if axis is None else f"{name} over axis {axis}"
    return None


def not_finite(evidence: Evidence) -> Finding | None:
    """Only where that is all that is wrong."""
    found = []
    for sample in evidence.failing:
        if not (spoilt := [p for p in sample.parts if not np.isfinite(p.actual).all()]):
            return None
        found += [(sample, part) for part in spoilt if sample.comparer.wrong(part).any()]
    if not found:
        return None
    part = found[0][1]
    values = listing(sorted(map(show, np.unique(part.actual[~np.isfinite(part.actual)]))))
    seen = f"{evidence.label(part.where)} {'has' if part.actual.ndim else 'is'} {values}"
    hint = "Look for exp of a large number, the log of 0, or 0 divided by 0."
    return Finding("not-finite", f"{seen} where a finite number is expected", hint=hint)
