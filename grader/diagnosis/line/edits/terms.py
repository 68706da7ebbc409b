"""The small expressions that an edit may bring in, built from what the student's code has.

The worker says what each one holds, so only those are tried that exist and fit their place.
"""

import ast
import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import combinations, permutations
from typing import NamedTuple
from weakref import WeakKeyDictionary

from grader.diagnosis.line.edits.rule import IN_PLACE, Edits, functions_at, is_value
from grader.diagnosis.line.source import ARRAYS, NUMERIC, SIZED, Unit, grouped

Shape = tuple[int, ...]
Names = tuple[str, ...]
_CHANGES = re.compile(rf"\.(?:pop|{'|'.join(sorted(IN_PLACE))})\(|:=")
_OF_ONE = (
    ("len({})", SIZED, 0),
    ("{}.shape[1]", ["matrix"], 0.7),
    ("{}.size", ["matrix"], 1.5),
    ("1 - {}", ["number"], 0.7),
    ("1 - {}", ARRAYS, 1.5),
    ("{} - 1", ["integer"], 1),
    ("{} + 1", ["integer"], 1),
    ("{} > 0", ARRAYS, 1.1),
    ("{} ** 2", NUMERIC, 2.3),
    ("1 - {} ** 2", ARRAYS, 1.8),
    ("{}.T", ["matrix"], 1.5),
    ("{}[0]", ["collection", "text"], 1.8),
    ("{}[-1]", ["collection", "text"], 1.2),
    ("[{}]", ["integer", "text", "collection"], 1.5),
    *(
        (f"{{}}.{name}({axis})", ["matrix"] if axis else ARRAYS, cost + more)
        for name, cost in {"sum": 0.9, "mean": 1, "max": 1.2, "argmax": 1.6}.items()
        for axis, more in {"": 0.9, "axis=0": 0, "axis=1": 0.1, "axis=1, keepdims=True": 0}.items()
    ),
)
"""Each form, with the kinds that it takes and what it adds to the cost."""
_CONSTANTS = {"2": 0.9, "1": 1.4, "0": 1.6, "100": 2.2}
_OF_TWO = {"{} * {}": 0, "{} + {}": 0.8, "{} == {}": 1.2}
_OF_TWO_IN_ORDER = {"{} @ {}": 0, "{} - {}": 0.8, "{} / {}": 1}
_USED, _WRITTEN, _PAIR = 1.5, 2, 0.7
_MAX_ASKED, _MAX_CHARACTERS, _MAX_PAIRED = 400, 80, 24


class Term(NamedTuple):
    cost: float
    text: str
    kind: str | None
    shape: Shape | None
    names: Names
    """The variables that it reads."""


def shape_of(unit: Unit, text: str) -> Shape | None:
    if text in unit.scope.shapes:
        return tuple(map(int, re.findall(r"\d{1,12}", unit.scope.shapes[text])))
    return () if unit.scope.kinds.get(text) in ("number", "integer") else None


def _terms(unit: Unit) -> list[Term]:
    """The cheapest first. A variable that nothing reads is the likeliest to be wanted."""
    written, kinds = dict(_written(unit)), unit.scope.kinds
    made = [*_made(unit, written), *((text, _WRITTEN, names) for text, names in written.items())]
    cheapest: dict[str, tuple[float, Names]] = {}
    for text, cost, names in sorted(made, key=lambda term: term[1]):
        cheapest.setdefault(text, (cost + 0.6 * max(cost - _USED, 0), names))
    # The student's own functions may never end on another argument.
    own = [f"{name}(" for name in unit.scope.functions if unit.scope.has_loops]
    unasked = {text for text in cheapest if any(call in text for call in own)}
    unit.scope.describe([text for text in cheapest if text not in unasked][:_MAX_ASKED])
    kept = {*kinds, *written, *unasked}
    return [
        Term(cost, text, kinds.get(text), shape_of(unit, text), names)
        for text, (cost, names) in cheapest.items()
        if kinds.get(text) != "function" and (text in kept or text in names)
    ][:_MAX_ASKED]


def _written(unit: Unit) -> Iterator[tuple[str, Names]]:
    """What one line lacks often stands on another."""
    for node in unit.nodes:
        is_named = isinstance(getattr(unit.parents.get(node), "targets", [0])[0], ast.Name)
        is_entry = isinstance(node, ast.Subscript)  # also one that is being set
        if isinstance(node, ast.expr) and (is_entry or is_value(unit, node)) and not is_named:
            text = unit.text(node)
            if len(text) <= _MAX_CHARACTERS and "\n" not in text and not _CHANGES.search(text):
                parts = (p for p in ast.walk(node) if isinstance(p, ast.Name | ast.Attribute))
                yield text, tuple(filter(unit.is_variable, map(unit.text, parts)))


def _made(unit: Unit, written: Mapping[str, Names]) -> Iterator[tuple[str, float, Names]]:
    kinds, functions = unit.scope.kinds, list(functions_at(unit))
    costs = {name: 0 if name in unit.unused else _USED for name in unit.variables()}
    indices = [name for name in costs if kinds.get(name) == "integer"]
    lengths = Counter[object]()
    yield from ((text, cost, ()) for text, cost in _CONSTANTS.items())
    for name, cost in costs.items():
        kind, length = kinds.get(name), (shape_of(unit, name) or [name])[0]
        yield name, cost, (name,)
        for form, takes, more in _OF_ONE:
            if kind in takes:  # arrays of one length mostly have it for one reason
                more += min(lengths[length], 2) * (form == "len({})")
                yield form.format(name), more + max(cost, 0.5), (name,)
        lengths[length] += 1
        for called, more in functions if kind != "function" else ():
            yield f"{called}({name})", 0.3 + 1.5 * more + cost / 2, (name,)
        for index in indices if kind in SIZED else ():
            for step, more in {"": 0.7, " - 1": 1.3, " + 1": 1.8}.items():
                yield f"{name}[{index}{step}]", more + 0.7 * cost + costs[index] / 3, (name, index)
    for text, names in written.items():
        for called, more in () if text.isidentifier() else functions:
            yield f"{called}({text})", 0.9 + 2 * more, names
    numeric = [name for name in costs if kinds.get(name) in NUMERIC][:_MAX_PAIRED]
    for pairs, forms in ((combinations, _OF_TWO), (permutations, _OF_TWO_IN_ORDER)):
        for one, other in pairs(numeric, 2):
            cost = _PAIR + (costs[one] + costs[other]) * (0.8 if costs[one] * costs[other] else 0.4)
            for form, more in forms.items():
                yield form.format(one, other), cost + more, (one, other)


_known = WeakKeyDictionary[Unit | ast.stmt, list[Term]]()


def terms_at(unit: Unit, node: ast.AST) -> list[Term]:
    """Those whose variables have a value where the node stands."""
    if (statement := unit.statements[node]) not in _known:
        if unit not in _known:
            _known[unit] = _terms(unit)
        variables = {*unit.variables(statement)}
        _known[statement] = [term for term in _known[unit] if variables.issuperset(term.names)]
    return _known[statement]


@lru_cache(maxsize=256)
def broadcast(one: Shape, other: Shape) -> Shape | None:
    size = max(len(one), len(other))
    sides = list(zip(*((1,) * (size - len(s)) + s for s in (one, other)), strict=True))
    return tuple(map(max, sides)) if all(a == b or 1 in (a, b) for a, b in sides) else None


def with_terms(
    unit: Unit, node: ast.expr, forms: Mapping[str, float], fits: Callable[[Term], object]
) -> Edits:
    """Each form with the node for its `{0}` and a term for its `{1}`, the cheapest first."""
    own, terms = unit.text(node), terms_at(unit, node)

    def edits(form: str, cost: float) -> Edits:
        for term in terms:
            if fits(term) and (term.text != own or "*" in form):
                yield unit.put(
                    node, form.format(grouped(own), grouped(term.text)), cost + term.cost
                )

    return cheapest_first(*(edits(form, cost) for form, cost in forms.items()))


def cheapest_first(*ordered: Edits) -> Edits:
    return heapq.merge(*ordered, key=lambda edit: edit.cost)
