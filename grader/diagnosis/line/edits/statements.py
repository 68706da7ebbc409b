"""Slips in whole statements: what they set or return, and where they stand."""

import ast
import re
from collections.abc import Iterator

from grader.diagnosis.line.edits.rule import (
    IN_PLACE,
    Edits,
    loop_around,
    may_be,
    name_called,
    rule,
    sizes_at,
    subject_of,
    variables_at,
)
from grader.diagnosis.line.source import ARRAYS, Edit, Span, Unit


def _block(unit: Unit, node: ast.stmt) -> list[ast.stmt]:
    """The statement with its neighbours."""
    fields = (getattr(unit.parents.get(node), name, []) for name in ("body", "orelse", "finalbody"))
    return next((block for block in fields if node in block), [node])


def _keyword(unit: Unit, node: ast.stmt) -> Span:
    start = unit.span(node)[0]
    return start, start + len(re.split(r"\W", unit.source[start : start + 9])[0])


@rule(ast.stmt, 2.6, "This statement does harm where it stands.")
def extra_statement(unit: Unit, node: ast.stmt) -> Edits:
    if node is not unit.root and not isinstance(node, ast.Pass | ast.FunctionDef):
        yield unit.put(node, "pass", 0.8 * hasattr(node, "body"))


@rule(ast.Assign | ast.AugAssign, 1.5, "This sets or updates its variable in the wrong way.")
def assignment(unit: Unit, node: ast.Assign | ast.AugAssign) -> Edits:
    target = node.target if isinstance(node, ast.AugAssign) else node.targets[-1]
    span = unit.between(target, node.value)
    if isinstance(node, ast.AugAssign):
        yield Edit(span, "=")
        if unit.kind(target) in ("collection", "text") and isinstance(node.op, ast.Add):
            name = unit.text(target)
            yield unit.put(node, f"{name} = {unit.operand(node.value)} + {name}", 0.5, span)
        if unit.kind(target) == "collection":
            yield unit.put(node, f"{unit.text(target)}.append({unit.text(node.value)})", 0, span)
    elif isinstance(target, ast.Subscript | ast.Attribute) or unit.text(target) in unit.variables(
        node
    ):
        yield from (Edit(span, new, cost) for new, cost in (("+=", 0), ("-=", 0.5), ("*=", 1)))
        name, value = unit.text(target), unit.operand(node.value)
        if isinstance(target, ast.Subscript) and not unit.scope.has_arrays:  # a key may be new
            owner, key = unit.text(target.value), unit.text(target.slice)
            for empty in ("0", "[]"):
                yield unit.put(node, f"{name} = {owner}.get({key}, {empty}) + {value}", 0.7, span)
        elif loop_around(unit, node):
            yield unit.put(node, f"{name}.append({unit.text(node.value)})", 1.2, span)
            for keep in ("max", "min"):
                yield unit.put(node, f"{name} = {keep}({name}, {value})", 1.5, span)


@rule(ast.stmt, 1.5, "This works on the original, where it needs a copy.")
def missing_copy(unit: Unit, node: ast.stmt) -> Edits:
    match node:
        case ast.AugAssign(ast.Name() | ast.Attribute() as target, _, value):
            span, name = unit.between(target, value), unit.text(target)
            sign = unit.source[span[0] : span[1] - 1]
            yield unit.put(node, f"{name} = {name} {sign} {unit.operand(value)}", 0, span)
        case ast.Assign(value=ast.Name() | ast.Attribute() | ast.Subscript() as value):
            if may_be(unit, value, *ARRAYS, "collection"):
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
        and name_called(call) in IN_PLACE
        and (changed := subject_of(unit, call))
    ):
        changed = call.args[0] if name_called(call) == "shuffle" and call.args else changed
        start = unit.source[unit.span(node)[0] : unit.span(call)[0]]
        yield unit.put(node, unit.text(call), 0, unit.span(call))
        text = f"{unit.text(call)}\n{unit.indent(node)}{start}{unit.text(changed)}"
        yield unit.put(node, text, 0.1, unit.span(call))


@rule(ast.FunctionDef, 1, "This default is made once, and then shared by all calls.")
def shared_default(unit: Unit, node: ast.FunctionDef) -> Edits:
    first = node.body[bool(ast.get_docstring(node)) and len(node.body) > 1]
    for parameter, default in zip(node.args.args[::-1], node.args.defaults[::-1], strict=False):
        if isinstance(default, ast.List | ast.Dict | ast.Call):
            (start, end), body, name = unit.span(default), unit.span(first)[0], parameter.arg
            fresh = f"{name} = {unit.text(default)} if {name} is None else {name}"
            fresh += f"\n{unit.indent(first)}" if first.lineno > default.lineno else "; "
            yield Edit((start, body), f"None{unit.source[end:body]}{fresh}", 0, (start, end))


@rule(ast.Expr, 1, "This is worked out, and then thrown away.")
def unused_result(unit: Unit, node: ast.Expr) -> Edits:
    value = node.value
    if isinstance(value, ast.Compare) and isinstance(value.ops[0], ast.Eq):
        yield Edit(unit.between(value.left, value.comparators[0]), "=")
    elif name_called(value) not in (*IN_PLACE, "print"):
        subject = subject_of(unit, value) if isinstance(value, ast.Call) else None
        parts = (part for part in ast.walk(value) if isinstance(part, ast.Name | ast.Attribute))
        names = filter(unit.is_variable, map(unit.text, sorted(parts, key=unit.span)))
        for name in [*names, *map(unit.text, filter(None, [subject]))]:
            yield unit.put(node, f"{name} = {unit.text(value)}", 0.2)


@rule(ast.Expr, 0.8, "A call that each step of training needs is missing beside this one.")
def missing_training_call(unit: Unit, node: ast.Expr) -> Edits:
    """PyTorch's step is `zero_grad`, `backward` and `step`."""
    own, line_break = unit.text(node), f"\n{unit.indent(node)}"
    for beside, missing, owner, is_after in (
        ("backward", "zero_grad", "other", False),
        ("step", "backward", "number", False),
        ("backward", "step", "other", True),
    ):
        if name_called(node.value) == beside and f".{missing}(" not in unit.source:
            for name, _ in variables_at(unit, node, owner):
                added = f"{name}.{missing}()"
                yield unit.put(node, line_break.join((own, added) if is_after else (added, own)))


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
    yield from sizes_at(unit, node)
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
    span, in_loop = _keyword(unit, node), loop_around(unit, node)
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
