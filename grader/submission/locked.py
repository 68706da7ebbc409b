"""Puts back the cells that a starter has locked, as nbgrader does before it runs a notebook."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from grader.submission.cells import is_notebook
from grader.submission.files import Submission


def with_locked_cells(
    submission: Submission, starters: Collection[Path], has_tests: Callable[[Path], bool]
) -> Submission:
    """Only an exercise with tests does this, as its marks are to be those of its old tool."""
    files = dict(submission.files)
    for path, content in submission.files.items():
        if is_notebook(path) and b'"grade_id"' in content:
            # A notebook that is not valid is reported when it is read.
            with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
                files[path] = _restored(content, starters, has_tests)
    return replace(submission, files=files)


def _restored(
    content: bytes, starters: Collection[Path], has_tests: Callable[[Path], bool]
) -> bytes:
    notebook = json.loads(content)
    own = dict(_named_cells(notebook))
    # Assignments may share ids, so a notebook belongs to those that it differs from least.
    notebooks = (starter for starter in starters if is_notebook(starter.name))
    distances = {starter: len(_starter_cells(starter).keys() ^ own.keys()) for starter in notebooks}
    nearest = [s for s, n in distances.items() if n == min(distances.values()) <= len(own) / 2]
    changed = {
        name: {"cell_type": "code", "source": text}
        for name, cell in own.items()
        if len(texts := {_starter_cells(starter).get(name) for starter in nearest}) == 1
        and (text := texts.pop()) not in (None, "".join(cell["source"]))
    }
    if not (changed and all(map(has_tests, nearest))):
        return content
    for name, original in changed.items():
        own[name].update(original)
    return json.dumps(notebook).encode()


@cache
def _starter_cells(starter: Path) -> dict[str, str | None]:
    """By id, the text of each locked code cell, and None for any other."""
    return {
        name: "".join(cell["source"]) if _is_locked(cell) else None
        for name, cell in _named_cells(json.loads(starter.read_bytes()))
    }


def _is_locked(cell: dict[str, Any]) -> bool:
    meta = cell["metadata"]["nbgrader"]
    is_fixed = meta.get("locked") or meta.get("grade")
    return bool(cell["cell_type"] == "code" and is_fixed and not meta.get("solution"))


def _named_cells(notebook: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    for cell in notebook["cells"]:
        match cell:
            case {"metadata": {"nbgrader": {"grade_id": str(name)}}}:
                yield name, cell
