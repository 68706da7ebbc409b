"""What a rule is, and the questions that rules ask of the code."""

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Any, Literal

from grader.diagnosis.line.source import ARRAYS, Edit, Unit

Edits = Iterator[Edit]
Effect = Literal["numbers", "form", "either"]
"""What an edit can put right: wrong numbers, or an error or a result of the wrong shape."""
Propose = Callable[[Unit, Any], Edits]


@dataclass(frozen=True)
class Rule:
    kind: str
    nodes: type | UnionType
    cost: float
    sentence: str
    effect: Effect
    propose: Propose
    is_ordered: bool
    """Whether its edits come cheapest first. Then there may be many, as few are ever made."""


def rule(
    nodes: type | UnionType,
    cost: float,
    sentence: str,
    effect: Effect = "either",
    is_ordered: bool = False,
) -> Callable[[Propose], Rule]:
    """Makes a function the rule for these nodes. Its name is the kind of slip."""
    return lambda f: Rule(
        f.__name__.replace("_", "-"), nodes, cost, sentence, effect, f, is_ordered
    )


def alike(*groups: str) -> dict[str, list[str]]:
    """Each word, with the others of its groups."""
    found: dict[str, list[str]] = {}
    for words in map(str.split, groups):
        for word in words:
            found.setdefault(word, []).extend(other for other in words if other != word)
    return found


REDUCTIONS = alike("sum mean max min", "sum prod", "sum cumsum", "mean median", "std var mean")
REDUCTIONS |= alike("argmax argmin", "any all")
FUNCTIONS = alike(
    *("maximum minimum", "max maximum", "min minimum", "max argmax", "min argmin", "sort argsort"),
    *("exp log sqrt square abs", "log log2 log10 log1p", "exp expm1", "sin cos tan tanh"),
    *("tanh sinh cosh arctan", "sign abs", "floor ceil round", "int float round abs", "len sum"),
    *("zeros ones empty", "zeros_like ones_like empty_like copy", "dot outer multiply", "eye ones"),
    *("normal uniform", "rand randn", "random standard_normal", "hstack vstack", "triu tril"),
    *("array asarray", "append extend", "append add", "remove pop", "pop popleft", "index count"),
    *("list set tuple sorted reversed", "keys values items", "sort reverse", "repeat tile"),
    *("lower upper capitalize title", "strip lstrip rstrip", "startswith endswith"),
    *("find rfind", "size ndim", "get setdefault"),
    *("isalpha isdigit isalnum", "union intersection difference", "relu sigmoid tanh"),
    *("softmax log_softmax", "reshape transpose", "stack concatenate", "stack cat"),
)
IN_PLACE = {"append", "extend", "insert", "remove", "sort", "reverse", "add", "update", "shuffle"}


def name_called(node: ast.AST) -> str:
    """The last name of what a call calls."""
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", getattr(function, "id", "")))


def subject_of(unit: Unit, call: ast.Call) -> ast.expr | None:
    """The `x` of `f(x)`, `np.f(x)` and `x.f()`."""
    if isinstance(call.func, ast.Attribute):
        owner = call.func.value
        root = unit.text(owner).partition(".")[0]
        if not root.isidentifier() or unit.is_variable(root) or unit.is_variable(unit.text(owner)):
            return owner
    return call.args[0] if call.args else None


def is_value(unit: Unit, node: ast.expr) -> bool:
    """Whether it is read for its value, and is no function, module, slice or lone statement."""
    parent = unit.parents[node]
    if isinstance(node, ast.Slice | ast.Starred | ast.Lambda) or isinstance(parent, ast.Expr):
        return False
    if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        return False
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(parent, ast.Attribute):
        return unit.is_variable(unit.text(node))
    is_index = isinstance(node, ast.Tuple) and isinstance(parent, ast.Subscript)
    return not is_index and getattr(parent, "func", None) is not node


def may_be(unit: Unit, node: ast.expr, *kinds: str) -> bool:
    """Whether it is a value, but no literal, and of one of these kinds for all that is known."""
    if isinstance(node, ast.Constant) or not is_value(unit, node):
        return False
    kind = unit.kind(node)
    return kind in kinds if kind else unit.scope.has_arrays or bool({*kinds} - {*ARRAYS})


def cost_of_place(unit: Unit, node: ast.AST) -> float:
    """The cost of adding to a part of an expression, and not to the whole."""
    if isinstance(unit.parents[node], ast.stmt | ast.Tuple):
        if not isinstance(node, ast.Name):
            is_running_total = isinstance(unit.parents[node], ast.AugAssign) and loop_around(
                unit, node
            )
            return 0.5 if is_running_total else 0.1
        # A bare `a = b` looks unfinished, and a bare `return a` does not.
        return 0.4 if isinstance(unit.statements[node], ast.Return) else 0
    return 0.7 if isinstance(node, ast.Name) else 0.4


def is_factor(unit: Unit, node: ast.AST) -> bool:
    """Then a further factor or sign is tried on the whole product only."""
    parent = unit.parents[node]
    if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Div):
        return parent.left is node
    operator = getattr(parent, "op", None) if isinstance(parent, ast.expr) else None
    return isinstance(operator, ast.Mult | ast.MatMult | ast.USub)


def is_looped_over(unit: Unit, node: ast.AST) -> bool:
    """To feed a loop other data can steer it around a slip in its body."""
    return getattr(unit.parents[node], "iter", None) is node


def variables_at(unit: Unit, node: ast.AST, *kinds: str) -> Iterator[tuple[str, float]]:
    """Those of these kinds, each with a cost that is lowest for one that is never used."""
    for name in unit.variables(node):
        if unit.scope.kinds.get(name, kinds[0]) in kinds:
            yield name, 0 if name in unit.unused else 1.5


def functions_at(unit: Unit, node: ast.AST | None = None) -> Iterator[tuple[str, float]]:
    """Those of one argument that were passed in, or that the student wrote."""
    for name in unit.variables(node):
        if unit.scope.kinds.get(name) == "function":
            yield name, 0 if name in unit.unused else 1
    for name, parameters in unit.scope.functions.items():
        if parameters == 1 and name not in unit.patch.names:
            yield name, 1.5


def sizes_at(unit: Unit, node: ast.AST) -> Iterator[tuple[str, float]]:
    """Of the first few collections and arrays: later ones mostly have the same."""
    names = [
        n
        for n in unit.variables(node)
        if unit.scope.kinds.get(n) in (*ARRAYS, "collection", "text")
    ]
    for number, name in enumerate(names[:4]):
        yield f"len({name})", number / 2
        if unit.scope.kinds[name] == "matrix":
            yield f"{name}.shape[1]", 1 + number / 2
            yield f"{name}.size", 1.5 + number / 2


def with_arguments(unit: Unit, call: ast.Call, arguments: list[str]) -> str:
    return f"{unit.text(call.func)}({', '.join(arguments)})"


def arguments_of(unit: Unit, call: ast.Call) -> list[str]:
    return [unit.text(argument) for argument in (*call.args, *call.keywords)]


def loop_around(unit: Unit, node: ast.AST) -> ast.For | ast.While | None:
    parent = unit.parents.get(node)
    if parent is None or isinstance(parent, ast.For | ast.While):
        return parent
    return loop_around(unit, parent)


def wrapped(unit: Unit, node: ast.expr, forms: Mapping[str, float]) -> Edits:
    """Each form with the node in place of its `%`."""
    own, place = unit.operand(node), cost_of_place(unit, node) / 2
    return (unit.put(node, form.replace("%", own), cost + place) for form, cost in forms.items())
