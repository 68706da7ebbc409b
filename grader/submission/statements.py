"""What each top-level statement reads and sets, as Python's own symbol table tells it."""

import ast
import re
import symtable
import warnings
from functools import lru_cache

from grader.sandbox.worker.messages import RUN, Statement
from grader.submission.cells import SourceFile
from grader.submission.parsing import Parser, Piece

_BROKEN_BINDING = re.compile(r"^[ \t]*def\s+(\w+)|\A(?:class\s+(\w+)|(\w+)\s*=)", re.MULTILINE)
_CONSTANT_NODES = (
    *(ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Tuple),
    *(ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.expr_context),
)


@lru_cache(maxsize=64)
def statements(source: SourceFile) -> list[Statement]:
    parser = Parser()
    with warnings.catch_warnings(action="ignore"):
        return [
            _statement(piece, cell)
            for cell, (offset, lines) in enumerate(source.cells())
            for piece in parser.pieces(lines, offset)
        ]


def _statement(piece: Piece, cell: int) -> Statement:
    node = piece.node
    if node is None:
        return _broken(piece, cell, piece.error)
    try:
        # Annotations are not evaluated, so the names in them are not read.
        table = symtable.symtable(f"from __future__ import annotations\n{piece.text}", "", "exec")
        is_plain = _is_plain(node)
    except SyntaxError as error:
        return _broken(piece, cell, (piece.line + (error.lineno or 2) - 2, error.msg))
    except (RecursionError, MemoryError):
        return _broken(piece, cell, (piece.line, "the code is nested too deeply"))
    sets = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    reads = {s.get_name() for s in table.get_symbols() if s.is_referenced()}
    changes = set()
    for scope in _inner_scopes(table):
        for symbol in scope.get_symbols():
            # A class body reads a global even where it sets the same name, as in `K = K`.
            if symbol.is_referenced() and (symbol.is_global() or scope.get_type() == "class"):
                reads.add(symbol.get_name())
            if symbol.is_global() and (symbol.is_assigned() or symbol.is_imported()):
                changes.add(symbol.get_name())
    attributes, imports = set(), []
    for inner in ast.walk(node):
        if isinstance(inner, ast.Attribute | ast.Subscript):
            attributes.add(getattr(inner, "attr", ""))
            if not isinstance(inner.ctx, ast.Load):
                changes |= _owner(inner) & reads
        elif isinstance(inner, ast.Call) and getattr(inner.func, "id", "") == RUN:
            imports += [(str(getattr(name, "value", "")), "*") for name in inner.args[:1]]
        elif isinstance(inner, ast.Import):
            imports += [(alias.name, "") for alias in inner.names]
        elif isinstance(inner, ast.ImportFrom):
            imports += [("." * inner.level + (inner.module or ""), a.name) for a in inner.names]
    return Statement(
        piece.line,
        piece.text,
        cell,
        reads=frozenset(reads),
        sets=frozenset(sets - {"annotations"}),
        changes=frozenset(changes),
        attributes=frozenset(attributes),
        imports=tuple(imports),
        is_definition=isinstance(node, ast.FunctionDef | ast.ClassDef),
        is_import=isinstance(node, ast.Import | ast.ImportFrom),
        is_plain=is_plain and not changes,
        is_placeholder=_is_placeholder(node),
        in_main=piece.in_main,
    )


def _broken(piece: Piece, cell: int, error: tuple[int, str] | None) -> Statement:
    """Code that does not parse has no symbol table, so its first words must tell what it sets."""
    found = _BROKEN_BINDING.findall(piece.text)
    sets = frozenset("".join(groups) for groups in found)
    if piece.text.lstrip().startswith(("import ", "from ")):
        sets |= set(re.findall(r"\w+", piece.text))
    is_definition = any(groups[0] or groups[1] for groups in found)
    return Statement(
        piece.line, piece.text, cell, sets=sets, is_definition=is_definition, error=error
    )


def _inner_scopes(table: symtable.SymbolTable) -> list[symtable.SymbolTable]:
    scopes = table.get_children()
    for scope in scopes:
        scopes += scope.get_children()
    return scopes


def _owner(node: ast.expr) -> set[str]:
    """The `a` of `a.b[c].d`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def _is_plain(node: ast.AST | None) -> bool:
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        defaults = (*node.args.defaults, *node.args.kw_defaults)
        return not getattr(node, "decorator_list", None) and all(map(_is_plain, defaults))
    if isinstance(node, ast.Assign):
        return all(map(_is_plain, (*node.targets, node.value)))
    if isinstance(node, ast.AnnAssign | ast.Expr):
        return _is_plain(node.value)
    if isinstance(node, _CONSTANT_NODES):
        return all(map(_is_plain, ast.iter_child_nodes(node)))
    return node is None or isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)


def _is_placeholder(node: ast.stmt) -> bool:
    def does_nothing(line: ast.stmt) -> bool:
        if isinstance(line, ast.Raise):
            return "NotImplemented" in ast.dump(line)
        if isinstance(line, ast.Return):
            return line.value is None or getattr(line.value, "value", 0) in (None, ...)
        return isinstance(line, ast.Pass) or (
            isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
        )

    if isinstance(node, ast.ClassDef):
        parts = [part for part in node.body if not does_nothing(part)]
        return all(map(_is_placeholder, parts)) and bool(parts or not node.bases)
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return isinstance(node.value, ast.Constant) and node.value.value in (None, ...)
    return isinstance(node, ast.FunctionDef) and all(map(does_nothing, node.body))
