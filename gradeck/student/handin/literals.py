"""Finds the strings, comments and magics of a script or cell, even if parts of it are broken."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from gradeck.student.handin.patterns import Span

_STRING_OR_COMMENT = re.compile(r"""#.*|('''|\"\"\"|'|")((?s:\\.|[^\\])*?)\1""")
_MAGIC = re.compile(r"^[ \t]*+(?:[\w, ]{1,99}= *)?([!%](?:.*\\\r?\n)*.*)", re.MULTILINE)
_TIMING_MAGIC = re.compile(r"^([ \t]*)(%(?:time|timeit|prun) )(?!-)", re.MULTILINE)
_STATEMENT_START = re.compile(r"^(?!else|elif|except|finally)\w", re.MULTILINE)
_NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Literal:
    """A string, or a number that is long enough for a PIN."""

    node: ast.Constant | ast.JoinedStr
    spans: list[Span]
    """What stands between its quotes. Strings that are written side by side have several."""

    @property
    def value(self) -> str:
        """Empty for an f-string with fields."""
        parts = self.node.values if isinstance(self.node, ast.JoinedStr) else [self.node]
        values = [part.value for part in parts if isinstance(part, ast.Constant)]
        texts = (v.decode("latin-1") if isinstance(v, bytes) else str(v) for v in values)
        return "".join(texts) if len(values) == len(parts) else ""

    @property
    def file_name(self) -> str:
        """What follows the last slash, also in an f-string."""
        last = self.node.values[-1:] if isinstance(self.node, ast.JoinedStr) else [self.node]
        return re.split(r"[/\\]", str(getattr(last[0], "value", "")))[-1] if last else ""


@dataclass
class Parsed:
    trees: list[ast.AST] = field(default_factory=list)
    literals: list[Literal] = field(default_factory=list)
    prose: list[Span] = field(default_factory=list)
    """Comments, magics, and all that is not Python."""


def parse(text: str) -> Parsed:
    # Each stand-in keeps the positions. In ASCII, ast's byte offsets are those of the text.
    text = re.sub(r"[^\0-\x7f]", "_", text.replace("\xa0", " ").replace("\ufeff", "\f"))
    text = _TIMING_MAGIC.sub(lambda match: match[1] + "_;".ljust(len(match[2])), text)
    parsed = Parsed()
    if not _add(parsed, text, 0):
        # The functions around a syntax error are still marked.
        starts = [match.start() for match in _STATEMENT_START.finditer(text)]
        for start, end in pairwise([0, *starts, len(text)]):
            if not _add(parsed, text[start:end], start):
                parsed.prose.append((start, end))
    return parsed


def _add(parsed: Parsed, text: str, offset: int) -> bool:
    """Adds the part that starts at `offset`, if it is Python."""
    prose: list[Span] = []
    if text.lstrip("\r\n").startswith((" ", "\t")):  # a cell may be indented as a whole
        text, offset = f"if _:\n{text}", offset - len("if _:\n")
    if (tree := _tree(text)) is None:
        prose = [match.span(1) for match in _MAGIC.finditer(text)]
        text = _MAGIC.sub(lambda match: match[0][: -len(match[1])] + "_".ljust(len(match[1])), text)
        if (tree := _tree(text)) is None:
            return False
    prose += [match.span() for match in _STRING_OR_COMMENT.finditer(text) if not match[1]]
    parsed.prose += [(offset + start, offset + end) for start, end in prose]
    parsed.trees.append(tree)
    lines = [0, *accumulate(map(len, text.encode().splitlines(keepends=True)))]
    for node in _literal_nodes(tree):
        start = lines[node.lineno - 1] + node.col_offset
        end = lines[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        spans = [m.span(2) for m in _STRING_OR_COMMENT.finditer(text, start, end) if m[1]]
        if text[start:end].isdigit():
            spans = [(start, end)]
        parsed.literals.append(Literal(node, [(offset + a, offset + b) for a, b in spans]))
    return True


def _tree(text: str) -> ast.AST | None:
    with suppress(*_NOT_PYTHON), warnings.catch_warnings(action="ignore"):
        return ast.parse(text)
    return None


def _literal_nodes(tree: ast.AST) -> Iterator[ast.Constant | ast.JoinedStr]:
    nodes = [tree]
    for node in nodes:
        match node:
            case ast.JoinedStr() | ast.Constant(value=str() | bytes()):
                yield node
            case ast.Constant(value=int(number)) if 1000 <= number < 10**20:
                yield node
            case _:
                nodes += ast.iter_child_nodes(node)
