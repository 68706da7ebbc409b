"""A student's folder: starters to fill in, lessons to read, and a marker that says so."""

import os
from pathlib import Path

from cards.files import replacing
from gradeck.courses import STATE_FOLDER
from grader.course.folder import Course

MARKER = Path(STATE_FOLDER, "workspace.toml")
_MARKER_TEXT = "# This folder is a gradeck workspace.\nformat = 1\n"


def find_workspace(path: Path) -> Path | None:
    path = path.resolve()
    return next((folder for folder in (path, *path.parents) if (folder / MARKER).is_file()), None)


def workspace_files(course: Course) -> dict[Path, bytes]:
    """What a new workspace holds, by relative path."""
    files = files_below(course.settings_file.parent)
    del files[Path(course.settings_file.name)]
    return {MARKER: _MARKER_TEXT.encode(), **files}


def files_below(folder: Path) -> dict[Path, bytes]:
    """By relative path, without hidden files, caches and editors' backups."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        path: (folder / path).read_bytes()
        for path in paths
        if not any(part.startswith((".", "__pycache__")) or part[-1] == "~" for part in path.parts)
    }


def write_new(folder: Path, files: dict[Path, bytes]) -> list[Path]:
    """Writes the files that are not there yet, each whole or not at all. Returns the others."""
    kept = [relative for relative in files if os.path.lexists(folder / relative)]
    for relative, content in files.items():
        if relative not in kept:
            with replacing(folder / relative, durable=True) as file:
                file.write(content)
    return kept
