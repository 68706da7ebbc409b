"""The rules that propose edits. Each undoes one kind of slip, and knows nothing of any course.

A cost says how unlikely an edit is to be the one that the student meant. Cheap edits are tried
first, and where several cure the code, the cheapest names the line. So an edit that only adds
something costs more than one that puts right what is there: it could stand on many lines.
"""

import ast
import builtins
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import combinations, pairwise, permutations, product
from types import UnionType
from typing import Any, Literal

from grader.diagnosis.line.source import ARRAYS, NUMERIC, Edit, Span, Unit, grouped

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


RULES: list[Rule] = []


def rule(
    nodes: type | UnionType, cost: float, sentence: str, effect: Effect = "either"
) -> Callable[[Propose], Propose]:
    """Adds a rule for these nodes. Its function's name is the kind of slip."""

    def add(propose: Propose) -> Propose:
        RULES.append(
            Rule(propose.__name__.replace("_", "-"), nodes, cost, sentence, effect, propose)
        )
        return propose

    return add


def _alike(*groups: str) -> dict[str, list[str]]:
    """Each word, with the others of its groups."""
    found: dict[str, list[str]] = {}
    for words in map(str.split, groups):
        for word in words:
            found.setdefault(word, []).extend(other for other in words if other != word)
    return found


_OPERATORS = _alike("+ -", "* /", "* @", "/ //", "* **", "^ **", "% //", "% /", "& |", "<< >>")
_COMPARISONS = {
    **_alike("< <= > >= == !="),
    "in": ["not in", "=="],
    "not in": ["in", "!="],
    "is": ["==", "is not"],
    "is not": ["!=", "is"],
}
_REDUCTIONS = _alike("sum mean max min", "sum prod", "sum cumsum", "mean median", "std var mean")
_REDUCTIONS |= _alike("argmax argmin", "any all")
_FUNCTIONS = _alike(
    *("maximum minimum", "max maximum", "min minimum", "max argmax", "min argmin", "sort argsort"),
    *("exp log sqrt square abs", "log log2 log10 log1p", "exp expm1", "sin cos tan tanh"),
    *("tanh sinh cosh arctan", "sign abs", "floor ceil round", "int float round abs", "len sum"),
    *("zeros ones empty", "zeros_like ones_like empty_like copy", "dot outer multiply", "eye ones"),
    *("normal uniform", "rand randn", "random standard_normal", "hstack vstack", "triu tril"),
    *("array asarray", "append extend", "append add", "remove pop", "pop popleft", "index count"),
    *("list set tuple sorted reversed", "keys values items", "sort reverse", "repeat tile"),
    *("lower upper", "strip lstrip rstrip", "startswith endswith", "find rfind", "size ndim"),
    *("isalpha isdigit isalnum", "union intersection difference", "relu sigmoid tanh"),
    *("softmax log_softmax", "reshape transpose", "stack concatenate", "stack cat"),
)
_IN_PLACE = {"append", "extend", "insert", "remove", "sort", "reverse", "add", "update", "shuffle"}
_ALONG_AN_AXIS = {*_REDUCTIONS, "norm", "amax", "amin", "average", "concatenate", "logsumexp"}


# What rules ask of a node


def _called(node: ast.AST) -> str:
    """The last name of what a call calls."""
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", getattr(function, "id", "")))


def _subject(unit: Unit, call: ast.Call) -> ast.expr | None:
    """The `x` of `f(x)`, `np.f(x)` and `x.f()`."""
    if isinstance(call.func, ast.Attribute):
        owner = call.func.value
        root = unit.text(owner).partition(".")[0]
        if not root.isidentifier() or unit.is_variable(root) or unit.is_variable(unit.text(owner)):
            return owner
    return call.args[0] if call.args else None


def _is_value(unit: Unit, node: ast.expr) -> bool:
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


def _may_be(unit: Unit, node: ast.expr, *kinds: str) -> bool:
    """Whether it is a value, but no literal, and of one of these kinds for all that is known."""
    if isinstance(node, ast.Constant) or not _is_value(unit, node):
        return False
    kind = unit.kind(node)
    return kind in kinds if kind else unit.scope.has_arrays or bool({*kinds} - {*ARRAYS})


def _depth(unit: Unit, node: ast.AST) -> float:
    """The cost of adding to a part of an expression, and not to the whole."""
    if isinstance(unit.parents[node], ast.stmt | ast.Tuple):
        if not isinstance(node, ast.Name):
            is_running_total = isinstance(unit.parents[node], ast.AugAssign) and _loop_around(
                unit, node
            )
            return 0.5 if is_running_total else 0.1
        # A bare `a = b` looks unfinished, and a bare `return a` does not.
        return 0.4 if isinstance(unit.statements[node], ast.Return) else 0
    return 0.7 if isinstance(node, ast.Name) else 0.4


def _is_factor(unit: Unit, node: ast.AST) -> bool:
    """Then a further factor or sign is tried on the whole product only."""
    parent = unit.parents[node]
    if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Div):
        return parent.left is node
    operator = getattr(parent, "op", None) if isinstance(parent, ast.expr) else None
    return isinstance(operator, ast.Mult | ast.MatMult | ast.USub)


def _variables(unit: Unit, node: ast.AST, *kinds: str) -> Iterator[tuple[str, float]]:
    """Those of these kinds, each with a cost that is lowest for one that is never used."""
    for name in unit.variables(node):
        if unit.scope.kinds.get(name, kinds[0]) in kinds:
            yield name, 0 if name in unit.unused else 1.5


def _arrays(unit: Unit, node: ast.AST) -> Iterator[tuple[str, float]]:
    """Arrays: variables, their rows, what the code passed on, and items of lists that it fills."""
    yield from _variables(unit, node, *ARRAYS)
    for call in unit.nodes:
        match call:
            case ast.Subscript(ast.Name(name), ast.Name(), ast.Load()):
                if unit.scope.kinds.get(name) in ARRAYS:
                    yield unit.text(call), 1.5
            case ast.Call(ast.Name(name), [ast.BinOp() | ast.Call() as argument]):
                if unit.is_variable(name) and call.lineno < unit.statements[node].lineno:
                    yield unit.operand(argument), 0.5
    for name, cost in _variables(unit, node, "collection"):
        if re.search(rf"\b{name}\.append\(", unit.source):
            for index, _ in _variables(unit, node, "integer"):
                forms = (index, f"{index} - 1", f"-{index}", f"{index} + 1")
                yield from ((f"{name}[{form}]", 0.3 + cost) for form in forms)
            yield f"{name}[-1]", 0.3 + cost


def _functions(unit: Unit, node: ast.AST) -> Iterator[tuple[str, float]]:
    """Those of one argument that were passed in, or that the student wrote."""
    for name in unit.variables(node):
        if unit.scope.kinds.get(name) == "function":
            yield name, 0 if name in unit.unused else 1
    for name, parameters in unit.scope.functions.items():
        if parameters == 1 and name not in unit.patch.names:
            yield name, 1.5


def _sizes(unit: Unit, node: ast.AST) -> Iterator[tuple[str, float]]:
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


def _swapped(unit: Unit, one: ast.AST, other: ast.AST, cost: float = 0) -> Edit:
    (start, gap), (resume, end) = unit.span(one), unit.span(other)
    text = unit.text if isinstance(one, ast.arg) else unit.operand
    return Edit((start, end), text(other) + unit.source[gap:resume] + text(one), cost)


def _with_arguments(unit: Unit, call: ast.Call, arguments: list[str]) -> str:
    return f"{unit.text(call.func)}({', '.join(arguments)})"


def _arguments(unit: Unit, call: ast.Call) -> list[str]:
    return [unit.text(argument) for argument in (*call.args, *call.keywords)]


def _block(unit: Unit, node: ast.stmt) -> list[ast.stmt]:
    """The statement with its neighbours."""
    fields = (getattr(unit.parents.get(node), name, []) for name in ("body", "orelse", "finalbody"))
    return next((block for block in fields if node in block), [node])


def _loop_around(unit: Unit, node: ast.AST) -> ast.For | ast.While | None:
    parent = unit.parents.get(node)
    if parent is None or isinstance(parent, ast.For | ast.While):
        return parent
    return _loop_around(unit, parent)


def _keyword(unit: Unit, node: ast.stmt) -> Span:
    start = unit.span(node)[0]
    return start, start + len(re.split(r"\W", unit.source[start : start + 9])[0])


# Something is the wrong one


@rule(ast.BinOp | ast.AugAssign, 1, "This operator is the wrong one.")
def operator(unit: Unit, node: ast.BinOp | ast.AugAssign) -> Edits:
    is_update = isinstance(node, ast.AugAssign)
    sides = (
        (node.target, node.value) if isinstance(node, ast.AugAssign) else (node.left, node.right)
    )
    span = unit.between(*sides)
    old = unit.source[slice(*span)].removesuffix("=")
    near = _OPERATORS.get(old, [])
    for new in dict.fromkeys([*near, *"+-*/"]):
        is_idle = new in "**//" and unit.text(sides[1]) == "1"
        if new != old and not is_idle and (new != "@" or unit.scope.has_arrays):
            yield Edit(span, new + "=" * is_update, 0 if new in near else 1.5)
    if isinstance(node, ast.BinOp) and old in "*@" and (library := unit.scope.library):
        yield unit.put(node, f"{library}.outer({', '.join(map(unit.text, sides))})", 2, span)


@rule(ast.Compare, 1, "This comparison is the wrong one.")
def comparison(unit: Unit, node: ast.Compare) -> Edits:
    for left, right in pairwise([node.left, *node.comparators]):
        span = unit.between(left, right)
        old = unit.source[slice(*span)]
        for new in _COMPARISONS.get(old, ()):
            yield Edit(span, new, 0 if new[0] == old[0] or old in ("==", "!=") else 0.4)
        if old in ("==", "!=") and unit.kind(right) in ("collection", "text", None):
            yield Edit(span, "in" if old == "==" else "not in", 1)


@rule(ast.BoolOp, 1, "These conditions are joined in the wrong way.")
def connective(unit: Unit, node: ast.BoolOp) -> Edits:
    for left, right in pairwise(node.values):
        span = unit.between(left, right)
        yield Edit(span, "or" if isinstance(node.op, ast.And) else "and")
        if isinstance(left, ast.Compare) and not isinstance(right, ast.Compare):  # x == a or b
            start = unit.source[
                unit.span(left)[0] : unit.between(left.left, left.comparators[0])[1]
            ]
            yield unit.put(right, f"{start} {unit.operand(right)}")


@rule(ast.Call, 1, "This reduction is the wrong one.")
def reduction(unit: Unit, node: ast.Call) -> Edits:
    if isinstance(node.func, ast.Name | ast.Attribute):
        for number, new in enumerate(_REDUCTIONS.get(_called(node), ())):
            yield Edit(unit.last_name(node.func), new, min(number, 2) / 2)


@rule(ast.Call, 1.2, "This is the wrong function to call.")
def function(unit: Unit, node: ast.Call) -> Edits:
    if not isinstance(node.func, ast.Name | ast.Attribute):
        return
    old, span = _called(node), unit.last_name(node.func)
    for new in dict.fromkeys(_FUNCTIONS.get(old, ())):
        yield Edit(span, new, 0.3)
    own = dict(_functions(unit, node)) if len(node.args) == 1 else {}
    own |= {name: 1 for name, count in unit.scope.functions.items() if count == len(node.args) > 1}
    for new, cost in own.items():
        if new != old:
            yield unit.put(node.func, new, cost / 2 + 2 * (old not in own), span)
    if old in ("dot", "matmul", "outer", "multiply") and (factors := _factors(unit, node)):
        for sign in "*@":
            yield unit.put(node, f" {sign} ".join(map(unit.operand, factors)), 0.3, span)


@rule(
    ast.Call | ast.IfExp | ast.BoolOp, 1.2, "This takes one number, and gets a whole array.", "form"
)
def scalar_only(unit: Unit, node: ast.expr) -> Edits:
    if not (library := unit.scope.library) or not unit.scope.has_arrays:
        return
    match node:
        case ast.Call(ast.Attribute(ast.Name("math") as module)):
            yield unit.put(module, library)
        case ast.Call(ast.Name("max" | "min" as name) as called, [_, _]):
            yield unit.put(called, f"{library}.{name}imum")
        case ast.IfExp(test, body, orelse):
            yield unit.put(
                node, f"{library}.where({', '.join(map(unit.text, (test, body, orelse)))})"
            )
        case ast.BoolOp(op, values):
            sign = " & " if isinstance(op, ast.And) else " | "
            yield unit.put(node, sign.join(map(unit.operand, values)))


@rule(ast.Call, 2, "This overflows for large numbers.")
def overflow(unit: Unit, node: ast.Call) -> Edits:
    """The two usual cures: work with logarithms, or shift the exponents."""
    if not (library := unit.scope.library) or len(node.args) != 1:
        return
    (inner,) = node.args
    if _called(node) == "exp" and _may_be(unit, inner, *ARRAYS):
        yield from _wrapped(unit, inner, {"% - %.max(axis=-1, keepdims=True)": 1})
    if _called(node) in ("log", "log1p"):
        for term in ast.walk(inner):
            if isinstance(term, ast.Call) and _called(term) == "exp" and term.args:
                yield unit.put(node, f"{library}.logaddexp(0, {unit.text(term.args[0])})")


@rule(ast.Name | ast.Attribute, 1, "This is the wrong variable.")
def variable(unit: Unit, node: ast.Name | ast.Attribute) -> Edits:
    old = unit.text(node)
    if not unit.is_variable(old):
        return
    kind, is_set = unit.kind(node), isinstance(node.ctx, ast.Store)
    again, shapes = _same_reads(unit, node), unit.scope.shapes
    for new in unit.variables(node):
        other = unit.scope.kinds.get(new)
        if new == old or (kind and other and (kind == "function") != (other == "function")):
            continue
        is_alike = kind == other or not (kind and other)
        is_misfit = unit.scope.has_right_form and shapes.get(old) != shapes.get(new)
        cost = (0 if is_alike else 1 if {kind, other} <= {*NUMERIC} else 2) + 1.5 * is_set
        cost += 0 if new in unit.unused or (is_set and old in unit.unused) else 1.2 + is_misfit
        yield unit.put(node, new, cost)
        if again:
            yield _all_replaced(unit, again, new, cost + 0.5)
    if is_set and isinstance(node, ast.Name) and unit.is_variable(f"self.{old}"):
        yield unit.put(node, f"self.{old}")


def _same_reads(unit: Unit, node: ast.expr) -> list[ast.expr]:
    """If the node is the first of several reads of a variable in its statement, all of them."""
    same = unit.reads[unit.statements[node]].get(unit.text(node), [])
    return same if len(same) > 1 and same[0] is node else []


def _all_replaced(unit: Unit, nodes: list[ast.expr], new: str, cost: float) -> Edit:
    spans = list(map(unit.span, nodes))
    gaps = (unit.source[end:start] for (_, end), (start, _) in pairwise(spans))
    return Edit((spans[0][0], spans[-1][1]), new + new.join(gaps) + new, cost, spans[0])


@rule(ast.Name, 0.5, "This name is not defined here.")
def undefined_name(unit: Unit, node: ast.Name) -> Edits:
    scope = unit.scope
    known = (node.id in names for names in (vars(builtins), scope.globals, ("self", "_")))
    if unit.is_variable(node.id) or any(known):
        return
    names = [*unit.variables(node), *scope.functions]
    near = get_close_matches(node.id, [*names, *vars(builtins)], 2)
    near += [f"{owner}.{node.id}" for owner in ("self", scope.library) if owner]
    for new in dict.fromkeys([*near, *names]):
        yield unit.put(node, new, new not in near)


@rule(ast.Attribute, 2, "This is the wrong attribute.")
def attribute(unit: Unit, node: ast.Attribute) -> Edits:
    owner = unit.text(node.value)
    if node.attr == "size":
        yield unit.put(node, f"len({owner})", 0, unit.last_name(node))
    if owner != "self" and unit.is_variable(owner) and _called(unit.parents[node]) != node.attr:
        for name in unit.variables(node):
            if name.startswith("self.") and name != f"self.{node.attr}":
                yield Edit(unit.last_name(node), name.removeprefix("self."))
    if owner == "self":
        for name in unit.variables(node):
            if unit.scope.kinds.get(name) == "other":
                yield unit.put(node.value, name)
    elif unit.scope.kinds.get(owner) == "other" and "self" in unit.scope.kinds:
        yield unit.put(node.value, "self")


@rule(ast.Constant | ast.List | ast.Tuple | ast.Dict, 1.2, "This value is the wrong one.")
def constant(unit: Unit, node: ast.expr) -> Edits:
    parent = unit.parents[node]
    if _is_axis(unit, node):
        return
    values: dict[Any, float] = {}
    match node:
        case ast.Constant(bool(old)):
            values = {not old: 0}
        case ast.Constant(int(old)):
            values = {2: 1, 0: 1, 1: 1, -1: 1, 0.5: 2, 2 * old: 2, 10 * old: 2.5}
            values |= {old + 1: 0.2, old - 1: 0.2, float("inf"): 2.5, float("-inf"): 2.5}
        case ast.Constant(float(old)):
            values = dict.fromkeys((0.0, 1.0, 2.0, 0.5, old * 2, old / 2, old * 10, old / 10), 0.7)
        case ast.Constant(str(old)):
            others = (n.value for n in unit.nodes if isinstance(n, ast.Constant))
            texts = [*(text for text in others if isinstance(text, str)), old.swapcase(), "", " "]
            values = dict.fromkeys(texts, 1)
        case ast.Constant(None):
            values = {0: 1, 1: 2, -1: 2}
        case ast.List([]) | ast.Tuple([]) | ast.Dict([]):
            yield from (unit.put(node, new, 1.5) for new in ("[]", "()", "{}", "0", '""'))
    if isinstance(getattr(parent, "op", None), ast.Add | ast.Sub):
        values.pop(0, None)  # another rule drops the term
    elif isinstance(parent, ast.BinOp) and (
        isinstance(parent.op, ast.Mult) or parent.right is node
    ):
        values.pop(1, None)
    for new, cost in values.items():
        if new != getattr(node, "value", None):
            text = f'float("{new}")' if new in (float("inf"), float("-inf")) else repr(new)
            yield unit.put(node, text, cost)
    if values and isinstance(parent, ast.UnaryOp):
        yield unit.put(parent, "0", 0.5)
    if values and unit.kind(node) != "text":
        for name, cost in _variables(unit, node, "integer", "number"):
            yield unit.put(node, name, 0.5 + 1.3 * cost)
            if isinstance(parent, ast.Subscript) and unit.scope.kinds.get(name) == "integer":
                yield from (unit.put(node, f"{name} {sign} 1", 1.5 + cost) for sign in "-+")
        for size, cost in _sizes(unit, node):
            yield unit.put(node, size, 2.5 + cost)


def _is_axis(unit: Unit, node: ast.AST) -> bool:
    parent = unit.parents[node]
    if isinstance(parent, ast.UnaryOp):
        return _is_axis(unit, parent)
    if isinstance(parent, ast.Call) and _called(parent) in _ALONG_AN_AXIS:
        is_number = unit.kind(node) == "integer" and isinstance(parent.func, ast.Attribute)
        return is_number and node is not _subject(unit, parent) and node in parent.args
    return isinstance(parent, ast.keyword) and parent.arg in ("axis", "dim")


@rule(ast.Call, 1, "This works along the wrong axis, or leaves the wrong shape.")
def axis(unit: Unit, node: ast.Call) -> Edits:
    old = [a for a in (*node.args, *(k.value for k in node.keywords)) if _is_axis(unit, a)]
    if not (old or (_called(node) in _ALONG_AN_AXIS and unit.scope.has_arrays)):
        return
    kept = [unit.text(a) for a in node.args if a not in old]
    kept += [
        unit.text(k) for k in node.keywords if k.arg not in ("axis", "dim", "keepdims", "keepdim")
    ]
    word, keeping = ("dim", "keepdim") if unit.scope.has_tensors else ("axis", "keepdims")
    now = unit.text(old[0]) if old else None, "keepdim" in unit.text(node)
    focus = (
        unit.span(old[0])
        if old
        else (unit.span(node.func)[1] - len(_called(node)), unit.span(node.func)[1])
    )
    for new, keeps in product(("0", "1", None, "-1"), (False, True)):
        added = [f"{word}={new}"] * bool(new) + [f"{keeping}=True"] * keeps
        cost = (new != now[0]) * 0.3 + (keeps != now[1]) * 0.5 + (new == "-1")
        if (new, keeps) != now and (new or not keeps):
            text = _with_arguments(unit, node, kept + added)
            yield unit.put(node, text, cost, focus if new != now[0] else None)


@rule(ast.expr | ast.FunctionDef, 1.3, "These are in the wrong order.")
def order(unit: Unit, node: ast.AST) -> Edits:
    match node:
        case ast.BinOp(left, op, right):
            is_joined = {unit.kind(left), unit.kind(right)} & {"collection", "text"}
            if is_joined or not isinstance(op, ast.Add | ast.Mult):
                sign = unit.source[slice(*unit.between(left, right))]
                yield unit.put(
                    node,
                    f"{unit.operand(right)} {sign} {unit.operand(left)}",
                    isinstance(left, ast.Constant) / 2,
                )
        case ast.IfExp(_, body, orelse):
            yield _swapped(unit, body, orelse)
        case ast.Call(args=parts) | ast.Tuple(parts) | ast.List(parts) if len(parts) < 9:
            for one, other in combinations(parts, 2):
                edit = _swapped(unit, one, other, 0.3 * (len(parts) > 2))
                if isinstance(one, ast.Slice) or isinstance(other, ast.Slice):
                    edit = edit._replace(text=f"{unit.text(other)}, {unit.text(one)}")
                yield edit
            if isinstance(node, ast.Tuple) and len(parts) in (3, 4):
                for turned in permutations(map(unit.operand, parts)):
                    yield unit.put(node, ", ".join(turned), 1.5)
        case ast.Name() if isinstance(unit.parents[node], ast.Return):
            if unit.kind(node) == "collection":
                yield unit.put(node, f"{node.id}[::-1]", 1.2)
        case ast.FunctionDef(args=ast.arguments(args=parameters)):
            yield from (_swapped(unit, a, b, 2) for a, b in combinations(parameters[:6], 2))


def _factors(unit: Unit, node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    match node:
        case ast.BinOp(left, ast.MatMult(), right) | ast.Call(args=[left, right]):
            return left, right
        case ast.Call(ast.Attribute(left), [right]):
            return left, right
    return None


@rule(ast.BinOp | ast.Call, 1.4, "A factor of this product is turned or placed the wrong way.")
def matrix_product(unit: Unit, node: ast.BinOp | ast.Call) -> Edits:
    factors = _factors(unit, node)
    if not factors or (isinstance(node, ast.Call) and _called(node) not in ("dot", "matmul", "mm")):
        return
    turns = [
        (
            unit.operand(f),
            unit.operand(f.value)
            if isinstance(f, ast.Attribute) and f.attr == "T"
            else f"{unit.operand(f)}.T",
        )
        for f in factors
    ]
    for (i, left), (j, right) in product(enumerate(turns[0]), enumerate(turns[1])):
        if i or j:
            yield unit.put(node, f"{left} @ {right}", 0.5 * (i + j))
        yield unit.put(node, f"{right} @ {left}", 0.6)


@rule(ast.BinOp | ast.Call | ast.UnaryOp, 1.8, "A bracket is missing here, or in the wrong place.")
def brackets(unit: Unit, node: ast.expr) -> Edits:
    def sign(node: ast.BinOp) -> str:
        return f" {unit.source[slice(*unit.between(node.left, node.right))]} "

    def around(call: ast.Call, inner: ast.expr, text: str) -> str:
        (start, end), (left, right) = unit.span(call), unit.span(inner)
        return unit.source[start:left] + grouped(text) + unit.source[right:end]

    part = unit.operand
    if isinstance(node, ast.BinOp):
        left, right = node.left, node.right
        if isinstance(left, ast.BinOp):
            rest = grouped(part(left.right) + sign(node) + part(right))
            yield unit.put(node, part(left.left) + sign(left) + rest)
        if isinstance(right, ast.BinOp):
            first = grouped(part(left) + sign(node) + part(right.left))
            yield unit.put(node, first + sign(right) + part(right.right))
        if isinstance(left, ast.UnaryOp) and isinstance(left.op, ast.USub):
            yield unit.put(node, f"-({part(left.operand)}{sign(node)}{part(right)})")
        if isinstance(left, ast.Call) and (inner := _subject(unit, left)):
            yield unit.put(node, around(left, inner, part(inner) + sign(node) + part(right)))
        if isinstance(right, ast.Call) and (inner := _subject(unit, right)):
            yield unit.put(node, around(right, inner, part(left) + sign(node) + part(inner)), 0.5)
        if unit.is_bracketed(node) and isinstance(unit.parents[node], ast.BinOp | ast.UnaryOp):
            start, end = unit.span(node)
            yield Edit((start - 1, end + 1), unit.text(node))
    elif isinstance(node, ast.Call) and (inner := _subject(unit, node)):
        if isinstance(inner, ast.BinOp):
            left, right = inner.left, inner.right
            yield unit.put(node, around(node, inner, part(left)) + sign(inner) + part(right))
            yield unit.put(node, part(left) + sign(inner) + around(node, inner, part(right)), 0.5)
        elif isinstance(inner, ast.Call) and (core := _subject(unit, inner)):
            yield unit.put(node, around(inner, core, around(node, inner, part(core))), 0.5)


@rule(ast.BinOp, 2.1, "A pair of brackets is missing here.")
def missing_brackets(unit: Unit, node: ast.BinOp) -> Edits:
    """In a long formula, around any run of operands."""

    def operands(node: ast.expr) -> list[Span]:
        if isinstance(node, ast.BinOp) and not unit.is_bracketed(node):
            return operands(node.left) + operands(node.right)
        return [unit.span(node)]

    spans = operands(node.left) + operands(node.right)
    if not isinstance(unit.parents[node], ast.BinOp) and 3 < len(spans) < 12:
        for (start, _), (_, end) in combinations(spans, 2):
            text = unit.source[start:end]
            if text.count("(") == text.count(")") and re.search("[-+]", text):
                yield Edit((start, end), f"({text})")


@rule(ast.expr, 2, "This is off by one.")
def off_by_one(unit: Unit, node: ast.expr) -> Edits:
    parent = unit.parents[node]
    is_index = isinstance(parent, ast.Slice) or getattr(parent, "slice", None) is node
    if isinstance(node, ast.BinOp) and re.search(r"[+-] *\d+$", unit.text(node)):
        return  # other rules change that number
    is_bound = is_index or _called(parent) == "range"
    if _may_be(unit, node, "integer") and (
        is_bound or unit.kind(node) or not unit.scope.has_arrays
    ):
        for step in ("+ 1", "- 1"):
            yield unit.put(node, f"{unit.operand(node)} {step}", 0 if is_bound else 0.8)


@rule(ast.Slice | ast.Call | ast.For | ast.comprehension, 2, "This covers the wrong range.")
def bounds(unit: Unit, node: ast.AST) -> Edits:
    if isinstance(node, ast.Slice):
        low, high, step = (unit.text(n) if n else "" for n in (node.lower, node.upper, node.step))
        tail = f":{step}" * bool(step)
        for new in (
            f":{high}",
            f"{low}:",
            f"{high}:{low}",
            f"{low or 1}:{high}",
            f"{low}:{high or -1}",
        ):
            yield unit.put(node, new + tail)
        yield unit.put(node, f"{low}:{high}" + ":-1" * (not step), 0.5)
        yield unit.put(node, low or high or "0", 1)
    elif isinstance(node, ast.For | ast.comprehension):
        over = unit.text(node.iter)
        yield unit.put(node.iter, f"reversed({over})", 0.8)
        yield unit.put(node.iter, f"range({over})", 1)
        yield unit.put(node.iter, f"range(len({over}))", 1)
        yield unit.put(node.iter, f"enumerate({over})", 1)
        yield unit.put(node.iter, f"{grouped(over)}.items()", 1.5)
        if _called(node.iter) != "range":
            yield from (unit.put(node.iter, grouped(over) + cut, 0.8) for cut in ("[1:]", "[:-1]"))
    elif isinstance(node, ast.Call) and _called(node) in ("range", "arange") and node.args:
        given = _arguments(unit, node)
        if len(given) == 1:
            yield unit.put(node, _with_arguments(unit, node, ["1", *given]))
            yield unit.put(node, _with_arguments(unit, node, ["1", f"{given[0]} + 1"]))
        else:
            yield unit.put(node, _with_arguments(unit, node, given[1:2]), 0.3)
        if len(given) == 2:
            for step, cost in (("-1", 0), *_variables(unit, node, "integer")):
                yield unit.put(node, _with_arguments(unit, node, [*given, step]), cost)


@rule(ast.Call, 2.5, "A set forgets the order of its items.")
def unordered_set(unit: Unit, node: ast.Call) -> Edits:
    if _called(node) == "set" and len(node.args) == 1:
        kept = f"dict.fromkeys({unit.text(node.args[0])})"
        yield unit.put(node, kept)
        yield unit.put(node, f"list({kept})", 0.1)


# Something is there that should not be


@rule(ast.expr, 1.2, "This does not belong here.")
def extra_part(unit: Unit, node: ast.expr) -> Edits:
    start, end = unit.span(node)
    match node:
        case ast.BinOp(left, _, right) | ast.BoolOp(_, [left, right]):
            sign = unit.between(left, right)
            yield unit.put(node, unit.text(left), 0.5, (sign[0], end))
            yield unit.put(node, unit.text(right), 0.7, (start, sign[1]))
        case ast.BoolOp(op, values):
            for dropped in values:
                rest = (unit.operand(value) for value in values if value is not dropped)
                word = " and " if isinstance(op, ast.And) else " or "
                yield unit.put(node, word.join(rest), 0.7, unit.span(dropped))
        case ast.UnaryOp(_, inner):
            yield unit.put(node, unit.text(inner), 0, (start, unit.span(inner)[0]))
        case ast.Attribute(inner) | ast.Subscript(inner) if _is_value(unit, node):
            if _is_value(unit, inner):
                cost = 0.3 if getattr(node, "attr", "") == "T" else 1.0
                yield unit.put(node, unit.text(inner), cost, (unit.span(inner)[1], end))
        case ast.List([inner]) | ast.Tuple([inner]):
            yield unit.put(node, unit.text(inner), 1.3)
        case ast.IfExp(_, body, orelse):
            yield from (unit.put(node, unit.text(kept), 1.3) for kept in (body, orelse))
        case ast.Call(ast.Name() | ast.Attribute() as called):
            for kept in dict.fromkeys(filter(None, [_subject(unit, node), *node.args[:2]])):
                if not isinstance(unit.parents[node], ast.Expr):
                    yield unit.put(node, unit.text(kept), 0.8, unit.last_name(called))
            given = (*node.args, *node.keywords)
            for last in (*node.args[-1:], *node.keywords):
                others = [unit.text(argument) for argument in given if argument is not last]
                cost = 0.8 if isinstance(last, ast.keyword) else 1.8
                yield unit.put(node, _with_arguments(unit, node, others), cost, unit.span(last))


@rule(ast.stmt, 2.6, "This statement does harm where it stands.")
def extra_statement(unit: Unit, node: ast.stmt) -> Edits:
    if node is not unit.root and not isinstance(node, ast.Pass | ast.FunctionDef):
        yield unit.put(node, "pass", 0.8 * hasattr(node, "body"))


# Something is missing


@rule(ast.expr, 1.05, "A value that is never used belongs here.", "numbers")
def unused_value(unit: Unit, node: ast.expr) -> Edits:
    if not (unit.unused and _depth(unit, node) < 0.45 and _may_be(unit, node, *NUMERIC)):
        return
    forms: dict[str, float] = {}
    for name in filter(unit.unused.__contains__, unit.variables(node)):
        if unit.scope.kinds.get(name) == "function":
            forms[f"{name}(%)"] = 0
            forms |= {f"% * {name}({array})": 0.1 for array, _ in _arrays(unit, node)}
        elif unit.scope.kinds.get(name) in NUMERIC:
            forms |= {f"% {sign} {name}": 0.1 for sign in "*+/-"}
    for form, cost in forms.items():
        yield unit.put(node, form.replace("%", unit.operand(node)), cost + 2 * _depth(unit, node))


@rule(ast.expr, 2.8, "The sign of this is wrong.", "numbers")
def sign(unit: Unit, node: ast.expr) -> Edits:
    is_plain = not isinstance(node, ast.UnaryOp) and not _is_factor(unit, node)
    if is_plain and _may_be(unit, node, *NUMERIC):
        yield unit.put(node, f"-{unit.operand(node)}", _depth(unit, node) / 2)


@rule(ast.If | ast.While | ast.IfExp | ast.Return, 2.2, "This condition is the wrong way round.")
def negation(unit: Unit, node: ast.If | ast.While | ast.IfExp | ast.Return) -> Edits:
    test = node.value if isinstance(node, ast.Return) else node.test
    if test and not isinstance(test, ast.Compare | ast.UnaryOp | ast.Constant | ast.Tuple):
        yield unit.put(test, f"not {unit.operand(test)}", isinstance(node, ast.Return))


@rule(ast.expr, 2.4, "This has the wrong shape for what is done with it.")
def shape(unit: Unit, node: ast.expr) -> Edits:
    forms: dict[str, float] = {}
    if _may_be(unit, node, "matrix"):
        forms |= {"%.T": 0, "%.ravel()": 2}
    if _may_be(unit, node, "vector"):
        forms["%[:, None]"] = 1
    is_joined = isinstance(unit.parents[node], ast.AugAssign | ast.BinOp | ast.Return)
    if is_joined and not unit.scope.has_arrays and _may_be(unit, node, "integer", "number", "text"):
        forms |= {"[%]": 0.5, "(%,)": 1}
    for form, cost in forms.items():
        cost += 0.3 * (not isinstance(node, ast.Name)) + 1.2 * unit.scope.has_right_form
        yield unit.put(node, form.replace("%", unit.operand(node)), cost)


@rule(ast.expr, 3.2, "This is a whole collection, where one part of it is needed.", "form")
def missing_index(unit: Unit, node: ast.expr) -> Edits:
    is_item = isinstance(node, ast.Subscript) and not unit.scope.has_arrays
    if not (
        _is_value(unit, node)
        and isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    ):
        return
    if unit.kind(node) in (*ARRAYS, "collection", "text") or is_item:
        indices = {"0": 0.8, "1": 0.8, "-1": 0.8, ":-1": 1.5, "1:": 1.5}
        for name, cost in _variables(unit, node, "integer"):
            indices |= {name: cost / 2, f":{name}": 0.5 + cost}
        for index, cost in indices.items():
            yield unit.put(
                node, f"{unit.operand(node)}[{index}]", cost + (unit.kind(node) in ARRAYS)
            )


@rule(ast.expr, 2, "A function is missing around this.", "numbers")
def missing_call(unit: Unit, node: ast.expr) -> Edits:
    if not _may_be(unit, node, *NUMERIC):
        return
    forms = {f"{name}(%)": 1.5 * cost for name, cost in _functions(unit, node)} | {"abs(%)": 2}
    if unit.scope.has_tensors:
        forms |= {f"%.{name}()": 1.8 for name in ("sqrt", "exp", "log", "relu")}
        forms |= {f"%.{name}()": 2.5 for name in ("tanh", "sigmoid", "detach", "clone")}
    elif library := unit.scope.library:
        forms |= {f"{library}.sqrt(%)": 1, f"{library}.exp(%)": 1.6, f"{library}.log(%)": 1.6}
        forms |= {f"{library}.tanh(%)": 3, f"{library}.maximum(%, 0)": 3, "1 / %": 3}
    else:
        forms |= {"% ** 0.5": 3, "1 / %": 3}
    yield from _wrapped(unit, node, forms)


@rule(ast.expr, 3.2, "This needs to be reduced: it holds too many values.", "form")
def missing_reduction(unit: Unit, node: ast.expr) -> Edits:
    if _may_be(unit, node, *ARRAYS):
        forms = {"%.sum()": 0.3, "%.mean()": 0.3, "%.sum(axis=0)": 0, "%.mean(axis=0)": 0.5}
        yield from _wrapped(unit, node, forms | {"%.sum(axis=1)": 1})
    elif _may_be(unit, node, "collection", "text"):
        yield from _wrapped(unit, node, {"len(%)": 0.3, "sum(%)": 1, "max(%)": 2, "min(%)": 2})


@rule(ast.expr, 3.5, "This needs to be converted or put in order first.")
def missing_conversion(unit: Unit, node: ast.expr) -> Edits:
    forms: dict[str, float] = {}
    if unit.kind(node) in ARRAYS and isinstance(node, ast.Name | ast.Compare):
        forms["%.astype(float)"] = 1.5
    if _may_be(unit, node, "collection") and (unit.kind(node) or not unit.scope.has_arrays):
        forms |= {"list(%)": 0.3, "%[::-1]": 0}
        if not unit.scope.has_arrays:
            forms |= {"sorted(%)": 0.3, "sorted(%, reverse=True)": 1, "tuple(%)": 1.5}
            forms |= {"set(%)": 1.5, '"".join(%)': 2}
    if _may_be(unit, node, "text") and "text" in unit.scope.kinds.values():
        forms |= {"%.lower()": 0.3, "%.upper()": 1.5, "%.strip()": 1, "%.split()": 1}
    if _may_be(unit, node, "text", "number", "integer") and not unit.scope.has_arrays:
        forms |= {"int(%)": 1.5, "str(%)": 2}
    yield from _wrapped(unit, node, forms)


def _wrapped(unit: Unit, node: ast.expr, forms: Mapping[str, float]) -> Edits:
    """Each form with the node in place of its `%`."""
    again = _same_reads(unit, node)
    for form, cost in forms.items():
        text = form.replace("%", unit.operand(node))
        yield unit.put(node, text, cost + _depth(unit, node) / 2)
        if again:
            yield _all_replaced(unit, again, text, cost + 1)


@rule(ast.Call, 2.2, "This call lacks an argument.")
def missing_argument(unit: Unit, node: ast.Call) -> Edits:
    name, given = _called(node), _arguments(unit, node)
    options = {"reverse=True": 0.0} if name in ("sort", "sorted") else {}
    if name in ("sort", "sorted", "max", "min") and not unit.scope.has_arrays:
        options |= {f"key={key}": 1 for key in ("len", "lambda x: x[0]", "lambda x: x[1]")}
    if name in ("var", "std"):
        options["ddof=1"] = 0
    if name.endswith("_like") or name == "array":
        options["dtype=float"] = 0
    if name in ("pop", "get", "enumerate"):
        options |= {"0": 0, "1": 0.5}
    for option, cost in options.items():
        yield unit.put(node, _with_arguments(unit, node, [*given, option]), cost)
    for new, cost in _variables(unit, node, *NUMERIC, "collection", "function", "text"):
        if len(node.args) < unit.scope.functions.get(name, 0) or not cost:
            for at in range(len(node.args) + 1):
                arguments = [*given[:at], new, *given[at:]]
                yield unit.put(node, _with_arguments(unit, node, arguments), 1 + cost)


@rule(ast.Attribute, 1, "This method is named, but not called.")
def uncalled_method(unit: Unit, node: ast.Attribute) -> Edits:
    is_method = node.attr in _FUNCTIONS or node.attr in _REDUCTIONS or node.attr in _IN_PLACE
    is_alone = isinstance(unit.parents[node], ast.Expr)
    if (is_method or is_alone) and getattr(unit.parents[node], "func", None) is not node:
        yield unit.put(node, f"{unit.text(node)}()")


@rule(ast.expr, 2, "A factor or a power is missing here.", "numbers")
def missing_factor(unit: Unit, node: ast.expr) -> Edits:
    if not _may_be(unit, node, *NUMERIC) or isinstance(node, ast.Compare):
        return
    factors = {"** 2": 1.4}
    for name, cost in _variables(unit, node, "integer"):
        factors[f"** {name}"] = 0.5 + cost * (0.4 if unit.kind(node) == "number" else 2)
    if not _is_factor(unit, node):
        factors |= {"* 2": 1.5, "/ 2": 1.5}
        inner = _depth(unit, node)  # there are many of these, and they seldom go on a part
        for size, cost in _sizes(unit, node):
            factors |= {f"/ {size}": 1 + cost + inner, f"* {size}": 2.2 + cost + inner}
        for name, cost in _variables(unit, node, *NUMERIC):
            factors[f"* {name}"] = 1.4 * cost
            if not re.search(rf"\b{name}\b", unit.text(node)):  # it would only cancel
                factors[f"/ {name}"] = 0.2 + 1.4 * cost + inner
            if unit.scope.kinds.get(name) == "number":
                factors[f"* (1 - {name})"] = 1.4
        for array, cost in _arrays(unit, node):
            factors.setdefault(f"* {array}", 0.5 + cost)
            factors[f"* ({array} > 0)"] = 2 + cost / 2 + 2 * inner
            factors[f"* (1 - {array})"] = 2.5 + cost / 2 + 2 * inner
            for called, more in _functions(unit, node):
                factors[f"* {called}({array})"] = cost / 2 + 3 * more
    for factor, cost in factors.items():
        yield unit.put(node, f"{unit.operand(node)} {factor}", cost + _depth(unit, node))


@rule(ast.expr, 2.2, "A term is missing here.", "numbers")
def missing_term(unit: Unit, node: ast.expr) -> Edits:
    is_whole = isinstance(unit.parents[node], ast.stmt | ast.Tuple)
    is_term = isinstance(getattr(unit.parents[node], "op", None), ast.Add)
    if not _may_be(unit, node, *NUMERIC) or (is_term and not is_whole):
        return
    forms = {} if unit.kind(node) == "integer" else {"1 - %": 2.1, "1 + %": 2.1, "% - 1": 2.1}
    for name, cost in _variables(unit, node, *NUMERIC):
        forms |= {f"% + {name}": 1.3 * cost, f"% - {name}": 1.6 * cost}
        if unit.scope.kinds.get(name) == "number" and is_whole:
            for other, more in _variables(unit, node, *ARRAYS):
                forms |= {f"% {sign} {name} * {other}": 2 + cost + more / 2 for sign in "+-"}
    for form, cost in forms.items():
        yield unit.put(node, form.replace("%", unit.operand(node)), cost + _depth(unit, node))


@rule(ast.expr, 3, "This is not the value that is needed here.")
def expression(unit: Unit, node: ast.expr) -> Edits:
    is_returned = isinstance(unit.parents[node], ast.Return)
    is_kept = isinstance(node, ast.Constant | ast.Compare | ast.BoolOp) and not is_returned
    if not _is_value(unit, node):
        return
    for called, cost in _functions(unit, node) if unit.scope.has_arrays else ():
        for array, more in () if cost else _arrays(unit, node):  # one that is never used
            yield unit.put(node, f"{called}({array})", 0.3 + more / 2)
    if is_kept:
        return
    options: dict[str, float] = {}
    if is_returned or unit.kind(node) == "integer":
        options |= {size: 0.5 + cost for size, cost in _sizes(unit, node)}
    if not isinstance(node, ast.Name):
        options |= dict(_variables(unit, node, *NUMERIC, "collection", "text"))
    elif _may_be(unit, node, *NUMERIC) and isinstance(unit.parents[node], ast.BinOp | ast.stmt):
        options |= {"1": 1, "0": 1.3}
    if is_returned:
        options |= dict.fromkeys(("0", "1", "True", "False", "[]"), 1)
    elif unit.scope.has_arrays and isinstance(node, ast.Name | ast.Subscript):
        options |= {
            array: cost for array, cost in _arrays(unit, node) if not unit.is_variable(array)
        }
    for new, cost in options.items():
        yield unit.put(node, new, cost if is_returned else 1.6 * cost)


# Statements


@rule(ast.Assign | ast.AugAssign, 1.5, "This sets or updates its variable in the wrong way.")
def assignment(unit: Unit, node: ast.Assign | ast.AugAssign) -> Edits:
    target = node.target if isinstance(node, ast.AugAssign) else node.targets[-1]
    span = unit.between(target, node.value)
    if isinstance(node, ast.AugAssign):
        yield Edit(span, "=")
        if unit.kind(target) == "collection":
            yield unit.put(node, f"{unit.text(target)}.append({unit.text(node.value)})", 0, span)
    elif isinstance(target, ast.Subscript | ast.Attribute) or unit.text(target) in unit.variables(
        node
    ):
        yield from (Edit(span, new, cost) for new, cost in (("+=", 0), ("-=", 0.5), ("*=", 1)))


@rule(ast.stmt, 1.5, "This works on the original, where it needs a copy.")
def missing_copy(unit: Unit, node: ast.stmt) -> Edits:
    match node:
        case ast.AugAssign(ast.Name() | ast.Attribute() as target, _, value):
            span, name = unit.between(target, value), unit.text(target)
            sign = unit.source[span[0] : span[1] - 1]
            yield unit.put(node, f"{name} = {name} {sign} {unit.operand(value)}", 0, span)
        case ast.Assign(value=ast.Name() | ast.Attribute() | ast.Subscript() as value):
            if _may_be(unit, value, *ARRAYS, "collection"):
                yield unit.put(value, f"{unit.text(value)}.copy()")
        case ast.For(iter=ast.Name() as value):
            yield unit.put(value, f"list({value.id})")
    match node:
        case (
            ast.Assign([ast.Subscript(ast.Name(name))])
            | ast.AugAssign(ast.Subscript(ast.Name(name)))
            | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
        ):
            if unit.is_variable(name):
                copying = f"{name} = {name}.copy()\n{unit.indent(node)}"
                yield unit.put(node, copying + unit.text(node), 1.5)


@rule(ast.Assign | ast.AugAssign | ast.Return, 1, "This method works in place, and returns None.")
def result_is_none(unit: Unit, node: ast.Assign | ast.AugAssign | ast.Return) -> Edits:
    call = node.value
    if (
        isinstance(call, ast.Call)
        and _called(call) in _IN_PLACE
        and (changed := _subject(unit, call))
    ):
        changed = call.args[0] if _called(call) == "shuffle" and call.args else changed
        start = unit.source[unit.span(node)[0] : unit.span(call)[0]]
        yield unit.put(node, unit.text(call), 0, unit.span(call))
        text = f"{unit.text(call)}\n{unit.indent(node)}{start}{unit.text(changed)}"
        yield unit.put(node, text, 0.1, unit.span(call))


@rule(ast.Expr, 1, "This is worked out, and then thrown away.")
def unused_result(unit: Unit, node: ast.Expr) -> Edits:
    value = node.value
    if isinstance(value, ast.Compare) and isinstance(value.ops[0], ast.Eq):
        yield Edit(unit.between(value.left, value.comparators[0]), "=")
    elif _called(value) not in (*_IN_PLACE, "print"):
        for name in unit.reads[node]:
            yield unit.put(node, f"{name} = {unit.text(value)}", 0.2)


@rule(ast.stmt, 1, "A `return` is missing here.")
def missing_return(unit: Unit, node: ast.stmt) -> Edits:
    block = _block(unit, node)
    match node:
        case ast.Expr(ast.Call(ast.Name("print"), [*_, value])) | ast.Expr(value):
            yield unit.put(node, f"return {unit.text(value)}", node is not block[-1])
        case ast.Assign([target]) if node is block[-1] and node is not unit.root:
            text = f"{unit.text(node)}\n{unit.indent(node)}return {unit.text(target)}"
            yield unit.put(node, text, 0.2 + 2 * (unit.parents[node] is not unit.root))
        case ast.Return(None):
            for new, cost in _results(unit, node):
                yield unit.put(node, f"return {new}", cost)


@rule(ast.FunctionDef, 2.4, "The function can get past this and end without a `return`.")
def missing_last_return(unit: Unit, node: ast.FunctionDef) -> Edits:
    last = next(
        (s for s in node.body[::-1] if s in unit.parents and not isinstance(s, ast.Pass)), None
    )
    if last and not isinstance(last, ast.Return | ast.Raise):
        end = unit.whole_lines(last, last)[1]
        focus = unit.source.rfind("\n", 0, end) + 1, unit.span(last)[1]
        for new, cost in _results(unit, last):
            yield Edit((end, end), f"\n{unit.indent(last)}return {new}", cost, focus)


def _results(unit: Unit, node: ast.stmt) -> Iterator[tuple[str, float]]:
    """What a `return` that is missing could give back."""
    names = [n.id for n in unit.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    yield from ((name, 0) for name in dict.fromkeys([*names[::-1], *unit.variables(node)]))
    yield from (
        (unit.text(n.value), 0.1) for n in unit.nodes if isinstance(n, ast.Return) and n.value
    )
    yield from _sizes(unit, node)
    yield from ((new, 0.3) for new in ("False", "True", "0", "-1", "[]"))
    if len(unit.unused) > 1:
        yield ", ".join(name for name in dict.fromkeys(names) if name in unit.unused), 0


@rule(ast.stmt, 1.5, "This statement is at the wrong depth.")
def depth(unit: Unit, node: ast.stmt) -> Edits:
    block, parent = _block(unit, node), unit.parents.get(node)
    lines, at = unit.whole_lines(node, block[-1]), unit.span(node)
    outer, cost = parent, 0.0 if node is block[-1] else 1.0
    while (
        isinstance(outer, ast.For | ast.While | ast.If) and outer.end_lineno == block[-1].end_lineno
    ):
        start = unit.whole_lines(outer, outer)[0]
        head = unit.source[start : lines[0]]
        if node is block[0]:  # a block cannot be empty, but an `else` can go
            head = re.sub(r"[ \t]*else\s*:\s*\Z", "", head)
            head += f"{unit.indent(node)}pass\n" * (start + len(head) == lines[0])
        same = min(len(head), lines[0] - start)
        text = head[same:] + unit.moved(node, block[-1], unit.indent(outer))
        yield Edit((start + same, lines[1]), text, cost, at)
        outer, cost = unit.parents.get(outer), cost + 0.1
    above = block[block.index(node) - 1] if node is not block[0] else None
    inner = above
    while isinstance(inner, ast.For | ast.While | ast.If):
        inner = (inner.orelse or inner.body)[-1]
        yield Edit(
            unit.whole_lines(node, node), unit.moved(node, node, unit.indent(inner)), 0.3, at
        )
    if isinstance(parent, ast.For | ast.While) and isinstance(node, ast.Assign) and len(block) > 1:
        start, own = unit.whole_lines(parent, parent)[0], unit.whole_lines(node, node)
        text = f"{unit.moved(node, node, unit.indent(parent))}\n{unit.source[start : own[0] - 1]}"
        yield Edit((start, own[1]), text, 0.3, at)
    loop = next((s for s in block[block.index(node) :] if isinstance(s, ast.For | ast.While)), None)
    if loop and isinstance(node, ast.Assign):
        own, end = unit.whole_lines(node, node), unit.whole_lines(loop.body[0], loop.body[0])[0]
        text = unit.source[own[1] + 1 : end] + unit.moved(node, node, unit.indent(loop.body[0]))
        yield Edit((own[0], end - 1), text, 0.8, at)


@rule(ast.stmt, 3, "This statement comes too early.")
def statement_order(unit: Unit, node: ast.stmt) -> Edits:
    block = _block(unit, node)
    own = unit.whole_lines(node, node)
    for cost, later in enumerate(block[block.index(node) + 1 :][:3]):
        if not isinstance(later, ast.Return):
            end = unit.whole_lines(later, later)[1]
            text = f"{unit.source[own[1] + 1 : end]}\n{unit.source[slice(*own)]}"
            yield Edit((own[0], end), text, cost / 2, unit.span(node))


@rule(ast.If, 2.8, "This case is tested too late: an earlier branch gets there first.")
def branch_order(unit: Unit, node: ast.If) -> Edits:
    def branch(node: ast.If) -> Span:
        return unit.span(node.test)[0], unit.span(node.body[-1])[1]

    (start, gap), later = branch(node), node
    while later.orelse and isinstance(following := later.orelse[0], ast.If):
        if not unit.text(later := following).startswith("elif"):
            return
        resume, end = branch(later)
        parts = ((resume, end), (gap, resume), (start, gap))
        text = "".join(unit.source[slice(*part)] for part in parts)
        yield Edit((start, end), text, 0, unit.span(later.test))


@rule(ast.stmt, 2, "This takes the wrong way through the loop or the branches.")
def control_flow(unit: Unit, node: ast.stmt) -> Edits:
    span, in_loop = _keyword(unit, node), _loop_around(unit, node)
    word = unit.source[slice(*span)]
    others = {"break": ["continue"], "continue": ["break"], "if": ["elif", "while"], "elif": ["if"]}
    others |= {"while": ["if"], "pass": ["break", "continue"] if in_loop else []}
    yield from (Edit(span, new, 0.5) for new in others.get(word, ()))
    if (
        isinstance(node, ast.If)
        and in_loop
        and not isinstance(node.body[-1], ast.Return | ast.Break)
    ):
        last = node.body[-1]
        for new in ("break", "continue"):
            yield unit.put(last, f"{unit.text(last)}\n{unit.indent(last)}{new}", 1)
    if isinstance(node, ast.While):
        for name in sorted({n.id for n in ast.walk(node.test) if isinstance(n, ast.Name)}):
            end, indent = unit.whole_lines(node, node)[1], unit.indent(node.body[0])
            for step in ("+= 1", "-= 1") if unit.scope.kinds.get(name) == "integer" else ():
                yield Edit((end, end), f"\n{indent}{name} {step}", 1.5, unit.span(node.test))
