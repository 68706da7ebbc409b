"""Finds the known mistake that a submission behaves like."""

import re
from enum import Enum, auto

from grader.attempts import Attempt, holds
from grader.compare import is_finite, same_values
from grader.keys.base import Lookalike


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
    failed_first = sorted(enumerate(attempts), key=lambda pair: pair[1].passed)
    for order, lookalike in enumerate(lookalikes):
        seen = []
        for number, attempt in failed_first:
            seen.append(likeness(attempt, lookalike.attempt(number)))
            if seen[-1] is Likeness.OTHER_NUMBERS:
                break
        else:
            doubts = seen.count(Likeness.OTHER_BREAKDOWN)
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
        broke = [not is_finite([m.value for m in a.measures]) for a in (student, known)]
    else:
        same = same_values(student.value, known.value, student.trial.ruler.tolerance)
        broke = [not is_finite(a.value) for a in (student, known)]
    same = same and student.passed == known.passed
    if any(broke):
        return Likeness.SAME_BREAKDOWN if same else Likeness.OTHER_BREAKDOWN
    return Likeness.SAME_NUMBERS if same else Likeness.OTHER_NUMBERS


def _same_measures(student: Attempt, known: Attempt) -> bool:
    if [m.name for m in student.measures] != [m.name for m in known.measures]:
        return False
    pairs = zip(student.measures, known.measures, strict=True)
    return all(
        (holds(mine, mine.expected) and holds(theirs, mine.expected))
        or holds(mine, theirs.value)
        or not (is_finite(mine.value) or is_finite(theirs.value))
        for mine, theirs in pairs
    )
