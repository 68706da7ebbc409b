"""Slips in which a part of an expression is the wrong one, or should not be there."""

import ast
import builtins
import re
from difflib import get_close_matches
from itertools import combinations, pairwise, permutations, product
from typing import Any

from grader.diagnosis.line.edits.rule import (
    FUNCTIONS,
    REDUCTIONS,
    Edits,
    alike,
    arguments_of,
    functions_at,
    is_value,
    loop_around,
    may_be,
    name_called,
    rule,
    sizes_at,
    subject_of,
    variables_at,
    with_arguments,
    wrapped,
)
from grader.diagnosis.line.source import ARRAYS, NUMERIC, Edit, Span, Unit, grouped

_OPERATORS = alike("+ -", "* /", "* @", "/ //", "* **", "^ **", "% //", "% /", "& |", "<< >>")
_COMPARISONS = {
    **alike("< <= > >= == !="),
    "in": ["not in", "=="],
    "not in": ["in", "!="],
    "is": ["==", "is not"],
    "is not": ["!=", "is"],
}
_ALONG_AN_AXIS = {*REDUCTIONS, "norm", "amax", "amin", "average", "concatenate", "logsumexp"}


def _swapped(unit: Unit, one: ast.AST, other: ast.AST, cost: float = 0) -> Edit:
    (start, gap), (resume, end) = unit.span(one), unit.span(other)
    text = unit.text if isinstance(one, ast.arg) else unit.operand
    return Edit((start, end), text(other) + unit.source[gap:resume] + text(one), cost)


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
        for number, new in enumerate(REDUCTIONS.get(name_called(node), ())):
            yield Edit(unit.last_name(node.func), new, min(number, 2) / 2)


@rule(ast.Call, 1.2, "This is the wrong function to call.")
def function(unit: Unit, node: ast.Call) -> Edits:
    if not isinstance(node.func, ast.Name | ast.Attribute):
        return
    old, span = name_called(node), unit.last_name(node.func)
    for new in dict.fromkeys(FUNCTIONS.get(old, ())):
        yield Edit(span, new, 0.3)
    own = dict(functions_at(unit, node)) if len(node.args) == 1 else {}
    if old in own and unit.scope.library:
        own[f"{unit.scope.library}.tanh"] = 2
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
    if name_called(node) == "exp" and may_be(unit, inner, *ARRAYS):
        yield from wrapped(unit, inner, {"% - %.max(axis=-1, keepdims=True)": 1})
    if name_called(node) in ("log", "log1p"):
        for term in ast.walk(inner):
            if isinstance(term, ast.Call) and name_called(term) == "exp" and term.args:
                yield unit.put(node, f"{library}.logaddexp(0, {unit.text(term.args[0])})")


@rule(ast.Name | ast.Attribute, 1, "This is the wrong variable.")
def variable(unit: Unit, node: ast.Name | ast.Attribute) -> Edits:
    old = unit.text(node)
    if not unit.is_variable(old):
        return
    kind, is_set = unit.kind(node), isinstance(node.ctx, ast.Store)
    shapes = unit.scope.shapes
    for new in unit.variables(node):
        other = unit.scope.kinds.get(new)
        if new == old or (kind and other and (kind == "function") != (other == "function")):
            continue
        is_alike = kind == other or not (kind and other)
        is_misfit = unit.scope.has_right_form and shapes.get(old) != shapes.get(new)
        cost = (0 if is_alike else 1 if {kind, other} <= {*NUMERIC} else 2) + 1.5 * is_set
        cost += 0 if new in unit.unused or (is_set and old in unit.unused) else 1.2 + is_misfit
        yield unit.put(node, new, cost)
    if is_set and isinstance(node, ast.Name) and unit.is_variable(f"self.{old}"):
        yield unit.put(node, f"self.{old}")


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
    if owner != "self" and unit.is_variable(owner) and name_called(unit.parents[node]) != node.attr:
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
        for name, cost in variables_at(unit, node, "integer", "number"):
            yield unit.put(node, name, 0.5 + 1.3 * cost)
            if isinstance(parent, ast.Subscript) and unit.scope.kinds.get(name) == "integer":
                yield from (unit.put(node, f"{name} {sign} 1", 1.5 + cost) for sign in "-+")
        for size, cost in sizes_at(unit, node):
            yield unit.put(node, size, 2.5 + cost)


def _is_axis(unit: Unit, node: ast.AST) -> bool:
    parent = unit.parents[node]
    if isinstance(parent, ast.UnaryOp):
        return _is_axis(unit, parent)
    if isinstance(parent, ast.Call) and name_called(parent) in _ALONG_AN_AXIS:
        is_number = unit.kind(node) == "integer" and isinstance(parent.func, ast.Attribute)
        return is_number and node is not subject_of(unit, parent) and node in parent.args
    return isinstance(parent, ast.keyword) and parent.arg in ("axis", "dim")


@rule(ast.Call, 1, "This works along the wrong axis, or leaves the wrong shape.")
def axis(unit: Unit, node: ast.Call) -> Edits:
    old = [a for a in (*node.args, *(k.value for k in node.keywords)) if _is_axis(unit, a)]
    if not (old or (name_called(node) in _ALONG_AN_AXIS and unit.scope.has_arrays)):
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
        else (unit.span(node.func)[1] - len(name_called(node)), unit.span(node.func)[1])
    )
    for new, keeps in product(("0", "1", None, "-1"), (False, True)):
        added = [f"{word}={new}"] * bool(new) + [f"{keeping}=True"] * keeps
        cost = (new != now[0]) * 0.3 + (keeps != now[1]) * 0.5 + (new == "-1")
        if (new, keeps) != now and (new or not keeps):
            text = with_arguments(unit, node, kept + added)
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
    if not factors or (
        isinstance(node, ast.Call) and name_called(node) not in ("dot", "matmul", "mm")
    ):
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
        if isinstance(left, ast.Call) and (inner := subject_of(unit, left)):
            yield unit.put(node, around(left, inner, part(inner) + sign(node) + part(right)))
        if isinstance(right, ast.Call) and (inner := subject_of(unit, right)):
            yield unit.put(node, around(right, inner, part(left) + sign(node) + part(inner)), 0.5)
        if unit.is_bracketed(node) and isinstance(unit.parents[node], ast.BinOp | ast.UnaryOp):
            start, end = unit.span(node)
            yield Edit((start - 1, end + 1), unit.text(node))
    elif isinstance(node, ast.Call) and (inner := subject_of(unit, node)):
        if isinstance(inner, ast.BinOp):
            left, right = inner.left, inner.right
            yield unit.put(node, around(node, inner, part(left)) + sign(inner) + part(right))
            yield unit.put(node, part(left) + sign(inner) + around(node, inner, part(right)), 0.5)
        elif isinstance(inner, ast.Call) and (core := subject_of(unit, inner)):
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
    is_bound = is_index or name_called(parent) == "range"
    if may_be(unit, node, "integer") and (is_bound or unit.kind(node) or not unit.scope.has_arrays):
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
        around = unit.parents[unit.parents[node]]
        if isinstance(around, ast.Subscript) and unit.scope.library and not (low or high):
            rows = f"{unit.scope.library}.arange(len({unit.text(around.value)}))"
            yield unit.put(node, rows, 0.3)  # one entry of each row, and not whole columns
    elif isinstance(node, ast.For | ast.comprehension):
        over = unit.text(node.iter)
        yield unit.put(node.iter, f"reversed({over})", 0.8)
        yield unit.put(node.iter, f"range({over})", 1)
        yield unit.put(node.iter, f"range(len({over}))", 1)
        yield unit.put(node.iter, f"enumerate({over})", 1)
        yield unit.put(node.iter, f"{grouped(over)}.items()", 1.5)
        if name_called(node.iter) != "range":
            yield from (unit.put(node.iter, grouped(over) + cut, 0.8) for cut in ("[1:]", "[:-1]"))
    elif isinstance(node, ast.Call) and name_called(node) in ("range", "arange") and node.args:
        given, loop = arguments_of(unit, node), unit.statements[node]
        if len(given) == 1:
            yield unit.put(node, with_arguments(unit, node, ["1", *given]))
            yield unit.put(node, with_arguments(unit, node, ["1", f"{given[0]} + 1"]))
            for name, _ in variables_at(unit, node, "integer") if loop_around(unit, loop) else ():
                for start in (name, f"{name} + 1"):
                    yield unit.put(node, with_arguments(unit, node, [start, *given]), 1)
        else:
            yield unit.put(node, with_arguments(unit, node, given[1:2]), 0.3)
        if len(given) == 2:
            for step, cost in (("-1", 0), *variables_at(unit, node, "integer")):
                yield unit.put(node, with_arguments(unit, node, [*given, step]), cost)


@rule(ast.Call, 2.5, "A set forgets the order of its items.")
def unordered_set(unit: Unit, node: ast.Call) -> Edits:
    if name_called(node) == "set" and len(node.args) == 1:
        kept = f"dict.fromkeys({unit.text(node.args[0])})"
        yield unit.put(node, kept)
        yield unit.put(node, f"list({kept})", 0.1)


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
        case ast.Attribute(inner) | ast.Subscript(inner) if is_value(unit, node):
            if is_value(unit, inner):
                cost = 0.3 if getattr(node, "attr", "") == "T" else 1.0
                yield unit.put(node, unit.text(inner), cost, (unit.span(inner)[1], end))
        case ast.List([inner]) | ast.Tuple([inner]):
            yield unit.put(node, unit.text(inner), 1.3)
            yield unit.put(node, "[]" if isinstance(node, ast.List) else "()", 1, unit.span(inner))
        case ast.IfExp(_, body, orelse):
            yield from (unit.put(node, unit.text(kept), 1.3) for kept in (body, orelse))
        case ast.Call(ast.Name() | ast.Attribute() as called):
            for kept in dict.fromkeys(filter(None, [subject_of(unit, node), *node.args[:2]])):
                if not isinstance(unit.parents[node], ast.Expr):
                    yield unit.put(node, unit.text(kept), 0.8, unit.last_name(called))
            given = (*node.args, *node.keywords)
            for last in (*node.args[-1:], *node.keywords):
                others = [unit.text(argument) for argument in given if argument is not last]
                cost = 0.8 if isinstance(last, ast.keyword) else 1.8
                yield unit.put(node, with_arguments(unit, node, others), cost, unit.span(last))
