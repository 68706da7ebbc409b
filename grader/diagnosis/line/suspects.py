"""Which statements may be the wrong one, judged by the edits that did not cure the code.

Every edit is also an experiment. A statement is cleared if a wrong part of the result does not
depend on it, or if it cannot be changed without spoiling a part that is right. Of the others, the
likeliest is the one whose edits come nearest to the right result.
"""

import ast
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from grader.diagnosis.line.candidates import Candidate
from grader.diagnosis.line.source import Unit
from grader.diagnosis.line.testing import Result
from grader.values import Where

_ENOUGH_EDITS, _NEAREST_EDITS = 8, 4
_OPERATIONS = (
    ast.BinOp,
    ast.AugAssign,
    ast.Compare,
    ast.Call,
    ast.Subscript,
    ast.UnaryOp,
    ast.BoolOp,
    ast.IfExp,
)
_SURE = 0.8
"""The share of all weight that a statement needs. Nine in ten that reach it are at fault."""


@dataclass
class _Record:
    """What the edits to one statement did."""

    unit: Unit
    tried: float = 0
    moved: set[Where] = field(default_factory=set)
    """The wrong parts that they changed."""
    harmless: dict[float, Candidate] = field(default_factory=dict)
    """Those that changed only wrong parts, by their distance from the right result."""
    near: dict[int, tuple[float, Candidate]] = field(default_factory=dict)
    """The best of those, each with the share of the error that it leaves on other cases."""

    @property
    def error_left(self) -> float:
        return min([1, *(left for left, _ in self.near.values())])


class Suspects:
    def __init__(self, before: Result, units: Sequence[Unit], has_arrays: bool) -> None:
        self._before, self._has_arrays = before, has_arrays
        self._wasted = Counter[object]()
        """By rule and place, how many edits raised, or did harm or nothing."""
        self._records = {
            node: _Record(unit)
            for unit in units
            for node in unit.nodes
            if isinstance(node, ast.stmt)
            and not isinstance(node, ast.FunctionDef)
            and unit.is_reached(node)
        }
        self._has_lead = False
        """Whether any statement explains all that is wrong. Until then none is cleared."""
        self._doubts: dict[ast.stmt, float] = {}

    def note(self, candidate: Candidate, after: Result) -> None:
        before, record = self._before, self._records.get(candidate.statement)
        moved = {where for where, flaw in before.flaws.items() if after.flaws.get(where) != flaw}
        is_harmless = not after.fault and all(_is_within(w, before.flaws) for w in after.flaws)
        if before.fault:
            is_useful = not after.fault or after.fault.line > before.fault.line
        else:  # many edits leave a whole number as it is
            is_useful = is_harmless and bool(moved or not self._has_arrays)
        self._wasted[_site(candidate)] += -9 if is_useful else 1
        if record and not before.fault:
            record.tried += 0.2 if after.fault else 1
            record.moved |= set() if after.fault else moved
            if is_harmless and moved:  # edits that cure this case may still differ on others
                record.harmless.setdefault(after.distance or -1 / (1 + candidate.number), candidate)
                self._has_lead |= self._explains_all(record)

    def rank(self, error_left: Callable[[Candidate], float]) -> None:
        """An edit may come near on one case by chance, so the nearest are tried on others."""
        left = dict(self._not_cleared())
        for record in left.values():
            for distance in sorted(record.harmless)[:_NEAREST_EDITS]:
                candidate = record.harmless[distance]
                if candidate.number not in record.near and distance < self._before.distance:
                    record.near[candidate.number] = error_left(candidate), candidate
        least = min((record.error_left for record in left.values()), default=1)
        self._doubts = {
            statement: min(1, 1.5 * math.log((record.error_left + 0.05) / (least + 0.05)))
            for statement, record in left.items()
        }

    def doubt(self, candidate: Candidate) -> float:
        """What to add to its cost. Few edits change a form, and whole numbers are right by luck."""
        record = self._records.get(candidate.statement)
        if record and self._is_cleared(record):
            is_early = not (self._doubts or (self._has_arrays and self._before.has_right_form))
            return 0 if is_early else 2.5 if self._has_arrays else 0.7
        wasted = self._wasted[_site(candidate)]
        more = 0.25 * max(wasted - 2, 0) if candidate.rule.is_ordered else 0
        return self._doubts.get(candidate.statement, 0) + min(more, 2)

    def nearest(self) -> Iterator[tuple[float, Candidate]]:
        """The edits that lessen the error, each with a rank."""
        for record in self._records.values():
            yield from ((c.cost + 4 * left, c) for left, c in record.near.values() if left < 0.9)

    def likeliest(self) -> tuple[str, int] | None:
        """The place of the statement that outweighs all others together, by far."""
        left = [] if self._before.fault else list(self._not_cleared())
        # A measure tells too little of what an edit has changed. And in a loop over whole numbers
        # or text, an edit that comes near is more often luck than a lead.
        has_loops = any(record.unit.scope.has_loops for _, record in left)
        is_vague = not self._before.trial.call or (has_loops and not self._has_arrays)
        if is_vague and len(self._records) > 1:
            return None
        # Slips fall where the work is done.
        sizes = [_operations(statement, record) for statement, record in left]
        weights = [
            (size + 0.25) * math.exp(-4 * record.error_left)
            for size, (_, record) in zip(sizes, left, strict=True)
        ]
        for (statement, record), size, weight in zip(left, sizes, weights, strict=True):
            # A condition, or a value that is only passed on, stands out where code is missing.
            if size and not hasattr(statement, "body") and weight >= _SURE * sum(weights):
                return record.unit.patch.path, statement.lineno
        return None

    def _not_cleared(self) -> Iterator[tuple[ast.stmt, _Record]]:
        return (pair for pair in self._records.items() if not self._is_cleared(pair[1]))

    def _is_cleared(self, record: _Record) -> bool:
        return self._has_lead and record.tried >= _ENOUGH_EDITS and not self._explains_all(record)

    def _explains_all(self, record: _Record) -> bool:
        return bool(record.harmless) and len(record.moved) == len(self._before.flaws)


def _site(candidate: Candidate) -> object:
    return candidate.rule.kind, candidate.unit, candidate.edit.span


def _operations(statement: ast.stmt, record: _Record) -> int:
    """How much it computes. Of a tuple, only the parts count that bear on what is wrong."""
    unit, spans = record.unit, [one.edit.span for one in record.harmless.values()]
    nodes = {node for node, around in unit.statements.items() if around is statement}
    value = getattr(statement, "value", None)
    for part in value.elts if isinstance(value, ast.Tuple) else ():
        start, end = unit.span(part)
        if not any(start <= first and last <= end for first, last in spans):
            nodes.difference_update(ast.walk(part))
    return sum(isinstance(node, _OPERATIONS) for node in nodes)


def _is_within(where: Where, parts: Mapping[Where, object]) -> bool:
    return any(where[:size] in parts for size in range(len(where) + 1))
