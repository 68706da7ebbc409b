"""The edits to try on a failing case, the likeliest first."""

import ast
import heapq
import re
from collections.abc import Callable, Collection, Sequence
from itertools import count
from typing import NamedTuple

from grader.diagnosis.line.edits import RULES
from grader.diagnosis.line.edits.rule import Edits, Rule
from grader.diagnosis.line.source import Edit, Unit

_FAVOURED = {
    "missing-return": "missing-return missing-last-return result-is-none depth",
    "swapped-results": "order",
    "transposed": "matrix-product shape",
    "wrong-shape": "axis shape missing-reduction",
    "broadcast": "axis shape",
    "sign-flipped": "order operator sign extra-part",
    "constant-factor": "constant missing-factor extra-part",
    "size-factor": "reduction missing-factor extra-part",
    "constant-offset": "constant off-by-one missing-term extra-part",
    "argument-changed": "missing-copy",
    "IndexError": "bounds off-by-one",
}
"""The kinds of slip that cost less, by what the diagnosis saw."""
_FAVOUR, _MISFIT, _REPEAT = 0.7, 2, 0.5


class Candidate(NamedTuple):
    cost: float
    number: int
    rule: Rule
    unit: Unit
    statement: ast.stmt
    edit: Edit

    @property
    def place(self) -> tuple[str, int]:
        return self.unit.patch.path, self.unit.position((self.edit.focus or self.edit.span)[0])[0]


class Candidates:
    """A rule proposes its edits only when their turn has come, as most searches end early."""

    def __init__(
        self,
        units: Sequence[Unit],
        symptom: str | None,
        forbidden: Collection[str],
        first: Candidate | None,
        is_one_line: bool,
    ) -> None:
        """With `first`, these are second edits, which must leave its text alone."""
        self._nodes = [(unit, node) for unit in units for node in unit.nodes if unit.has_run(node)]
        if first and is_one_line:
            place = first.unit.patch, first.statement.lineno
            self._nodes = [
                (u, n) for u, n in self._nodes if (u.patch, u.statements[n].lineno) == place
            ]
        self._first = first
        self._forbidden = [rf"\b{re.escape(name.rpartition('.')[2])}\b" for name in forbidden]
        favoured = _FAVOURED.get(symptom or "", "").split()
        misfit = "form" if units and units[0].scope.has_right_form else "numbers"
        if misfit == "numbers" and units and not units[0].scope.has_arrays:
            misfit = ""  # a wrong number may well give a list of the wrong length
        self._rules = [
            (
                rule.cost - _FAVOUR * (rule.kind in favoured) + _MISFIT * (rule.effect == misfit),
                rule,
            )
            for rule in RULES
        ]
        self._rules.sort(key=lambda pair: pair[0])
        self._heap: list[tuple[float, Candidate]] = []
        """Each with its cost and the doubt that has been added to that."""
        self._following: dict[int, tuple[float, Edits]] = {}
        """For an edit of an ordered rule, the rule's cost and its further edits at that place."""
        self._numbers = count()
        self._tried: set[object] = set()

    def take(
        self, size: int, ceiling: float, doubt: Callable[[Candidate], float]
    ) -> list[Candidate]:
        """`doubt` gives what to add to the cost of an edit, by what is known so far."""
        batch: list[Candidate] = []
        while len(batch) < size:
            cheapest = self._heap[0][0] if self._heap else float("inf")
            if self._rules and self._rules[0][0] <= min(cheapest, ceiling):
                self._propose(*self._rules.pop(0))
            elif cheapest > ceiling:
                break
            else:
                best = heapq.heappop(self._heap)[1]
                if (cost := best.cost + doubt(best)) > cheapest:
                    heapq.heappush(self._heap, (cost, best))
                    continue
                if following := self._following.pop(best.number, None):
                    self._push_next(*following, best.rule, best.unit, best.statement)
                if self._may_try(best):
                    batch.append(best)
                    self.repeat(best, _REPEAT if best.cost < 3 else 2 * _REPEAT)
        return batch

    def repeat(self, one: Candidate, more: float) -> None:
        """Who makes a slip once in a line often makes it throughout."""
        if edit := one.unit.repeated(one.edit, one.statement):
            self._push(one.cost + more, one.rule, one.unit, one.statement, edit)

    def forget_doubts(self) -> None:
        self._heap = sorted((candidate.cost, candidate) for _, candidate in self._heap)

    def _propose(self, cost: float, rule: Rule) -> None:
        for unit, node in self._nodes:
            if isinstance(node, rule.nodes):
                edits, statement = rule.propose(unit, node), unit.statements[node]
                if rule.is_ordered:
                    self._push_next(cost, edits, rule, unit, statement)
                for edit in () if rule.is_ordered else edits:
                    self._push(cost + edit.cost, rule, unit, statement, edit)

    def _push_next(
        self, cost: float, edits: Edits, rule: Rule, unit: Unit, statement: ast.stmt
    ) -> None:
        if edit := next(edits, None):
            self._following[self._push(cost + edit.cost, rule, unit, statement, edit)] = cost, edits

    def _push(self, cost: float, rule: Rule, unit: Unit, statement: ast.stmt, edit: Edit) -> int:
        number = next(self._numbers)
        heapq.heappush(self._heap, (cost, Candidate(cost, number, rule, unit, statement, edit)))
        return number

    def _may_try(self, candidate: Candidate) -> bool:
        first, (start, end) = self._first, candidate.edit.span
        is_beside = first and first.unit.patch == candidate.unit.patch
        if first and is_beside and start <= first.edit.span[1] and first.edit.span[0] <= end:
            return False
        old, new = candidate.unit.source[start:end], candidate.edit.text
        if any(re.search(name, new) and not re.search(name, old) for name in self._forbidden):
            return False
        key = candidate.unit, candidate.edit.span, new
        is_new = key not in self._tried
        self._tried.add(key)
        return is_new
