"""Finds the known mistake that a submission behaves like, and which submissions behave alike."""

import hashlib
import math
import re
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from typing import Any

import numpy as np

from grader.marking.compare import is_finite, same_values
from grader.marking.key import MistakeRuns
from grader.marking.runs import Run, holds
from grader.values import as_array, children

_ARITHMETIC_ERRORS = (
    "OverflowError",
    "ZeroDivisionError",
    "ValueError: math domain",
    "ValueError: expected a positive input",
)


class Likeness(Enum):
    BOTH_RIGHT = auto()
    SAME_NUMBERS = auto()
    """Wrong in the same way, which does not happen by chance."""
    SAME_BREAKDOWN = auto()
    """The same error, overflow or side effect, which unrelated code could share."""
    OTHER_BREAKDOWN = auto()
    OTHER_NUMBERS = auto()


@dataclass(frozen=True)
class Match:
    mistake: MistakeRuns
    apart: frozenset[str] = frozenset()
    """The checks in which the submission goes wrong in yet another way."""


def closest(runs: list[Run], mistakes: list[MistakeRuns]) -> Match | None:
    return _whole_match(runs, mistakes) or _match_beside_another(runs, mistakes)


def _whole_match(runs: list[Run], mistakes: list[MistakeRuns]) -> Match | None:
    ranked = []
    failed_first = sorted(enumerate(runs), key=lambda pair: pair[1].passed)
    for order, candidate in enumerate(mistakes):
        seen = []
        for number, run in failed_first:
            seen.append(likeness(run, candidate.run(number)))
            if seen[-1] is Likeness.OTHER_NUMBERS:
                break
        else:
            doubts = seen.count(Likeness.OTHER_BREAKDOWN)
            if Likeness.SAME_NUMBERS in seen or (Likeness.SAME_BREAKDOWN in seen and not doubts):
                ranked.append((doubts, order))
                if not doubts:
                    break
    return Match(mistakes[min(ranked)[1]]) if ranked else None


def _match_beside_another(runs: list[Run], mistakes: list[MistakeRuns]) -> Match | None:
    """The same wrong numbers on the first check and on most others, with a second fault elsewhere.

    Measures are too coarse for that to be more than chance.
    """
    checks = {run.trial.check.name for run in runs}
    first = [a for a in runs if a.trial.check is runs[0].trial.check]
    found = []
    for candidate in mistakes if first[0].trial.call else ():
        pairs = ((a, likeness(a, candidate.run(number))) for number, a in enumerate(runs))
        if all(seen is Likeness.SAME_NUMBERS for _, seen in islice(pairs, len(first))):
            apart = {a.trial.check.name for a, seen in pairs if seen is Likeness.OTHER_NUMBERS}
            if 2 * len(apart) <= len(checks):
                found.append(Match(candidate, frozenset(apart)))
    return min(found, key=lambda match: len(match.apart), default=None)


def behaviour(runs: list[Run]) -> str:
    """A hash of what goes wrong on each case, which round-off and spelling do not change."""

    def gist(run: Run) -> object:
        if run.fault:
            return re.sub(r"'.*?'|\d+", "", run.fault.text)
        if run.passed:
            return sorted(run.changed)
        return _rounded(run.value if run.trial.call else {m.name: m.value for m in run.missed})

    return hashlib.sha256(repr(list(map(gist, runs))).encode()).hexdigest()[:16]


def _rounded(value: Any) -> object:
    if (parts := children(value)) is not None:
        return sorted((repr(key), _rounded(part)) for key, part in parts)
    if (array := as_array(value)) is None:
        return repr(value)
    # Plain decimals often lie halfway between two roundings, which the odd factor prevents.
    numbers = np.where(abs(array) < 1e-9, 0, array / math.e).ravel()
    return array.shape, [f"{number:.3g}" for number in numbers[:200].tolist()]


def likeness(student: Run, known: Run) -> Likeness:
    if student.passed and known.passed:
        same_effect = known.changed and known.changed == student.changed
        return Likeness.SAME_BREAKDOWN if same_effect else Likeness.BOTH_RIGHT
    if student.fault or known.fault:
        if _overflows(student) and _overflows(known):
            return Likeness.SAME_BREAKDOWN
        texts = {a.fault and re.sub(r"\d+", "", a.fault.text) for a in (student, known)}
        return Likeness.SAME_BREAKDOWN if len(texts) == 1 else Likeness.OTHER_BREAKDOWN
    if student.trial.call is None:
        same = _same_measures(student, known)
    else:
        same = same_values(student.value, known.value, student.trial.comparer.tolerance)
    same = same and student.passed == known.passed
    if not (student.is_finite and known.is_finite):
        return Likeness.SAME_BREAKDOWN if same else Likeness.OTHER_BREAKDOWN
    return Likeness.SAME_NUMBERS if same else Likeness.OTHER_NUMBERS


def _overflows(run: Run) -> bool:
    """Where NumPy returns inf or nan, `math` raises."""
    if run.fault:
        return run.fault.text.startswith(_ARITHMETIC_ERRORS)
    return not is_finite(run.value)


def _same_measures(student: Run, known: Run) -> bool:
    if [m.name for m in student.measures] != [m.name for m in known.measures]:
        return False
    pairs = zip(student.measures, known.measures, strict=True)
    return all(
        (holds(mine, mine.expected) and holds(theirs, mine.expected))
        or holds(mine, theirs.value)
        or not (is_finite(mine.value) or is_finite(theirs.value))
        for mine, theirs in pairs
    )
