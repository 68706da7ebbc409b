"""What a diagnosis works from, and what it says."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grader.marking.compare import Comparer, Part, WrongForm, align
from grader.values import Labels, Where, both, kind

_PLAIN_WORD = re.compile(
    r"(all|an|each|every|it|one|only|that|the|this|with|your?|a(?! has| and)) "
)


@dataclass(frozen=True)
class Finding:
    id: str | None
    seen: str
    """What was observed. A known mistake keeps this, and gives its own cause."""
    cause: str = ""
    hint: str = ""
    card: str | None = None

    @property
    def message(self) -> str:
        if ": " in self.seen and self.cause:  # an exception's text reads best last
            return f"{_sentence(self.cause)} {_sentence(self.seen)}"
        return _sentence(": ".join(filter(None, (self.seen, self.cause))))


def _sentence(text: str) -> str:
    """Capitalised, unless it starts with a name from the code."""
    return (text[0].upper() + text[1:] if _PLAIN_WORD.match(text) else text).rstrip(".") + "."


@dataclass(frozen=True)
class Sample:
    """One call that returned something."""

    arguments: Mapping[str, Any]
    actual: Any
    expected: Any
    comparer: Comparer

    @cached_property
    def parts(self) -> list[Part]:
        return [part for part in align(self.actual, self.expected) if isinstance(part, Part)]

    @cached_property
    def differences(self) -> list[Part | WrongForm]:
        return self.comparer.differences(self.actual, self.expected)

    def agrees(self, part: Part, guess: Any) -> bool:
        """Whether a guess at what the student computed is what they returned."""
        guess = np.broadcast_to(guess, part.actual.shape)
        comparer = Comparer(self.comparer.tolerance, [guess])
        return not comparer.wrong(Part((), part.actual, guess)).any()


@dataclass(frozen=True)
class Evidence:
    samples: list[Sample]
    """The most telling first."""
    labels: Labels
    batch: str | None = None

    @cached_property
    def failing(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.differences]

    @cached_property
    def places(self) -> set[Where]:
        return {part.where for sample in self.samples for part in sample.parts}

    @cached_property
    def wrong_places(self) -> list[Where]:
        return list(
            dict.fromkeys(difference.where for s in self.failing for difference in s.differences)
        )

    def label(self, where: Where, entry: tuple[int, ...] = ()) -> str:
        return self.labels.of(where, entry)

    def describe(self, sample: Sample, difference: Part | WrongForm) -> str:
        if isinstance(difference, WrongForm):
            name = self.label(difference.where)
            return f"{name} is {kind(difference.actual)}, but should be {kind(difference.expected)}"
        entry = sample.comparer.worst_entry(difference)
        actual, expected = both(float(difference.actual[entry]), float(difference.expected[entry]))
        return f"{self.label(difference.where, entry)} is {actual}, but should be {expected}"

    def first_difference(self) -> str:
        return self.describe(self.failing[0], self.failing[0].differences[0])
