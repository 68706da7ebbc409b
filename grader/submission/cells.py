"""A script or a notebook as numbered lines of Python."""

import json
import re
import textwrap
from bisect import bisect_right
from dataclasses import dataclass

from grader.errors import SubmissionError
from grader.results import Location

MAX_SOURCE_CHARACTERS = 1_000_000
_PYTHON_CELL_MAGICS = {"time", "timeit", "capture", "prun", "writefile", "file"}


@dataclass(frozen=True)
class SourceFile:
    path: str
    lines: tuple[str, ...]
    cell_starts: tuple[int, ...]
    """The index in `lines` of each cell's first line. A script is one cell."""

    def cells(self) -> list[tuple[int, list[str]]]:
        ends = (*self.cell_starts[1:], len(self.lines))
        return [(a, list(self.lines[a:b])) for a, b in zip(self.cell_starts, ends, strict=False)]

    def locate(self, line: int) -> Location | None:
        if not 1 <= line <= len(self.lines):
            return None
        text = self.lines[line - 1].strip()[:200]
        if not _is_notebook(self.path):
            return Location(self.path, line, text)
        cell = bisect_right(self.cell_starts, line - 1)
        return Location(self.path, line - self.cell_starts[cell - 1], text, cell)


def read_source(path: str, content: bytes) -> SourceFile:
    text = content.decode("utf-8-sig", "replace")
    if "\0" in text:
        raise SubmissionError("it is not UTF-8 text; save it as UTF-8")
    cells = _notebook_cells(text) if _is_notebook(path) else [text]
    if sum(map(len, cells)) > MAX_SOURCE_CHARACTERS:
        raise SubmissionError(f"it has more than {MAX_SOURCE_CHARACTERS:,} characters of code")
    cells = [cell.replace("\N{NO-BREAK SPACE}", " ") for cell in cells]  # pasted from a page
    lines: list[str] = []
    starts = []
    for cell in cells:
        starts.append(len(lines))
        lines += re.split(r"\r\n?|\n", cell.encode("utf-8", "replace").decode())
    return SourceFile(path, tuple(lines), tuple(starts))


def _is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def _notebook_cells(text: str) -> list[str]:
    """Every cell, so that their numbers match the notebook's; those without Python are empty."""
    try:
        return [
            _python("".join(cell.get("source") or "")) if cell.get("cell_type") == "code" else ""
            for cell in json.loads(text)["cells"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise SubmissionError("it is not a valid notebook; open it and save it again") from None


def _python(cell: str) -> str:
    magic = re.match(r"\s*%%(\w+)", cell)
    return "" if magic and magic[1] not in _PYTHON_CELL_MAGICS else textwrap.dedent(cell)
