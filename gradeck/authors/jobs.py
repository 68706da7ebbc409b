"""Slow work on each exercise of a course: on all cores, and only where a file has changed."""

import hashlib
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from gradeck.classroom.judges import cores
from gradeck.errors import UserError
from gradeck.remembered import recall, remember
from grader.course.folder import Course
from grader.engine import Grader

Job = Callable[[Grader, str], Any]
"""It gets an open grader and an exercise, and gives what JSON can hold.

A list that is not empty holds problems. Those are not remembered, as the cure may be a new file.
"""


def for_each(job: Job, name: str, course: Course, exercises: Sequence[str]) -> Iterator[Any]:
    """The results in order, each as soon as it is known. `name` tells jobs apart in the cache."""
    earlier = {exercise: recall(name, course.root, exercise) for exercise in exercises}
    known = {
        e: last
        for e, last in earlier.items()
        if last and last["digest"] == _digest(course, last["files"])
    }
    due = [exercise for exercise in exercises if exercise not in known]
    pool = ProcessPoolExecutor(min(cores(), len(due) or 1), initializer=_end_on_ctrl_c)
    try:
        fresh = pool.map(partial(_run, job, name, course), due)
        for exercise in exercises:
            yield known[exercise]["result"] if exercise in known else next(fresh)
    except BrokenExecutor:
        raise UserError(
            "The course's code crashed Python. Find it with `course verify -e`."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _run(job: Job, name: str, course: Course, exercise: str) -> Any:
    before = course.fingerprint()
    with Grader(course, "if-available") as grader:
        result = job(grader, exercise)
        files = sorted(map(str, grader.key.syllabus.code.files_of(exercise)))
    has_problems = isinstance(result, list) and result
    if not has_problems and course.fingerprint() == before:  # a file may be saved meanwhile
        found = {"files": files, "digest": _digest(course, files), "result": result}
        remember(found, name, course.root, exercise)
    return result


def _digest(course: Course, files: Iterable[str]) -> str:
    digest = hashlib.sha256(repr(course.starters).encode())
    for path in (course.settings_file, *course.support.values(), *map(Path, files)):
        digest.update(hashlib.sha256(path.read_bytes()).digest() if path.is_file() else b"none")
    return digest.hexdigest()


def _end_on_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
