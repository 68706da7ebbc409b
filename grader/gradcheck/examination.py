"""Compares a claimed gradient with a surface, parameter by parameter, and names what is wrong."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from grader.authoring import Tolerance
from grader.diagnosis.findings import Evidence, Finding, Sample
from grader.diagnosis.rules import EXACT_RULES, VALUE_RULES, first_finding
from grader.gradients.differences import DOUBLE_RTOL, SINGLE_RTOL, Slope, is_single_precision
from grader.gradients.surface import Entry, Surface
from grader.marking.compare import Comparer, Part, WrongForm, align
from grader.sandbox.worker.plain import to_plain
from grader.values import Labels, Where, both, kind, listing, replaced


class Examination:
    """`claimed` holds one gradient for each name in `wrt`.

    Up to `entry_by_entry` parameters are nudged one at a time, and more along random directions.
    """

    def __init__(
        self,
        surface: Surface,
        point: Mapping[str, Any],
        wrt: tuple[str, ...],
        claimed: Any,
        entry_by_entry: int = 256,
    ) -> None:
        self._surface, self._point, self._wrt, self._claimed = surface, point, wrt, claimed
        self._form = tuple(to_plain(point[name]) for name in wrt)
        self._labels = Labels(tuple(f"d{name}" for name in wrt))
        sizes = (array.size for where, array in surface.parameters.items() if where[0] in wrt)
        self._is_small = sum(sizes) <= entry_by_entry

    def finding(self, rng: np.random.Generator, rtol: float | None = None) -> Finding | None:
        aligned = list(align(self._claimed, self._form))
        if misshapen := next((found for found in aligned if isinstance(found, WrongForm)), None):
            return self._wrong_form(misshapen)
        parts = [part for part in aligned if isinstance(part, Part) and part.actual.size]
        if spoilt := next((part for part in parts if not np.isfinite(part.actual).all()), None):
            entry = tuple(map(int, np.argwhere(~np.isfinite(spoilt.actual))[0]))
            seen = f"{self._labels.of(spoilt.where, entry)} is {spoilt.actual[entry]}"
            return Finding("not-finite", seen, hint="Look for an overflow, log(0) or 0 / 0.")
        wrong = [found for part in parts if (found := self._wrong_entries(part, rng, rtol))]
        return self._wrong_numbers(parts, wrong) if wrong else None

    def _place(self, where: Where) -> Where:
        return (self._wrt[int(where[0])], *where[1:])

    def _wrong_entries(
        self, part: Part, rng: np.random.Generator, rtol: float | None
    ) -> tuple[Part, dict[Entry, float], Entry] | None:
        """The true slopes that were looked at, and the entry that is furthest off."""
        rtol = rtol or (SINGLE_RTOL if _was_rounded(part.actual) else DOUBLE_RTOL)
        if self._is_small or part.actual.size < 4:
            slopes = self._surface.every_entry(self._place(part.where), part.actual, rtol)
        else:
            slopes = self._surface.suspects(self._place(part.where), part.actual, rtol, rng)
        if any(not np.isfinite(found.value) for found in slopes.values()):
            raise ValueError("the function is not finite near these arguments")
        # An entry that is a sum which nearly cancels keeps the round-off of its larger terms.
        floor = rtol * 1e-3 * _was_rounded(part.actual) * float(np.abs(part.actual).max())
        off = {
            entry: abs(found.value - part.actual[entry])
            for entry, found in slopes.items()
            if not _admits(found, float(part.actual[entry]), rtol, floor)
        }
        true = {e: slopes[e].value if e in off else float(part.actual[e]) for e in slopes}
        return (part, true, max(off, key=off.__getitem__)) if off else None

    def _wrong_form(self, misshapen: WrongForm) -> Finding:
        name = self._labels.of(misshapen.where)
        seen = f"{name} is {kind(misshapen.actual)}, but should be {kind(misshapen.expected)}"
        if not self._is_small:
            return Finding("wrong-shape", seen)
        numerical = self._form
        for part in align(self._form, self._form):
            if isinstance(part, Part):
                unknown = np.full(part.actual.shape, np.nan)
                slopes = self._surface.every_entry(self._place(part.where), unknown, DOUBLE_RTOL)
                values = np.reshape([found.value for found in slopes.values()], unknown.shape)
                numerical = replaced(numerical, part.where, values)
        return self._diagnosed(self._claimed, numerical) or Finding("wrong-shape", seen)

    def _wrong_numbers(
        self, parts: list[Part], wrong: list[tuple[Part, dict[Entry, float], Entry]]
    ) -> Finding:
        actual = expected = self._form
        for part in parts:
            actual = replaced(actual, part.where, part.actual)
        expected = actual
        for part, true, _ in wrong:
            shape = part.actual.shape if len(true) == part.actual.size else (-1,)
            looked_at = np.reshape([part.actual[entry] for entry in true], shape)
            actual = replaced(actual, part.where, looked_at)
            expected = replaced(expected, part.where, np.reshape(list(true.values()), shape))
        part, true, entry = wrong[0]
        yours, right = both(float(part.actual[entry]), true[entry])
        said = (
            f"{self._labels.of(part.where, entry)} is {yours}, but central differences give {right}"
        )
        if len(wrong) < len(parts):
            fine = {p.where for p in parts} - {p.where for p, _, _ in wrong}
            names = self._labels.of_some(fine, [p.where for p in parts])
            said += f". {listing(names)} {'is' if len(names) == 1 else 'are'} right"
        found = self._diagnosed(actual, expected)
        return (
            replace(found, seen=f"{found.message} {said}", cause="")
            if found
            else Finding(None, said)
        )

    def _diagnosed(self, actual: Any, expected: Any) -> Finding | None:
        comparer = Comparer(Tolerance(rtol=SINGLE_RTOL, atol=0), [expected])
        evidence = Evidence([Sample(self._point, actual, expected, comparer)], self._labels)
        return first_finding(EXACT_RULES + VALUE_RULES, evidence)


def _admits(found: Slope, claimed: float, rtol: float, floor: float) -> bool:
    return replace(found, error=found.error + (floor if claimed else 0)).admits(claimed, rtol)


def _was_rounded(gradient: np.ndarray) -> bool:
    """To float32. Whole numbers and zeros fit that type too, but were not."""
    return is_single_precision(gradient) and bool((gradient * 256 % 1).any())
