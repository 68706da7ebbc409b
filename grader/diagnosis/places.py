"""General causes that say where the error is: in some entries, or in one part of the result."""

import numpy as np

from grader.diagnosis.findings import Evidence, Finding
from grader.values import as_array, listing, show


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
    places = [part.where for part in evidence.failing[0].parts]
    if not (chosen := [place for place in places if place not in evidence.wrong_places]):
        return None
    labels = evidence.labels
    right = list(map(labels.of, chosen)) if labels.is_scenario else labels.of_some(chosen, places)
    verb = "is" if len(right) == 1 else "are"
    return Finding(
        "one-part-wrong", f"{listing(right)} {verb} right; {evidence.first_difference()}"
    )
