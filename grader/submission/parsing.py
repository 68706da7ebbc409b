"""Cuts code into top-level statements, so that a syntax error costs only the one that holds it."""

import ast
import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import pairwise

from grader.sandbox.worker.messages import RUN

_STARTS_A_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_TIMED_LINE = re.compile(r"^(\s*(?:[\w, ]+=\s*)?)%time\s+")
_RUN_LINE = re.compile(r"""(\s*)%run\s+(-i\s+)?(?:-\w\s+)*(?:['"](.+?)['"]|(\S+))""")
_ENV_LINE = re.compile(r"(\s*)%(?:set_)?env\s+(\w+)[= ](.*)")
_PROMPT = re.compile(r"(>>>|\.\.\.|In \[\d*\]:| {3,}\.{3,}:)( |$)")
_SHELL_LINE = re.compile(r"(\s*)(?:[!%]|[\w, ]+=\s*[!%]|[\w.]+\?+\s*$)")
_GOES_ON = re.compile(r"unterminated triple-quoted|was never closed|unexpected EOF")
_LINE_NUMBER = re.compile(r" \(detected at line \d+\)| on line \d+")
_MAX_PIECES_JOINED = 400
_RETRY_LINES = 200_000
"""How many lines one file may have parsed again, which keeps junk from taking quadratic time."""


@dataclass(frozen=True)
class Piece:
    """A statement, or the lines that should have been one."""

    line: int
    text: str
    node: ast.stmt | None
    error: tuple[int, str] | None = None
    in_main: bool = False
    """Whether it stands under `if __name__ == "__main__":`."""


class Parser:
    def __init__(self) -> None:
        self._retry_lines = _RETRY_LINES

    def pieces(self, lines: list[str], offset: int) -> Iterator[Piece]:
        """The statements of one cell, whose first line has the index `offset` in its file."""
        if re.match(r">>> |In \[\d*\]: ", next(filter(None, lines), "")):  # IPython drops prompts
            lines = [
                line[prompt.end() :] if (prompt := _PROMPT.match(line)) else line for line in lines
            ]
        parsed = self._parse(lines, offset)
        if not isinstance(parsed, SyntaxError):
            yield from parsed
            return
        cuts = [0, *_cuts(lines), len(lines)]
        at = 0
        while at < len(cuts) - 1:
            found, taken = self._shortest_run(lines, cuts[at : at + _MAX_PIECES_JOINED], offset)
            yield from found
            at += taken

    def _shortest_run(
        self, lines: list[str], cuts: list[int], offset: int
    ) -> tuple[list[Piece], int]:
        """Strings and brackets may run past a cut: take as many pieces as close them."""
        start, first_error = cuts[0], None
        for taken, end in enumerate(cuts[1:], 1):
            parsed = self._parse(lines[start:end], offset + start)
            if not isinstance(parsed, SyntaxError):
                return parsed, taken
            first_error = first_error or parsed
            if not (_GOES_ON.search(parsed.msg) and self._may_retry(end - start)):
                break
        assert first_error
        return self._broken(lines[start : cuts[1]], offset + start, first_error), 1

    def _broken(self, lines: list[str], offset: int, error: SyntaxError) -> list[Piece]:
        at = min(error.lineno or 1, len(lines)) - 1
        stray_def = isinstance(error, IndentationError) and lines[at].lstrip().startswith("def ")
        if at and stray_def and self._may_retry(len(lines)):
            above = list(self.pieces(lines[:at], offset))
            return above + self._broken(lines[at:], offset + at, SyntaxError(error.msg))
        message = _LINE_NUMBER.sub("", error.msg)  # it counts from this piece, not from the file
        return [Piece(offset + 1, "\n".join(lines), None, (offset + at + 1, message))]

    def _parse(self, lines: list[str], offset: int) -> list[Piece] | SyntaxError:
        while True:
            try:
                tree = ast.parse("\n".join(lines))
                return [piece for node in tree.body for piece in _pieces(node, lines, offset)]
            except (RecursionError, MemoryError):
                return SyntaxError("the code is nested too deeply")
            except SyntaxError as error:
                at = (error.lineno or 0) - 1
                plain = _as_python(lines[at]) if 0 <= at < len(lines) else None
                if plain is None or not self._may_retry(len(lines)):
                    return error
                lines = [*lines[:at], plain, *lines[at + 1 :]]

    def _may_retry(self, line_count: int) -> bool:
        self._retry_lines -= line_count
        return self._retry_lines > 0


def _cuts(lines: list[str]) -> list[int]:
    starts = [i for i, line in enumerate(lines) if _STARTS_A_STATEMENT.match(line)]
    after_decorator = {b for a, b in pairwise(starts) if lines[a][0] == "@"}
    return [i for i in starts if i and i not in after_decorator]


def _as_python(line: str) -> str | None:
    """What to try in place of a line that Python refuses, such as one of IPython's magics."""
    if "\N{NO-BREAK SPACE}" in line:  # pasted from a page
        return line.replace("\N{NO-BREAK SPACE}", " ")
    if _TIMED_LINE.match(line):
        return _TIMED_LINE.sub(r"\1", line)
    if line.startswith("%pylab"):
        return "import matplotlib, numpy, pylab; from pylab import *"
    if run := _RUN_LINE.match(line):
        module = re.sub(r"\.(py|ipynb)$", "", re.split(r"[/\\]", run[3] or run[4])[-1])
        return f"{run[1]}{RUN}({module!r}, {bool(run[2])})"
    if setting := _ENV_LINE.match(line):
        return f"{setting[1]}import os as _os; _os.environ[{setting[2]!r}] = {setting[3].strip()!r}"
    shell = _SHELL_LINE.match(line)
    return f"{shell[1]}pass" if shell else None


def _pieces(node: ast.stmt, lines: list[str], offset: int) -> Iterator[Piece]:
    """`import numpy, torch` is two, so that one missing name does not cost the other."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            single = copy(node)
            single.names = [alias]
            yield Piece(offset + alias.lineno, ast.unparse(single), single)
    elif isinstance(node, ast.If) and _is_main_guard(node):
        for inner in node.body:
            piece = _piece(inner, lines, offset)
            # The header keeps the statement's indentation valid, and its lines where they are.
            indent = lines[piece.line - offset - 1].encode()[: inner.col_offset].decode()
            text = f"if True:\n{indent if indent.isspace() else ' '}{piece.text}"
            yield Piece(piece.line - 1, text, inner, in_main=True)
    else:
        yield _piece(node, lines, offset)


def _is_main_guard(node: ast.If) -> bool:
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return not node.orelse and ast.unparse(node.test) in tests


def _piece(node: ast.stmt, lines: list[str], offset: int) -> Piece:
    first = min(n.lineno for n in (node, *getattr(node, "decorator_list", ())))
    own = lines[first - 1 : node.end_lineno]
    # Columns count bytes. They matter where semicolons put several statements on a line.
    own[-1] = own[-1].encode()[: node.end_col_offset].decode()
    own[0] = own[0].encode()[node.col_offset :].decode()
    return Piece(offset + first, "\n".join(own), node)
