"""General causes that say where the error is: in some entries, or in one part of the result."""

from collections.abc import Callable

import numpy as np

from grader.diagnosis.findings import Evidence, Finding
from grader.values import as_array, listing, show

_ROWS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "only the first {} is right": lambda index: index > 0,
    "only the last {} is right": lambda index: index < index.max(),
    "only the first {} is wrong": lambda index: index == 0,
    "only the last {} is wrong": lambda index: index == index.max(),
}


def some_entries(evidence: Evidence) -> Finding | None:
    if len(evidence.wrong_places) != 1:
        return None
    masks = [
        (sample, sample.comparer.wrong(part))
        for sample in evidence.samples
        for part in sample.parts
        if part.where == evidence.wrong_places[0]
    ]
    name = evidence.label(evidence.wrong_places[0])
    for argument in evidence.failing[0].arguments:
        inputs = [as_array(sample.arguments.get(argument)) for sample, _ in masks]
        pairs = [(x, mask) for x, (_, mask) in zip(inputs, masks, strict=True) if x is not None]
        if len(pairs) == len(masks) and all(x.shape == mask.shape for x, mask in pairs):
            wrong = np.concatenate([x[mask] for x, mask in pairs])
            right = np.concatenate([x[~mask] for x, mask in pairs])
            if region := _region(argument, wrong, right):
                return Finding("some-inputs-wrong", f"{name} is wrong only where {region}")
    several = [mask for _, mask in masks if mask.ndim and len(mask) > 1]
    for phrase, pattern in _ROWS.items():
        rows = [np.asarray(m.reshape(len(m), -1).any(axis=1)) for m in several if m.size]
        if len(rows) > 2 and all((row == pattern(np.arange(len(row)))).all() for row in rows):
            seen = phrase.format(f"{'row' if several[0].ndim > 1 else 'entry'} of {name}")
            hint = "Check the bounds of your loop, and what is indented under it."
            return Finding("some-rows-wrong", seen, hint=hint)
    return None


def _region(name: str, wrong: np.ndarray, right: np.ndarray) -> str | None:
    """A rule on the input that holds all wrong entries, and few right ones."""
    if len(wrong) < 2 or len(right) < 8:
        return None
    for sign, word in ((-1, "negative"), (1, "positive")):
        if (sign * wrong > 0).all() and (sign * right > 0).sum() < len(wrong) / 3:
            return f"{name} is {word}"
    if wrong.min() > right.max():
        return f"{name} is {show(wrong.min(), 3)} or more"
    if wrong.max() < right.min():
        return f"{name} is {show(wrong.max(), 3)} or less"
    least = np.abs(wrong).min()
    return f"|{name}| is {show(least, 3)} or more" if least > np.abs(right).max() else None


def some_parts(evidence: Evidence) -> Finding | None:
    places = {part.where for part in evidence.failing[0].parts}
    if places.issubset(evidence.wrong_places):
        return None
    right = evidence.labels.of_some(places.difference(evidence.wrong_places), places)
    verb = "is" if len(right) == 1 else "are"
    return Finding(
        "one-part-wrong", f"{listing(right)} {verb} right; {evidence.first_difference()}"
    )
