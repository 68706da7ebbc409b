"""What students get of a course: a workspace, and the public side of its checks."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gradeck.assignments import public_settings
from gradeck.authors.jobs import Step, for_each
from gradeck.courses import HANDOUT_COURSE
from gradeck.workspace import MARKER, files_below, workspace_files
from grader.course.folder import Course
from grader.engine import Grader
from grader.errors import CourseError
from grader.marking.handout import recorded_files
from grader.marking.key import LiveKey
from grader.verify.leaks import leak_problems
from grader.verify.proofs import starter_problems


def handout_files(course: Course, exercises: Iterable[str] | None = None) -> dict[Path, bytes]:
    chosen = course.exercises if exercises is None else tuple(exercises)
    workspace = {
        Path(path): file.read_bytes() for path, file in course.public_files(chosen).items()
    }
    if course.is_handout:
        public = files_below(course.root)
    else:
        public = {"exercises" / path: content for path, content in workspace.items()}
        public[course.settings_file.relative_to(course.root)] = public_settings(course)
        others = {Path(f"{name}.py") for name in course.exercises if name not in chosen}
        checks = Path("solutions", "checks")
        public |= {
            checks / p: data
            for p, data in files_below(course.root / checks).items()
            if p not in others
        }
        key, found = LiveKey(course), for_each(_steps, "handout", course, chosen)
        for name, (problems, recorded) in zip(chosen, found, strict=True):
            for problem in problems or leak_problems(key, name):
                raise CourseError(problem)
            public |= {Path(path): bytes.fromhex(content) for path, content in recorded}
    marker = {MARKER: workspace_files(course)[MARKER]}
    return {**marker, **workspace, **{HANDOUT_COURSE / p: data for p, data in public.items()}}


def _steps(grader: Grader, exercise: str) -> Iterator[Step]:
    assert isinstance(grader.key, LiveKey)
    yield starter_problems(grader, exercise)  # a starter may still hold the solution
    yield _recorded(grader.key, exercise)


def _recorded(key: LiveKey, exercise: str) -> Step:
    for path, content in recorded_files(key, exercise).items():
        yield str(path), content.hex()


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
