"""Which statements may be the wrong one, judged by the edits that did not cure the code.

Every edit is also an experiment. A statement is cleared if a wrong part of the result does not
depend on it, or if it cannot be changed without spoiling a part that is right. Of the others, the
likeliest is the one whose edits come nearest to the right result.
"""

import ast
import math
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
_SURE = 0.7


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
    def __init__(self, before: Result, units: Sequence[Unit]) -> None:
        self._before = before
        self._records = {
            node: _Record(unit)
            for unit in units
            for node in unit.nodes
            if isinstance(node, ast.stmt)
            and not isinstance(node, ast.FunctionDef)
            and unit.is_reached(node)
        }
        self._doubts: dict[ast.stmt, float] = {}

    def note(self, candidate: Candidate, after: Result) -> None:
        record, wrong = self._records.get(candidate.statement), self._before.flaws
        if not record or self._before.fault:
            return
        record.tried += 0.2 if after.fault else 1
        if after.fault:
            return
        moved = {where for where, flaw in wrong.items() if after.flaws.get(where) != flaw}
        record.moved |= moved
        if moved and all(_is_within(where, wrong) for where in after.flaws):
            # Edits that cure this case may still differ on others.
            record.harmless.setdefault(after.distance or -1 / candidate.cost, candidate)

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
            statement: min(1.2, 1.5 * math.log((record.error_left + 0.05) / (least + 0.05)))
            for statement, record in left.items()
        }

    def doubt(self, statement: ast.stmt, has_arrays: bool) -> float:
        """What to add to the cost of its edits. A whole number may be right by chance."""
        if statement in self._records and self._is_cleared(self._records[statement]):
            return 2.5 if has_arrays else 0.7 * bool(self._doubts)
        return self._doubts.get(statement, 0)

    def nearest(self) -> Iterator[tuple[float, Candidate]]:
        """The edits that lessen the error, each with a rank."""
        for record in self._records.values():
            yield from ((c.cost + 4 * left, c) for left, c in record.near.values() if left < 0.9)

    def likeliest(self) -> tuple[str, int] | None:
        """The place of the statement that outweighs all others together, by far."""
        left = [] if self._before.fault else list(self._not_cleared())
        sizes = [_operations(record.unit, statement) for statement, record in left]
        weights = [
            (size + 0.6) * math.exp(-4 * record.error_left)
            for size, (_, record) in zip(sizes, left, strict=True)
        ]
        for (statement, record), size, weight in zip(left, sizes, weights, strict=True):
            # One that only passes a value on is all that is left where a statement is missing.
            if size and weight >= _SURE * sum(weights):
                return record.unit.patch.path, statement.lineno
        return None

    def _not_cleared(self) -> Iterator[tuple[ast.stmt, _Record]]:
        return (pair for pair in self._records.items() if not self._is_cleared(pair[1]))

    def _is_cleared(self, record: _Record) -> bool:
        explains_all = record.harmless and len(record.moved) == len(self._before.flaws)
        return record.tried >= _ENOUGH_EDITS and not explains_all


def _operations(unit: Unit, statement: ast.stmt) -> int:
    return sum(isinstance(n, _OPERATIONS) and s is statement for n, s in unit.statements.items())


def _is_within(where: Where, parts: Mapping[Where, object]) -> bool:
    return any(where[:size] in parts for size in range(len(where) + 1))
