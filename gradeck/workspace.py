"""A student's folder: starters to fill in, lessons to read, and a marker that says so."""

import os
from collections.abc import Mapping
from pathlib import Path

from cards.files import replacing
from gradeck.courses import HANDOUT_COURSE, STATE_FOLDER
from gradeck.errors import UserError
from grader.course.folder import Course, files_in, is_course, load_course

MARKER = Path(STATE_FOLDER, "workspace.toml")
MARKER_TEXT = b"# This folder is a gradeck workspace.\nformat = 1\n"


def find_workspace(path: Path) -> Path | None:
    path = path.resolve()
    return next((folder for folder in (path, *path.parents) if (folder / MARKER).is_file()), None)


def workspace_files(course: Course) -> dict[Path, bytes]:
    """What a new workspace holds, by relative path."""
    return {MARKER: MARKER_TEXT, **_read(course.public_files())}


def files_below(folder: Path) -> dict[Path, bytes]:
    return _read(files_in(folder))


def _read(files: Mapping[str, Path]) -> dict[Path, bytes]:
    return {Path(path): file.read_bytes() for path, file in files.items()}


def handed_out(folder: Path, course: Course) -> tuple[str, ...]:
    """The exercises that a workspace has already. It cannot hold those of two courses."""
    if not is_course(folder / HANDOUT_COURSE):
        return ()
    earlier = load_course(folder / HANDOUT_COURSE)
    if earlier.id != course.id:
        raise UserError(f"{folder} is a workspace of {earlier.title}. Name another folder.")
    return earlier.exercises


def add_handout(folder: Path, files: dict[Path, bytes]) -> list[Path]:
    """As `write_new`, but the checks, and the files that nobody edited, are brought up to date."""
    before, kept = files_below(folder / HANDOUT_COURSE / "exercises"), []
    for relative in write_new(folder, files):
        content = (folder / relative).read_bytes() if (folder / relative).is_file() else None
        is_ours = relative.is_relative_to(HANDOUT_COURSE) or content == before.get(relative, 0)
        if is_ours and content != files[relative]:
            with replacing(folder / relative, durable=True) as file:
                file.write(files[relative])
        elif relative.parts[0] != STATE_FOLDER:
            kept.append(relative)
    return kept


def write_new(folder: Path, files: dict[Path, bytes]) -> list[Path]:
    """Writes the files that are not there yet, each whole or not at all. Returns the others."""
    kept = [relative for relative in files if os.path.lexists(folder / relative)]
    for relative, content in files.items():
        if relative not in kept:
            with replacing(folder / relative, durable=True) as file:
                file.write(content)
    return kept
