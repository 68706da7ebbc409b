"""General causes in a result's numbers. Each is a guess that must fit every case to be told."""

from collections.abc import Callable, Iterator
from itertools import product
from math import isclose
from typing import Any

import numpy as np

from grader.diagnosis.findings import Evidence, Finding, Sample
from grader.marking.compare import Part
from grader.values import Where, as_array, listing, show

Guess = Callable[[Sample, Part], Any]
_ROUND_FACTORS = (1, -1, 2, -2, 0.5, -0.5)


def _wrong_parts(evidence: Evidence, places: list[Where]) -> list[tuple[Sample, Part]]:
    """Every case of the places that are wrong somewhere, but for overflows."""
    pairs = [(s, part) for s in evidence.samples for part in s.parts if part.where in places]
    return [(sample, part) for sample, part in pairs if np.isfinite(part.actual).all()]


def _fits(pairs: list[tuple[Sample, Part]], guess: Guess) -> bool:
    def agrees(sample: Sample, part: Part) -> bool:
        value = guess(sample, part)
        return np.shape(value) in ((), part.actual.shape) and sample.agrees(part, value)

    return all(agrees(sample, part) for sample, part in pairs)


def simple_relation(evidence: Evidence) -> Finding | None:
    """One relation for all the wrong parts or, failing that, for the first that has one."""
    places = evidence.wrong_places
    for chosen in [places, *([place] for place in places[: 6 * (len(places) > 1)])]:
        pairs = _wrong_parts(evidence, chosen)
        wrong = [(sample, part) for sample, part in pairs if sample.comparer.wrong(part).any()]
        if not wrong:
            continue
        names = evidence.labels.of_some(chosen, evidence.places)
        subject = f"{listing(names)} {'is' if len(names) == 1 else 'are'}"
        for finding, guess in _relations(evidence, subject, wrong):
            if _fits(pairs, guess):
                return finding
    return None


def _relations(
    evidence: Evidence, subject: str, wrong: list[tuple[Sample, Part]]
) -> Iterator[tuple[Finding, Guess]]:
    sample, part = wrong[0]
    yield Finding("always-zero", f"{subject} always 0"), lambda s, p: 0
    for name in sample.arguments:
        finding = Finding("argument-returned", f"{subject} just the argument {name}, unchanged")
        yield finding, lambda s, p, name=name: _argument(s, name)  # type: ignore[misc]
    if part.actual.ndim or not part.is_whole:  # two small counts are always some ratio apart
        yield from _factors(evidence, subject, wrong)
    if sum(p.actual.size for _, p in wrong) > (2 if part.is_whole else 1):
        offset = float((part.actual - part.expected).mean())
        how = f"{show(abs(offset), 4)} too {'large' if offset > 0 else 'small'}"
        yield (
            Finding("constant-offset", f"{subject} always {how}"),
            lambda s, p: p.expected + offset,
        )
    hint = "An array of integers drops the fraction of whatever is stored in it."
    truncated = Finding("rounded", f"{subject} cut off to whole numbers", hint=hint)
    yield truncated, lambda s, p: np.trunc(p.expected)
    for digits in range(5) if any(p.actual.any() for _, p in wrong) else ():
        rounded = Finding(
            "rounded", f"{subject} rounded to {digits} decimals", hint="Do not round."
        )
        yield rounded, lambda s, p, digits=digits: p.expected.round(digits)  # type: ignore[misc]
    hint = "A reshape is not a transpose, and an axis may be the wrong one."
    yield (
        Finding(
            "entries-misplaced",
            f"{subject} made of the right numbers in the wrong places",
            hint=hint,
        ),
        _sorted_alike,
    )


def _argument(sample: Sample, name: str) -> Any:
    array = as_array(sample.arguments.get(name))
    return np.nan if array is None else array


def _sorted_alike(_: Sample, part: Part) -> np.ndarray:
    ranks = part.actual.ravel().argsort().argsort()
    return np.sort(part.expected, axis=None)[ranks].reshape(part.actual.shape)


def _factors(
    evidence: Evidence, subject: str, wrong: list[tuple[Sample, Part]]
) -> Iterator[tuple[Finding, Guess]]:
    first, part = max(wrong[:3], key=lambda pair: bool(pair[1].expected.any()))
    ratio = float(np.sum(part.actual * part.expected) / np.sum(part.expected**2))
    left_over = np.linalg.norm(part.actual - ratio * part.expected)
    if not (np.isfinite(ratio) and ratio) or left_over > np.linalg.norm(part.actual) / 10:
        return
    seen = f"{subject} {_times(ratio)}"
    if _is_near(ratio, -1):
        finding = Finding("sign-flipped", seen, hint="Check the order of each subtraction.")
        yield finding, lambda s, p: -p.expected
    constant = Finding("constant-factor", seen, hint="Compare each constant with the formula.")
    # A factor that is the same for several shapes is a constant, even if one side has its size.
    shapes_differ = any(sample.shapes != first.shapes for sample, _ in wrong)
    is_round = any(_is_near(ratio, factor) for factor in _ROUND_FACTORS)
    has_support = is_round or len({v for _, p in wrong[:5] for v in p.expected.flat[:5] if v}) > 1
    if has_support and (shapes_differ or is_round):
        yield constant, lambda s, p: ratio * p.expected
    sizes = [(phrase, size, size(first)) for phrase, size in _sizes(evidence, first)]
    forms = sorted(product(_ROUND_FACTORS, (1, -1, 2, -2)), key=lambda form: not _is_exact(*form))
    for (factor, power), (phrase, size, here) in product(forms, sizes):
        # Twice a size, or its square, may fit by chance, unless the factor follows that size.
        if _is_near(ratio, factor * here**power) and (
            _is_exact(factor, power) or len({size(sample) for sample, _ in wrong}) > 1
        ):
            hint = "Check where the formula sums and where it averages."
            finding = Finding("size-factor", f"{seen}, and {phrase.format(show(here))}", hint=hint)
            yield finding, _scaled(factor, size, power)
    if has_support:
        yield constant, lambda s, p: ratio * p.expected


def _is_exact(factor: float, power: int) -> bool:
    return abs(factor) == abs(power) == 1


def _scaled(factor: float, size: Callable[[Sample], np.float64], power: int) -> Guess:
    return lambda sample, part: factor * size(sample) ** power * part.expected


def _sizes(
    evidence: Evidence, first: Sample
) -> Iterator[tuple[str, Callable[[Sample], np.float64]]]:
    """The sides of the arguments, and those that are plain numbers, the batch's first."""

    def side(name: str, axis: int | None) -> Callable[[Sample], np.float64]:
        def size(sample: Sample) -> np.float64:
            array = np.asarray(_argument(sample, name))
            if axis is None:
                return np.float64(array.size if array.ndim else array)
            return np.float64(array.shape[axis] if axis < array.ndim else 1)

        return size

    for name in sorted(first.arguments, key=lambda name: name != evidence.batch):
        if (array := as_array(first.arguments[name])) is None:
            continue
        if name == evidence.batch:
            yield "the batch has {} rows", side(name, 0)
        if array.ndim == 2:
            yield f"{name} has {{}} rows", side(name, 0)
            yield f"{name} has {{}} columns", side(name, 1)
        elif array.ndim > 2:
            for axis in range(array.ndim):
                yield f"axis {axis} of {name} has length {{}}", side(name, axis)
        yield f"{name} has {{}} entries" if array.ndim else f"{name} is {{}}", side(name, None)


def _times(ratio: float) -> str:
    size = abs(ratio)
    amount = f"{size:.4g} times too large" if size > 1 else f"{1 / size:.4g} times too small"
    if ratio > 0:
        return amount
    return "right but for the sign" if _is_near(size, 1) else f"{amount}, with the wrong sign"


def _is_near(ratio: float, factor: float) -> bool:
    return isclose(ratio, factor, rel_tol=1e-3)
