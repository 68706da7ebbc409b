"""What a diagnosis works from, and what it says."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grader.marking.compare import Misfit, Part, Ruler, align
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
    ruler: Ruler

    @cached_property
    def parts(self) -> list[Part]:
        return [part for part in align(self.actual, self.expected) if isinstance(part, Part)]

    @cached_property
    def faults(self) -> list[Part | Misfit]:
        return self.ruler.faults(self.actual, self.expected)

    def agrees(self, part: Part, guess: Any) -> bool:
        """Whether a guess at what the student computed is what they returned."""
        guess = np.broadcast_to(guess, part.actual.shape)
        ruler = Ruler(self.ruler.tolerance, [guess])
        return not ruler.wrong(Part((), part.actual, guess)).any()


@dataclass(frozen=True)
class Evidence:
    samples: list[Sample]
    """The most telling first."""
    labels: Labels
    batch: str | None = None

    @cached_property
    def failing(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.faults]

    @cached_property
    def places(self) -> set[Where]:
        return {part.where for sample in self.samples for part in sample.parts}

    @cached_property
    def wrong_places(self) -> list[Where]:
        return list(dict.fromkeys(fault.where for s in self.failing for fault in s.faults))

    def label(self, where: Where, entry: tuple[int, ...] = ()) -> str:
        return self.labels.of(where, entry)

    def describe(self, sample: Sample, fault: Part | Misfit) -> str:
        if isinstance(fault, Misfit):
            name = self.label(fault.where)
            return f"{name} is {kind(fault.actual)}, but should be {kind(fault.expected)}"
        entry = sample.ruler.worst_entry(fault)
        actual, expected = both(float(fault.actual[entry]), float(fault.expected[entry]))
        return f"{self.label(fault.where, entry)} is {actual}, but should be {expected}"

    def first_fault(self) -> str:
        return self.describe(self.failing[0], self.failing[0].faults[0])
