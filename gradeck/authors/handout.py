"""What students get of a course: a workspace, and the public side of its checks."""

from functools import partial
from itertools import chain
from pathlib import Path

from gradeck.authors.parallel import for_each
from gradeck.courses import HANDOUT_COURSE
from gradeck.workspace import files_below, workspace_files
from grader.course.folder import Course
from grader.errors import CourseError
from grader.marking.handout import recorded_files
from grader.marking.key import LiveKey
from grader.verify.leaks import leak_problems
from grader.verify.proofs import starter_problems


def handout_files(course: Course) -> dict[Path, bytes]:
    public = files_below(course.root) if course.is_handout else _public_files(course)
    return {**workspace_files(course), **{HANDOUT_COURSE / p: data for p, data in public.items()}}


def _public_files(course: Course) -> dict[Path, bytes]:
    key = LiveKey(course)
    for task in key.syllabus.all_tasks():
        # Either may hold the solution.
        for problem in chain(starter_problems(key, task), leak_problems(key, task)):
            raise CourseError(problem)
    files: dict[Path, bytes] = {}
    for recorded in for_each(partial(recorded_files, course), course.exercises):
        files |= recorded
    for folder in (Path("exercises"), Path("solutions", "checks")):
        files |= {folder / path: data for path, data in files_below(course.root / folder).items()}
    return files


def write_handout(folder: Path, files: dict[Path, bytes]) -> list[Path]:
    """Brings an earlier handout up to date. Returns the edited files, which are left alone."""
    before = files_below(folder / HANDOUT_COURSE)
    edited = []
    for relative, content in files.items():
        target = folder / relative
        is_ours = relative.parts[0] == HANDOUT_COURSE.parts[0] or not target.exists()
        if is_ours or target.read_bytes() in (content, before.get("exercises" / relative)):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        else:
            edited.append(relative)
    for stale in before:
        if HANDOUT_COURSE / stale not in files:
            (folder / HANDOUT_COURSE / stale).unlink()
    return edited
