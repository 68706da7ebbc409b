"""What a diagnosis works from, and what it says."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.marking.compare import Comparer, Part, WrongForm, align
from grader.values import Labels, Where, both, kind, leaves, listing, part_at, show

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


def is_same_type(actual: Any, expected: Any) -> bool:
    """For plain Python values, which differ in their contents and not in what they are."""
    kinds = (str, int, frozenset, dict, list, tuple)
    return any(isinstance(actual, kind) and isinstance(expected, kind) for kind in kinds)


def _other_form(name: str, actual: Any, expected: Any) -> str:
    if not is_same_type(actual, expected) or isinstance(expected, tuple):
        wanted = repr(expected[:40]) if isinstance(expected, str) else kind(expected)
        return f"{name} is {kind(actual)}, but should be {wanted}"
    if isinstance(expected, str | int):
        return f"{name} is {show(actual)[:200]}, but should be {show(expected)[:200]}"
    given, wanted_items = (Counter(map(show, value)) for value in (actual, expected))
    noun = "the key" if isinstance(expected, dict) else ""
    said = [
        f"{verb} {noun}{'s' * (len(items) > 1) if noun else ''} {listing(sorted(items))}{end}"
        for verb, items, end in (
            ("lacks", list(wanted_items - given), ""),
            (
                "has",
                list(given - wanted_items),
                " too many" if isinstance(expected, list) else ", which should not be there",
            ),
        )
        if items and all(len(item) < 40 for item in items)
    ]
    if not isinstance(expected, list) and said:
        return f"{name} {', and '.join(said)}"
    count = (
        f"{name} has {len(actual)} item{'s' * (len(actual) != 1)}, but should have {len(expected)}"
    )
    return f"{count}: it {said[0]}" if len(said) == 1 else count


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
    def shapes(self) -> list[tuple[int, ...]]:
        return [array.shape for _, array in leaves(dict(self.arguments))]

    @cached_property
    def differences(self) -> list[Part | WrongForm]:
        return self.comparer.differences(self.actual, self.expected)

    def agrees(self, part: Part, guess: Any) -> bool:
        """Whether a guess at what the student computed is what they returned."""
        comparer = Comparer(self.comparer.tolerance, [guess])
        return not comparer.wrong(Part((), part.actual, guess, part.is_whole)).any()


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
            return _other_form(name, difference.actual, difference.expected)
        entry = sample.comparer.worst_entry(difference)
        given, wanted = (part_at(v, difference.where) for v in (sample.actual, sample.expected))
        if type(wanted) in (bool, int) and type(given) in (bool, int):
            return f"{self.label(difference.where)} is {given}, but should be {wanted}"
        actual, expected = both(float(difference.actual[entry]), float(difference.expected[entry]))
        return f"{self.label(difference.where, entry)} is {actual}, but should be {expected}"

    def first_difference(self) -> str:
        return self.describe(self.failing[0], self.failing[0].differences[0])
