"""Which global names each statement reads and sets. A worker runs only those a function needs."""

import ast
import builtins
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from grader.sandbox.worker.messages import Statement
from grader.submission.cells import SourceFile
from grader.submission.parsing import Parser, Piece

_IN_PLACE_METHODS = {"add", "append", "extend", "fill", "insert", "setdefault", "sort", "update"}
_WRAPPERS = {"frompyfunc", "partial", "vectorize"}
_BROKEN_BINDING = re.compile(r"^[ \t]*def\s+(\w+)|\A(?:class\s+(\w+)|(\w+)\s*=)", re.MULTILINE)


@lru_cache(maxsize=64)
def statements(source: SourceFile) -> list[Statement]:
    parser = Parser()
    with warnings.catch_warnings(action="ignore"):
        pieces = [p for offset, lines in source.cells() for p in parser.pieces(lines, offset)]
        found = [_statement(piece) for piece in pieces]
    defined = {name for s in found for name in s.defines}
    own = {name for s in found for name in s.sets - s.imports}
    # `mse = mse(y_hat, y)` in a later cell uses a function; it does not take it away.
    found = [replace(s, sets=s.sets - defined | s.defines) for s in found]
    return _without_experiments(_with_side_effects(found, pieces, own), pieces)


def _statement(piece: Piece) -> Statement:
    node = piece.node
    if node is None:
        return _broken(piece, piece.error)
    try:
        table = symtable.symtable(f"from __future__ import annotations\n{piece.text}", "", "exec")
    except SyntaxError as error:
        return _broken(piece, (piece.line + (error.lineno or 2) - 2, error.msg))
    except (RecursionError, MemoryError):
        return _broken(piece, (piece.line, "the code is nested too deeply"))
    symbols = table.get_symbols()
    imports = frozenset(s.get_name() for s in symbols if s.is_imported()) - {"annotations"}
    sets = frozenset(s.get_name() for s in symbols if s.is_assigned()) | imports
    defines = frozenset(s.get_name() for s in symbols if s.is_namespace())
    if isinstance(node, ast.Assign | ast.AnnAssign) and _makes_a_function(node.value, sets):
        defines = sets
    reads = frozenset(s.get_name() for s in _globals(table) if s.is_referenced())
    star = None
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        star = "." * node.level + (node.module or "")
    return Statement(
        piece.line, piece.text, reads, sets, defines, imports, star, unfinished=_is_stub(node)
    )


def _broken(piece: Piece, error: tuple[int, str] | None) -> Statement:
    found = _BROKEN_BINDING.findall(piece.text)
    sets = frozenset("".join(groups) for groups in found)
    if piece.text.lstrip().startswith(("import ", "from ")):
        sets |= set(re.findall(r"\w+", piece.text))
    defines = frozenset(groups[0] for groups in found if groups[0])
    return Statement(piece.line, piece.text, sets=sets, defines=defines, error=error)


def _globals(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    tables = [table]
    for inner in tables:
        tables += inner.get_children()
        yield from (s for s in inner.get_symbols() if inner is table or s.is_global())


def _makes_a_function(value: ast.expr | None, targets: frozenset[str]) -> bool:
    if isinstance(value, ast.Call):
        callee = getattr(value.func, "attr", None) or getattr(value.func, "id", None)
        rewraps = any(isinstance(arg, ast.Name) and arg.id in targets for arg in value.args[:1])
        return callee in _WRAPPERS or (rewraps and len(value.args) == 1 and callee not in targets)
    return isinstance(value, ast.Lambda)


def _is_stub(node: ast.stmt) -> bool:
    def is_placeholder(line: ast.stmt) -> bool:
        if isinstance(line, ast.Raise):
            return "NotImplemented" in ast.dump(line)
        if isinstance(line, ast.Return):
            return line.value is None or getattr(line.value, "value", 0) in (None, ...)
        return isinstance(line, ast.Pass) or (
            isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
        )

    return isinstance(node, ast.FunctionDef) and all(map(is_placeholder, node.body))


def _without_experiments(found: list[Statement], pieces: list[Piece]) -> list[Statement]:
    """Code that tries the functions out must not take away the names that they rely on.

    So the main block sets only what nothing else does, a loop's variable leaves a constant alone,
    and `sum = 0` comes too late for a function above it that uses the builtin.
    """
    outside_main = {
        name for s, p in zip(found, pieces, strict=True) if not p.in_main for name in s.sets
    }
    constants: set[str] = set()
    builtins_in_use: set[str] = set()
    result = []
    for statement, piece in zip(found, pieces, strict=True):
        kept = builtins_in_use - statement.defines - statement.imports
        if piece.in_main:
            kept |= outside_main
        if isinstance(piece.node, ast.For):
            kept |= constants & {getattr(node, "id", "") for node in ast.walk(piece.node.target)}
        if kept & (statement.sets | statement.changes):
            statement = replace(
                statement,
                sets=statement.sets - kept,
                defines=statement.defines - kept,
                changes=statement.changes - kept,
            )
        constants |= statement.sets
        if statement.defines:
            builtins_in_use |= (statement.reads & vars(builtins).keys()) - constants
        result.append(statement)
    return result


def _with_side_effects(
    found: list[Statement], pieces: list[Piece], own: set[str]
) -> list[Statement]:
    """Counts `TABLE[k] = v`, `TABLE.append(v)` and calls of such code as setting `TABLE`."""
    effects: dict[str, set[str]] = {}
    result = []
    for statement, piece in zip(found, pieces, strict=True):
        changed: set[str] = set()
        if piece.node and (statement.reads & own or "global " in statement.text):
            changed = _changed_in_place(piece.node, statement.reads & own)
        changed.update(*(effects.get(name, ()) for name in statement.reads))
        if isinstance(piece.node, ast.FunctionDef | ast.ClassDef) and not piece.node.decorator_list:
            effects[piece.node.name], changed = changed, set()
        result.append(replace(statement, changes=frozenset(changed)) if changed else statement)
    return result


def _changed_in_place(tree: ast.stmt, candidates: frozenset[str]) -> set[str]:
    # `@table.register` and `@add_to(Layer)` change what they name. A plain `@timed` does not.
    decorators = [d for d in getattr(tree, "decorator_list", ()) if not isinstance(d, ast.Name)]
    named = (
        node for d in decorators for part in getattr(d, "args", [d]) for node in ast.walk(part)
    )
    changed = {node.id for node in named if isinstance(node, ast.Name)} & candidates
    # A method that is called for nothing but its effect, such as `parser.add_argument(...)`.
    called = (
        tree.value.func if isinstance(tree, ast.Expr) and isinstance(tree.value, ast.Call) else None
    )
    for node in ast.walk(tree):
        if isinstance(node, ast.Global):
            changed.update(node.names)
        elif isinstance(node, ast.Attribute | ast.Subscript) and (
            node is called
            or isinstance(node.ctx, ast.Store)
            or getattr(node, "attr", "") in _IN_PLACE_METHODS
        ):
            owner = node.value
            while isinstance(owner, ast.Attribute | ast.Subscript):
                owner = owner.value
            if isinstance(owner, ast.Name) and owner.id in candidates:
                changed.add(owner.id)
    return changed
