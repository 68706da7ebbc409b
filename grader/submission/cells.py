"""A script or a notebook as numbered lines of Python."""

import json
import posixpath
import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from itertools import accumulate

from grader.errors import SubmissionError
from grader.results import Location

MAX_SOURCE_CHARACTERS = 1_000_000
_MAX_WRITTEN_FILES = 100
_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)")
PLACE = "# Checked here:"
_PLACE = re.compile(rf"""^(?:{PLACE} (.+)|\w+\.check\(["'](.+?)["']\)\s*)$""")
_RUN_IN_PLACE = {"capture", "prun", "time"}
"""The cell magics whose body defines names in the notebook. That of `%%timeit` does not."""


@dataclass(frozen=True)
class SourceFile:
    path: str
    """The file that the student handed in."""
    lines: tuple[str, ...]
    cell_starts: tuple[int, ...]
    """The index in `lines` of each cell's first line. A script is one cell."""
    texts: tuple[tuple[int, str], ...] = ()
    """The number and the text of each Markdown or raw cell."""
    written: tuple[tuple[str, "SourceFile"], ...] = ()
    """The modules that `%%writefile` cells make, each with its path."""
    written_data: tuple[tuple[str, bytes], ...] = ()
    """The other files that they make."""
    test_cells: tuple[tuple[str, int], ...] = ()
    """The tests that the cells' metadata names, each with the index of the cell it precedes."""

    def places(self) -> dict[str, int]:
        """The line at which each of a notebook's tests belongs."""
        starts = (*self.cell_starts, len(self.lines))
        marked = ((_PLACE.match(line), number) for number, line in enumerate(self.lines, 1))
        found = {(match[1] or match[2]).strip(): number for match, number in marked if match}
        return found | {name: starts[cell] + 1 for name, cell in self.test_cells}

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def cells(self) -> list[tuple[int, list[str]]]:
        ends = (*self.cell_starts[1:], len(self.lines))
        return [(a, list(self.lines[a:b])) for a, b in zip(self.cell_starts, ends, strict=False)]

    def locate(self, line: int) -> Location | None:
        if not 1 <= line <= len(self.lines):
            return None
        text = self.lines[line - 1].strip()[:200]
        if not is_notebook(self.path):
            return Location(self.path, line, text)
        cell = bisect_right(self.cell_starts, line - 1)
        return Location(self.path, line - self.cell_starts[cell - 1], text, cell)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_source(path: str, content: bytes) -> SourceFile:
    try:
        text = decode_source(content)
    except (SyntaxError, UnicodeError, LookupError):  # a stray byte in a comment harms no code
        text = content.decode("utf-8-sig", "replace")
    if "\0" in text:
        raise SubmissionError("it is not UTF-8 text; save it as UTF-8")
    cells = _notebook_cells(text) if is_notebook(path) else [(True, text)]
    code = [source if is_code else "" for is_code, source in cells]
    if sum(map(len, code)) > MAX_SOURCE_CHARACTERS:
        raise SubmissionError(f"it has more than {MAX_SOURCE_CHARACTERS:,} characters of code")
    if not is_notebook(path):
        return SourceFile(path, *_numbered(code))
    texts = tuple((n, source) for n, (is_code, source) in enumerate(cells, 1) if not is_code)
    modules, data = [], []
    for target, bodies in _written(path, code):
        if target.endswith(".py"):
            modules.append((target, SourceFile(path, *_numbered(bodies))))
        else:
            body = "".join(body.lstrip("\n") + "\n" * (body[-1:] not in "\n") for body in bodies)
            data.append((target, body.encode(errors="replace")))
    numbered = _numbered(list(map(_python, code)))
    return SourceFile(path, *numbered, texts, (*modules,), (*data,), (*_test_cells(text),))


def _test_cells(text: str) -> Iterator[tuple[str, int]]:
    """As nbgrader and otter-grader note them."""
    cells = json.loads(text)["cells"] if '"grade_id"' in text or '"otter"' in text else ()
    for index, cell in enumerate(cells):
        match cell:
            case {"metadata": {"nbgrader": {"grade_id": str(name)}}}:
                yield name, index
            case {"metadata": {"otter": {"tests": list(names)}}}:
                yield from ((str(name), index + 1) for name in names)


def _numbered(cells: list[str]) -> tuple[tuple[str, ...], tuple[int, ...]]:
    split = [re.split(r"\r\n?|\n", cell.encode("utf-8", "replace").decode()) for cell in cells]
    starts = accumulate(map(len, split[:-1]), initial=0)
    return tuple(line for cell in split for line in cell), tuple(starts)


def _notebook_cells(text: str) -> list[tuple[bool, str]]:
    """Whether each cell is a code cell, and its text."""
    try:
        cells = json.loads(text)["cells"]
        return [(c.get("cell_type") == "code", "".join(c.get("source") or "")) for c in cells]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise SubmissionError("it is not a valid notebook; open it and save it again") from None


def _python(cell: str) -> str:
    if magic := _CELL_MAGIC.match(cell):
        cell = _body(magic) if magic[1] in _RUN_IN_PLACE else ""
    return textwrap.dedent(cell)


def _body(magic: re.Match[str]) -> str:
    """The cell with its magic line left empty, so that the lines keep their numbers."""
    return "\n" * magic[0].count("\n") + magic.string[magic.end() :]


def _written(path: str, cells: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each file that the notebook writes, with what every cell adds to it."""
    files: dict[str, dict[int, str]] = {}
    for number, magic in enumerate(map(_CELL_MAGIC.match, cells)):
        if magic and magic[1] in ("writefile", "file"):
            name, appends = re.subn(r"^\s*(-a|--append)\s", "", magic[2])
            name = name.strip().strip("'\"")
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            files[target] = {**(files.get(target, {}) if appends else {}), number: _body(magic)}
    for target, bodies in list(files.items())[:_MAX_WRITTEN_FILES]:
        yield target, [bodies.get(number, "") for number in range(len(cells))]
