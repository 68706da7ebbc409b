"""Finds the known mistake that a submission behaves like."""

import re
from enum import Enum, auto
from typing import Any

import numpy as np

from grader.attempts import Attempt, holds
from grader.authoring import Tolerance
from grader.compare import Misfit, Part, Ruler, align, leaves
from grader.keys import Lookalike


class Likeness(Enum):
    BOTH_RIGHT = auto()
    SAME_NUMBERS = auto()
    """Wrong in the same way, which does not happen by chance."""
    SAME_BREAKDOWN = auto()
    """The same error, overflow or side effect, which unrelated code could share."""
    OTHER_BREAKDOWN = auto()
    OTHER_NUMBERS = auto()


def closest(attempts: list[Attempt], lookalikes: list[Lookalike]) -> Lookalike | None:
    ranked = []
    for order, lookalike in enumerate(lookalikes):
        seen = [likeness(a, b) for a, b in zip(attempts, lookalike.attempts, strict=True)]
        doubts = seen.count(Likeness.OTHER_BREAKDOWN)
        if Likeness.OTHER_NUMBERS in seen:
            continue
        if Likeness.SAME_NUMBERS in seen or (Likeness.SAME_BREAKDOWN in seen and not doubts):
            ranked.append((doubts, order))
    return lookalikes[min(ranked)[1]] if ranked else None


def likeness(student: Attempt, known: Attempt) -> Likeness:
    if student.passed and known.passed:
        same_effect = known.changed and known.changed == student.changed
        return Likeness.SAME_BREAKDOWN if same_effect else Likeness.BOTH_RIGHT
    if student.fault or known.fault:
        texts = {a.fault and re.sub(r"\d+", "", a.fault.text) for a in (student, known)}
        return Likeness.SAME_BREAKDOWN if len(texts) == 1 else Likeness.OTHER_BREAKDOWN
    if student.trial.call is None:
        same = _same_measures(student, known)
        broke = [not _is_finite([m.value for m in a.measures]) for a in (student, known)]
    else:
        same = same_values(student.value, known.value, student.trial.ruler.tolerance)
        broke = [not _is_finite(a.value) for a in (student, known)]
    same = same and student.passed == known.passed
    if any(broke):
        return Likeness.SAME_BREAKDOWN if same else Likeness.OTHER_BREAKDOWN
    return Likeness.SAME_NUMBERS if same else Likeness.OTHER_NUMBERS


def same_values(one: Any, other: Any, tolerance: Tolerance) -> bool:
    """Which kind of overflow an entry has is an accident of spelling, so all count as one."""
    ruler = Ruler(tolerance, [other])
    for part in align(one, other):
        if isinstance(part, Misfit):
            return False
        sides = (np.where(np.isfinite(side), side, np.inf) for side in (part.actual, part.expected))
        if ruler.wrong(Part(part.where, *sides)).any():
            return False
    return True


def _same_measures(student: Attempt, known: Attempt) -> bool:
    if [m.name for m in student.measures] != [m.name for m in known.measures]:
        return False
    pairs = zip(student.measures, known.measures, strict=True)
    return all(
        (holds(mine, mine.expected) and holds(theirs, mine.expected))
        or holds(mine, theirs.value)
        or not (_is_finite(mine.value) or _is_finite(theirs.value))
        for mine, theirs in pairs
    )


def _is_finite(value: Any) -> bool:
    return all(np.isfinite(array).all() for _, array in leaves(value))
