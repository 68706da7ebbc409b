"""Slips in which an expression lacks something."""

import ast
import re

from grader.diagnosis.line.edits.rule import (
    FUNCTIONS,
    IN_PLACE,
    REDUCTIONS,
    Edits,
    arguments_of,
    arrays_at,
    cost_of_place,
    functions_at,
    is_factor,
    is_value,
    may_be,
    name_called,
    rule,
    sizes_at,
    variables_at,
    with_arguments,
    wrapped,
)
from grader.diagnosis.line.source import ARRAYS, NUMERIC, Unit


@rule(ast.expr, 1.05, "A value that is never used belongs here.", "numbers")
def unused_value(unit: Unit, node: ast.expr) -> Edits:
    if not (unit.unused and cost_of_place(unit, node) < 0.45 and may_be(unit, node, *NUMERIC)):
        return
    forms: dict[str, float] = {}
    for name in filter(unit.unused.__contains__, unit.variables(node)):
        if unit.scope.kinds.get(name) == "function":
            forms[f"{name}(%)"] = 0
            forms |= {f"% * {name}({array})": 0.1 for array, _ in arrays_at(unit, node)}
        elif unit.scope.kinds.get(name) in NUMERIC:
            forms |= {f"% {sign} {name}": 0.1 for sign in "*+/-"}
    for form, cost in forms.items():
        yield unit.put(
            node, form.replace("%", unit.operand(node)), cost + 2 * cost_of_place(unit, node)
        )


@rule(ast.expr, 2.8, "The sign of this is wrong.", "numbers")
def sign(unit: Unit, node: ast.expr) -> Edits:
    is_plain = not isinstance(node, ast.UnaryOp) and not is_factor(unit, node)
    if is_plain and may_be(unit, node, *NUMERIC):
        yield unit.put(node, f"-{unit.operand(node)}", cost_of_place(unit, node) / 2)


@rule(ast.If | ast.While | ast.IfExp | ast.Return, 2.2, "This condition is the wrong way round.")
def negation(unit: Unit, node: ast.If | ast.While | ast.IfExp | ast.Return) -> Edits:
    test = node.value if isinstance(node, ast.Return) else node.test
    if test and not isinstance(test, ast.Compare | ast.UnaryOp | ast.Constant | ast.Tuple):
        yield unit.put(test, f"not {unit.operand(test)}", isinstance(node, ast.Return))


@rule(ast.expr, 2.4, "This has the wrong shape for what is done with it.")
def shape(unit: Unit, node: ast.expr) -> Edits:
    forms: dict[str, float] = {}
    if may_be(unit, node, "matrix"):
        forms |= {"%.T": 0, "%.ravel()": 2}
    if may_be(unit, node, "vector"):
        forms["%[:, None]"] = 1
    is_joined = isinstance(unit.parents[node], ast.AugAssign | ast.BinOp | ast.Return)
    if is_joined and not unit.scope.has_arrays and may_be(unit, node, "integer", "number", "text"):
        forms |= {"[%]": 0.5, "(%,)": 1}
    for form, cost in forms.items():
        cost += 0.3 * (not isinstance(node, ast.Name)) + 1.2 * unit.scope.has_right_form
        yield unit.put(node, form.replace("%", unit.operand(node)), cost)


@rule(ast.expr, 3.2, "This is a whole collection, where one part of it is needed.", "form")
def missing_index(unit: Unit, node: ast.expr) -> Edits:
    is_item = isinstance(node, ast.Subscript) and not unit.scope.has_arrays
    if not (
        is_value(unit, node)
        and isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    ):
        return
    if unit.kind(node) in (*ARRAYS, "collection", "text") or is_item:
        indices = {"0": 0.8, "1": 0.8, "-1": 0.8, ":-1": 1.5, "1:": 1.5}
        for name, cost in variables_at(unit, node, "integer"):
            indices |= {name: cost / 2, f":{name}": 0.5 + cost}
        for index, cost in indices.items():
            yield unit.put(
                node, f"{unit.operand(node)}[{index}]", cost + (unit.kind(node) in ARRAYS)
            )


@rule(ast.expr, 2, "A function is missing around this.", "numbers")
def missing_call(unit: Unit, node: ast.expr) -> Edits:
    if not may_be(unit, node, *NUMERIC):
        return
    forms = {f"{name}(%)": 1.5 * cost for name, cost in functions_at(unit, node)} | {"abs(%)": 2}
    if unit.scope.has_tensors:
        forms |= {f"%.{name}()": 1.8 for name in ("sqrt", "exp", "log", "relu")}
        forms |= {f"%.{name}()": 2.5 for name in ("tanh", "sigmoid", "detach", "clone")}
    elif library := unit.scope.library:
        forms |= {f"{library}.sqrt(%)": 1, f"{library}.exp(%)": 1.6, f"{library}.log(%)": 1.6}
        forms |= {f"{library}.tanh(%)": 3, f"{library}.maximum(%, 0)": 3, "1 / %": 3}
    else:
        forms |= {"% ** 0.5": 3, "1 / %": 3}
    yield from wrapped(unit, node, forms)


@rule(ast.expr, 3.2, "This needs to be reduced: it holds too many values.", "form")
def missing_reduction(unit: Unit, node: ast.expr) -> Edits:
    if may_be(unit, node, *ARRAYS):
        forms = {"%.sum()": 0.3, "%.mean()": 0.3, "%.sum(axis=0)": 0, "%.mean(axis=0)": 0.5}
        yield from wrapped(unit, node, forms | {"%.sum(axis=1)": 1})
    elif may_be(unit, node, "collection", "text"):
        yield from wrapped(unit, node, {"len(%)": 0.3, "sum(%)": 1, "max(%)": 2, "min(%)": 2})


@rule(ast.expr, 3.5, "This needs to be converted or put in order first.")
def missing_conversion(unit: Unit, node: ast.expr) -> Edits:
    forms: dict[str, float] = {}
    if unit.kind(node) in ARRAYS and isinstance(node, ast.Name | ast.Compare):
        forms["%.astype(float)"] = 1.5
    if may_be(unit, node, "collection") and (unit.kind(node) or not unit.scope.has_arrays):
        forms |= {"list(%)": 0.3, "%[::-1]": 0}
        if not unit.scope.has_arrays:
            forms |= {"sorted(%)": 0.3, "sorted(%, reverse=True)": 1, "tuple(%)": 1.5}
            forms |= {"set(%)": 1.5, '"".join(%)': 2}
    if may_be(unit, node, "text") and "text" in unit.scope.kinds.values():
        forms |= {"%.lower()": 0.3, "%.upper()": 1.5, "%.strip()": 1, "%.split()": 1}
    if may_be(unit, node, "text", "number", "integer") and not unit.scope.has_arrays:
        forms |= {"int(%)": 1.5, "str(%)": 2}
    yield from wrapped(unit, node, forms)


@rule(ast.Call, 2.2, "This call lacks an argument.")
def missing_argument(unit: Unit, node: ast.Call) -> Edits:
    name, given = name_called(node), arguments_of(unit, node)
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
        yield unit.put(node, with_arguments(unit, node, [*given, option]), cost)
    for new, cost in variables_at(unit, node, *NUMERIC, "collection", "function", "text"):
        if len(node.args) < unit.scope.functions.get(name, 0) or not cost:
            for at in range(len(node.args) + 1):
                arguments = [*given[:at], new, *given[at:]]
                yield unit.put(node, with_arguments(unit, node, arguments), 1 + cost)


@rule(ast.Attribute, 1, "This method is named, but not called.")
def uncalled_method(unit: Unit, node: ast.Attribute) -> Edits:
    is_method = node.attr in FUNCTIONS or node.attr in REDUCTIONS or node.attr in IN_PLACE
    is_alone = isinstance(unit.parents[node], ast.Expr)
    if (is_method or is_alone) and getattr(unit.parents[node], "func", None) is not node:
        yield unit.put(node, f"{unit.text(node)}()")


@rule(ast.expr, 2, "A factor or a power is missing here.", "numbers")
def missing_factor(unit: Unit, node: ast.expr) -> Edits:
    if not may_be(unit, node, *NUMERIC) or isinstance(node, ast.Compare):
        return
    factors = {"** 2": 1.4}
    for name, cost in variables_at(unit, node, "integer"):
        factors[f"** {name}"] = 0.5 + cost * (0.4 if unit.kind(node) == "number" else 2)
    if not is_factor(unit, node):
        factors |= {"* 2": 1.5, "/ 2": 1.5}
        inner = cost_of_place(unit, node)  # there are many of these, and they seldom go on a part
        for size, cost in sizes_at(unit, node):
            factors |= {f"/ {size}": 1 + cost + inner, f"* {size}": 2.2 + cost + inner}
        for name, cost in variables_at(unit, node, *NUMERIC):
            factors[f"* {name}"] = 1.4 * cost
            if not re.search(rf"\b{name}\b", unit.text(node)):  # it would only cancel
                factors[f"/ {name}"] = 0.2 + 1.4 * cost + inner
            if unit.scope.kinds.get(name) == "number":
                factors[f"* (1 - {name})"] = 1.4
        for array, cost in arrays_at(unit, node):
            factors.setdefault(f"* {array}", 0.5 + cost)
            factors[f"* ({array} > 0)"] = 2 + cost / 2 + 2 * inner
            factors[f"* (1 - {array})"] = 2.5 + cost / 2 + 2 * inner
            for called, more in functions_at(unit, node):
                factors[f"* {called}({array})"] = cost / 2 + 3 * more
    for factor, cost in factors.items():
        yield unit.put(node, f"{unit.operand(node)} {factor}", cost + cost_of_place(unit, node))


@rule(ast.expr, 2.2, "A term is missing here.", "numbers")
def missing_term(unit: Unit, node: ast.expr) -> Edits:
    is_whole = isinstance(unit.parents[node], ast.stmt | ast.Tuple)
    is_term = isinstance(getattr(unit.parents[node], "op", None), ast.Add)
    if not may_be(unit, node, *NUMERIC) or (is_term and not is_whole):
        return
    forms = {} if unit.kind(node) == "integer" else {"1 - %": 2.1, "1 + %": 2.1, "% - 1": 2.1}
    for name, cost in variables_at(unit, node, *NUMERIC):
        forms |= {f"% + {name}": 1.3 * cost, f"% - {name}": 1.6 * cost}
        if unit.scope.kinds.get(name) == "number" and is_whole:
            for other, more in variables_at(unit, node, *ARRAYS):
                forms |= {f"% {sign} {name} * {other}": 2 + cost + more / 2 for sign in "+-"}
    for form, cost in forms.items():
        yield unit.put(
            node, form.replace("%", unit.operand(node)), cost + cost_of_place(unit, node)
        )


@rule(ast.expr, 3, "This is not the value that is needed here.")
def expression(unit: Unit, node: ast.expr) -> Edits:
    is_returned = isinstance(unit.parents[node], ast.Return)
    is_kept = isinstance(node, ast.Constant | ast.Compare | ast.BoolOp) and not is_returned
    if not is_value(unit, node):
        return
    for called, cost in functions_at(unit, node) if unit.scope.has_arrays else ():
        for array, more in () if cost else arrays_at(unit, node):  # one that is never used
            yield unit.put(node, f"{called}({array})", 0.3 + more / 2)
    if is_kept:
        return
    options: dict[str, float] = {}
    if is_returned or unit.kind(node) == "integer":
        options |= {size: 0.5 + cost for size, cost in sizes_at(unit, node)}
    if not isinstance(node, ast.Name):
        options |= dict(variables_at(unit, node, *NUMERIC, "collection", "text"))
    elif may_be(unit, node, *NUMERIC) and isinstance(unit.parents[node], ast.BinOp | ast.stmt):
        options |= {"1": 1, "0": 1.3}
    if is_returned:
        options |= dict.fromkeys(("0", "1", "True", "False", "[]"), 1)
    elif unit.scope.has_arrays and isinstance(node, ast.Name | ast.Subscript):
        options |= {
            array: cost for array, cost in arrays_at(unit, node) if not unit.is_variable(array)
        }
    for new, cost in options.items():
        yield unit.put(node, new, cost if is_returned else 1.6 * cost)
