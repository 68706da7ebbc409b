"""Where in a submission a written question is answered."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gradeck.assignments import Question, is_named
from grader.submission.cells import is_notebook


@dataclass(frozen=True)
class Part:
    """A file, some lines of one, or some cells of a notebook."""

    path: str
    content: bytes
    cells: tuple[int, ...] | None = None
    """Counted from 1."""


def find_answer(question: Question, files: Mapping[str, bytes]) -> list[Part]:
    """Nothing if it is not where the question says. A person must then look at all the files."""
    if question.file:
        files = {path: file for path, file in files.items() if is_named(path, [question.file])}
    if not question.cell and not question.marker:
        return [Part(path, content) for path, content in files.items()]
    notebooks = {path: _cells(content) for path, content in files.items() if is_notebook(path)}
    for is_start in (_is_labelled, _holds_marker):
        parts = [
            Part(path, files[path], numbers)
            for path, cells in notebooks.items()
            if (numbers := _run(question, cells, [is_start(question, cell) for cell in cells]))
        ]
        if parts:
            return parts
    others = ((path, file) for path, file in files.items() if path not in notebooks)
    return [Part(path, lines) for path, file in others if (lines := _lines(question, file))]


def answer_digest(question: Question, files: Mapping[str, bytes]) -> str:
    """The same after a notebook was run again, renamed or edited elsewhere."""
    digest = hashlib.sha256()
    for part in find_answer(question, files) or [Part(*file) for file in files.items()]:
        if part.cells is None:
            digest.update(part.content)
            continue
        cells = _cells(part.content)
        for cell in (cells[number - 1] for number in part.cells):
            outputs = cell.get("outputs") if isinstance(cell.get("outputs"), list) else []
            shown = [(_get(output, "data"), _get(output, "text")) for output in outputs or ()]
            digest.update(json.dumps([_source(cell), shown, cell.get("attachments")]).encode())
    return digest.hexdigest()


def _run(question: Question, cells: list[dict[str, Any]], starts: list[bool]) -> tuple[int, ...]:
    """The numbers of the cells from each start to the end of the answer."""
    numbers, left = [], 0
    for number, (cell, is_start) in enumerate(zip(cells, starts, strict=True), 1):
        text = _source(cell)
        if is_start:
            left = len(cells) if question.until else 1 if _is_labelled(question, cell) else 2
            # The end of the question before may stand above this one's marker.
            text = text[found.end() :] if (found := _search(question.marker, text)) else text
        if left:
            numbers.append(number)
            left = 0 if _search(question.until, text) else left - 1
    return tuple(numbers)


def _is_labelled(question: Question, cell: dict[str, Any]) -> bool:
    metadata = cell.get("metadata")
    tags = _get(metadata, "tags")
    labels = [cell.get("id"), _get(_get(metadata, "nbgrader"), "grade_id")]
    labels += [
        _get(one, key) for one in (metadata, _get(metadata, "otter")) for key in ("id", "name")
    ]
    return bool(question.cell) and question.cell in labels + (tags if type(tags) is list else [])


def _holds_marker(question: Question, cell: dict[str, Any]) -> bool:
    return bool(_search(question.marker, _source(cell)))


def _lines(question: Question, content: bytes) -> bytes:
    text = content.decode("utf-8-sig", "replace")
    if not (start := _search(question.marker, text)):
        return b""
    end = _search(question.until, text, start.end())
    return text[text.rfind("\n", 0, start.start()) + 1 : end.start() if end else None].encode()


def _search(marker: str, text: str, start: int = 0) -> re.Match[str] | None:
    """Spaces and case may differ. `Question 1` is not found in `Question 10` or `Question 1.2`."""
    pattern = r"\s+".join(map(re.escape, marker.split()))
    ending = r"(?!\w|\.\d)" if marker[-1:].isdigit() else ""
    return re.compile(pattern + ending, re.IGNORECASE).search(text, start) if pattern else None


def _cells(content: bytes) -> list[dict[str, Any]]:
    try:
        return [cell if isinstance(cell, dict) else {} for cell in json.loads(content)["cells"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        return []


def _source(cell: dict[str, Any]) -> str:
    source = cell.get("source") or ""
    return "".join(map(str, source)) if isinstance(source, list) else str(source)


def _get(holder: Any, key: str) -> Any:
    """A student's notebook may hold anything anywhere."""
    return holder.get(key) if isinstance(holder, dict) else None
