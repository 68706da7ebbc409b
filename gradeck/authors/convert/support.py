"""The files beside a master that students get too."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from gradeck.authors.convert.markers import has_solution
from gradeck.authors.convert.master import Master
from gradeck.authors.convert.running import FILES
from gradeck.errors import UserError
from grader.course.folder import files_in

_NAMED = re.compile(r"""["'(]([^"'()\n]{1,200}?)(?=["')]| ")""")
"""In quotes or in a link."""
_FILE_NAME = re.compile(r"[\w./-]{1,200}\.\w{1,8}")


def support_files(master: Master, path: Path) -> tuple[set[str], set[str]]:
    """What students' code opens, what the starter names, and what the master lists.

    Those that mark solutions are held back, and come second.
    """
    folder, starter = path.parent, master.starter.replace('\\"', '"')
    found = {
        opened
        for step in master.steps
        for opened in step.opened - {FILES}
        if not step.is_secret
        # A module that only a solution imports is part of the solution.
        and (
            step.in_starter
            or step.test
            or Path(opened).suffix != ".py"
            or Path(opened).stem in starter
        )
    }
    named = {*map(unquote, _NAMED.findall(starter)), *_FILE_NAME.findall(starter), *master.files}
    for name in map(Path, named):
        if name.is_absolute() or ".." in name.parts:
            continue
        with suppress(OSError):  # most of what is in quotes is no name of a file
            if (folder / name).is_file() and name.suffix != ".ipynb":
                found.add(name.as_posix())
            elif name in map(Path, master.files):
                found |= {(name / inner).as_posix() for inner in files_in(folder / name)}
    held_back = {name for name in found - {path.name} if _has_solution(folder / name)}
    return found - held_back - {path.name}, held_back


def _has_solution(path: Path) -> bool:
    try:
        return path.suffix == ".py" and has_solution(path.read_text("utf-8", "replace"), path.name)
    except UserError:
        return True
