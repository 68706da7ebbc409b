"""The files of a new course."""

import json
import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from gradeck.courses import builtin_root
from gradeck.workspace import files_below
from grader.course.folder import load_course

_EXAMPLE = Path(__file__).with_name("example")
_SETTINGS = """\
# Lesson cards take their Anki identity from this id: never change it.
id = {id}
title = {title}
exercises = {exercises}

# What one of a student's functions may use, over all of its checks.
[limits]
cpu_seconds = 5
memory_mb = 1024
"""


def course_files(name: str, from_builtin: bool) -> dict[Path, bytes]:
    """With an id of its own, so that its cards never replace another course's."""
    source = builtin_root() if from_builtin else _EXAMPLE
    exercises = load_course(source).exercises if from_builtin else ["softplus"]
    files = {
        folder / path: content
        for folder in (Path("exercises"), Path("solutions"))
        for path, content in files_below(source / folder).items()
    }
    return {**files, Path("exercises", "course.toml"): new_settings(name, exercises).encode()}


def new_settings(name: str, exercises: Sequence[str]) -> str:
    words = re.findall(r"[^\W_]+", name) or ["course"]
    return _SETTINGS.format(
        id=_toml("-".join([*words, secrets.token_hex(4)]).lower()),
        title=_toml(" ".join([words[0][0].upper() + words[0][1:], *words[1:]])),
        exercises=_toml(exercises),
    )


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
