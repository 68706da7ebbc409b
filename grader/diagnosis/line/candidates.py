"""The edits to try on a failing case, the likeliest first."""

import ast
import heapq
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple

from grader.diagnosis.line.edits import RULES
from grader.diagnosis.line.edits.rule import Rule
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
_FAVOUR, _MISFIT, _UPSTREAM = 0.7, 2, 2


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
    ) -> None:
        """With `first`, these are second edits, which must leave its text alone."""
        self._nodes = [(unit, node) for unit in units for node in unit.nodes if unit.has_run(node)]
        self._first = first
        self._forbidden = [rf"\b{re.escape(name.rpartition('.')[2])}\b" for name in forbidden]
        favoured = _FAVOURED.get(symptom or "", "").split()
        misfit = "form" if units and units[0].scope.has_right_form else "numbers"
        self._rules = [
            (
                rule.cost - _FAVOUR * (rule.kind in favoured) + _MISFIT * (rule.effect == misfit),
                rule,
            )
            for rule in RULES
        ]
        self._rules.sort(key=lambda pair: pair[0])
        self._heap: list[Candidate] = []
        self._numbers = count()
        self._tried: set[object] = set()
        self._postponed: set[int] = set()
        self._harm: Counter[ast.stmt] = Counter()

    def take(self, size: int, ceiling: float) -> list[Candidate]:
        batch: list[Candidate] = []
        while len(batch) < size:
            cheapest = self._heap[0].cost if self._heap else float("inf")
            if self._rules and self._rules[0][0] <= min(cheapest, ceiling):
                self._propose(*self._rules.pop(0))
            elif cheapest > ceiling:
                break
            else:
                best = heapq.heappop(self._heap)
                if self._harm[best.statement] >= 4 and best.number not in self._postponed:
                    self._postponed.add(best.number)
                    heapq.heappush(self._heap, best._replace(cost=best.cost + _UPSTREAM))
                elif self._may_try(best):
                    batch.append(best)
        return batch

    def note(self, candidate: Candidate, does_harm: bool) -> None:
        """A statement whose edits keep spoiling the right parts of a result is probably right."""
        self._harm[candidate.statement] += 1 if does_harm else -2

    def _propose(self, cost: float, rule: Rule) -> None:
        for unit, node in self._nodes:
            for edit in rule.propose(unit, node) if isinstance(node, rule.nodes) else ():
                fields = next(self._numbers), rule, unit, unit.statements[node], edit
                heapq.heappush(self._heap, Candidate(cost + edit.cost, *fields))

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
