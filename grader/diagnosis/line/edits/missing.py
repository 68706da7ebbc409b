"""Slips in which an expression lacks something."""

import ast
import re
from collections.abc import Iterator, Mapping

from grader.diagnosis.line.edits.rule import (
    FUNCTIONS,
    IN_PLACE,
    REDUCTIONS,
    Edits,
    arguments_of,
    cost_of_place,
    functions_at,
    is_factor,
    is_looped_over,
    is_value,
    loop_around,
    may_be,
    name_called,
    rule,
    variables_at,
    with_arguments,
    wrapped,
)
from grader.diagnosis.line.edits.terms import (
    Term,
    broadcast,
    cheapest_first,
    shape_of,
    terms_at,
    with_terms,
)
from grader.diagnosis.line.source import ARRAYS, NUMERIC, SIZED, Unit


@rule(ast.expr, 0.75, "A value that is never used belongs here.", "numbers")
def unused_value(unit: Unit, node: ast.expr) -> Edits:
    """A number can often go in at several places, and none of them is likelier than another."""
    if not (unit.unused and may_be(unit, node, *NUMERIC)):
        return
    own, place = unit.operand(node), cost_of_place(unit, node)
    for name in filter(unit.unused.__contains__, unit.variables(node)):
        kind = unit.scope.kinds.get(name)
        if kind == "function" and place < 0.45:
            yield unit.put(node, f"{name}({own})", 2 * place)
            for array, _ in variables_at(unit, node, *ARRAYS):
                yield unit.put(node, f"{own} * {name}({array})", 0.1 + 2 * place)
        elif kind in NUMERIC:
            cost = 0.1 + 2 * place if kind in ARRAYS else 0.4
            yield from (unit.put(node, f"{own} {sign} {name}", cost) for sign in "*+/-")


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


def _called_elsewhere(unit: Unit) -> Iterator[tuple[str, float]]:
    """The functions that the code calls with one argument, and their like."""
    for owner, name in re.findall(r"(?<![\w.])((?:\w+\.)?)(\w+)\([^(),]+\)", unit.source):
        if not unit.is_variable(owner[:-1]) and name not in ("print", "range"):
            yield owner + name, 2
            yield from ((owner + other, 2.8) for other in FUNCTIONS.get(name, ())[:2])


@rule(ast.expr, 2, "A function is missing around this.", "numbers")
def missing_call(unit: Unit, node: ast.expr) -> Edits:
    if not may_be(unit, node, *NUMERIC, "collection"):
        return
    functions = [*_called_elsewhere(unit), *functions_at(unit, node), ("abs", 2)]
    forms = {f"{name}(%)": cost for name, cost in functions}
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
            forms |= {} if is_looped_over(unit, node) else {"set(%)": 1.5, '"".join(%)': 2}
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


def _place(unit: Unit, node: ast.expr) -> float:
    """A term is joined to a whole expression five times as often as to any one of its parts."""
    cost = cost_of_place(unit, node)
    return cost if isinstance(unit.parents[node], ast.stmt) else 2.2 * cost


def _entry_by_entry(unit: Unit, node: ast.expr, forms: Mapping[str, float], idle: str) -> Edits:
    """With each term that broadcasts. If the result's shape is right, few change the node's."""
    own = shape_of(unit, unit.text(node))

    def edits(changes_shape: bool, more: float) -> Edits:
        def fits(term: Term) -> bool:
            if own is None or term.shape is None:
                return not changes_shape and term.kind in (*NUMERIC, None)
            joint = broadcast(own, term.shape)
            return joint is not None and (joint != own) == changes_shape

        costs = {form: cost + more + _place(unit, node) for form, cost in forms.items()}
        return with_terms(unit, node, costs, lambda t: t.text not in ("0", idle) and fits(t))

    # To centre or to scale an array by its own total is common.
    start, place = f"{unit.text(node)}.", cost_of_place(unit, node)
    inverses = {form: place - 1 for form in forms if form in ("{0} - {1}", "{0} / {1}")}
    return cheapest_first(
        edits(False, 0),
        edits(True, 1.2 * unit.scope.has_right_form),
        with_terms(unit, node, inverses, lambda t: t.text.startswith(start) and ")" in t.text),
    )


def _holds(unit: Unit, node: ast.expr, *kinds: str) -> bool:
    """Whether it is a value of one of these kinds, for all that the worker can tell."""
    terms_at(unit, node)  # the worker describes the node along with them
    is_input = isinstance(node, ast.Name) and is_looped_over(unit, node)
    return is_value(unit, node) and unit.kind(node) in (*kinds, None) and not is_input


@rule(ast.expr, 2.5, "A factor or a power is missing here.", "numbers", is_ordered=True)
def missing_factor(unit: Unit, node: ast.expr) -> Edits:
    if isinstance(node, ast.Compare) or not _holds(unit, node, *NUMERIC):
        return
    own, place, edits = shape_of(unit, unit.text(node)), _place(unit, node), []
    # A power of whole numbers soon takes too long in a loop.
    if not isinstance(node, ast.Constant) and (
        unit.scope.has_arrays or not loop_around(unit, node)
    ):
        exponents = {"2", *(name for name, _ in variables_at(unit, node, "integer"))}
        power = {"{0} ** {1}": place / 2 + 0.8 * (unit.kind(node) == "integer")}
        edits.append(with_terms(unit, node, power, lambda term: term.text in exponents))
    if not is_factor(unit, node):
        forms = {"{0} * {1}": 0, "{0} / {1}": 0.1}
        forms |= {"{0} // {1}": 0.2} if unit.kind(node) == "integer" else {}
        edits.append(_entry_by_entry(unit, node, forms, "1"))
    if own and not is_factor(unit, node):
        left, right = {"{1} @ {0}": 1.2 + place}, {"{0} @ {1}": 1.4 + place}
        edits += [
            with_terms(unit, node, left, lambda t: t.shape and t.shape[-1] == own[-2:][0]),
            with_terms(unit, node, right, lambda t: t.shape and t.shape[-2:][0] == own[-1]),
        ]
    yield from cheapest_first(*edits)


@rule(ast.expr, 2.6, "A term is missing here.", is_ordered=True)
def missing_term(unit: Unit, node: ast.expr) -> Edits:
    parent = unit.parents[node]
    is_inside = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add)
    if isinstance(node, ast.Constant | ast.Compare) or is_inside:
        return
    if _holds(unit, node, *NUMERIC):
        # A sum is likelier to lack a term than a product or a name is.
        is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)
        less = _place(unit, node) + 0.3 if is_sum else 0
        forms = {"{0} + {1}": -less, "{0} - {1}": 0.6 - less, "{1} - {0}": 1.1}
        yield from _entry_by_entry(unit, node, forms, "0")
    elif _holds(unit, node, "collection", "text"):
        kind, place = unit.kind(node), cost_of_place(unit, node)
        forms = {"{0} + {1}": place, "{1} + {0}": 0.3 + place}
        yield from with_terms(unit, node, forms, lambda term: term.kind == kind)


@rule(ast.expr, 3.4, "This needs to be kept within a limit.", is_ordered=True)
def missing_limit(unit: Unit, node: ast.expr) -> Edits:
    if isinstance(node, ast.Constant | ast.Compare) or not _holds(unit, node, *NUMERIC):
        return
    place, library = _place(unit, node), unit.scope.library
    is_array = unit.kind(node) in ARRAYS and library
    names = (f"{library}.maximum", f"{library}.minimum") if is_array else ("max", "min")
    forms = {name + "({0}, {1})": place for name in names}
    if unit.kind(node) == "integer" and not unit.scope.has_arrays:
        forms["{0} % {1}"] = place - 0.4
    yield from with_terms(unit, node, forms, lambda term: term.shape == () and term.cost < 2.4)


@rule(ast.expr, 2.9, "An index is missing here.", is_ordered=True)
def missing_index(unit: Unit, node: ast.expr) -> Edits:
    def is_index(term: Term) -> bool:
        return term.kind == "integer"

    def is_sized(term: Term) -> bool:
        return term.text in term.names and term.kind in SIZED

    if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
        return
    if _holds(unit, node, "vector") and isinstance(node, ast.Name):  # it may hold indices
        yield from with_terms(unit, node, {"{1}[{0}]": 1.3}, is_sized)
    if _holds(unit, node, *SIZED):
        more = unit.scope.has_right_form + (unit.kind(node) in ARRAYS)
        forms = {"{0}[{1}]": 0, "{0}[:{1}]": 0.8, "{0}[{1}:]": 0.8, "{0}[-{1}]": 1.5}
        yield from with_terms(unit, node, {f: cost + more for f, cost in forms.items()}, is_index)
    elif _holds(unit, node, "integer"):
        edits = [with_terms(unit, node, {"{1}[{0}]": 0.3}, is_sized)]
        if getattr(unit.parents[node], "slice", None) is node and unit.scope.has_arrays:
            edits.append(with_terms(unit, node, {"{0}, {1}": 0, "{1}, {0}": 0.2}, is_index))
        yield from cheapest_first(*edits)


@rule(ast.expr, 2.8, "This is not the value that is needed here.", is_ordered=True)
def expression(unit: Unit, node: ast.expr) -> Edits:
    if not _holds(unit, node, *SIZED, *NUMERIC, "other", "function"):
        return
    kind, shape = unit.kind(node), shape_of(unit, unit.text(node))

    def is_alike(term: Term) -> bool:
        return term.shape == shape if shape is not None else kind in (term.kind, None)

    cost = 0.6 * _place(unit, node)
    more = 1.5 if unit.scope.has_right_form and not isinstance(node, ast.Constant) else 0.5
    edits = [
        with_terms(unit, node, {"{1}": cost}, is_alike),
        with_terms(unit, node, {"{1}": cost + more}, lambda term: not is_alike(term)),
    ]
    if isinstance(unit.parents[node], ast.Return):
        edits.append(unit.put(node, new, 1.1) for new in ("0", "1", "True", "False", "[]"))
    yield from cheapest_first(*edits)
