"""Slow work on each exercise of a course: on all cores, and only where a file has changed."""

import hashlib
import math
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import Value
from multiprocessing.sharedctypes import Synchronized
from operator import itemgetter
from pathlib import Path
from typing import Any

from cards.cores import cores
from gradeck.errors import UserError
from gradeck.remembered import recall, remember
from grader.course.folder import Course
from grader.engine import Grader
from grader.errors import CourseError

_SECONDS_PER_SHARE = 1.0
"""Each share opens a grader and loads the course, which less work than this does not repay."""
_steps_taken: "dict[str, Synchronized[int]]" = {}
"""By exercise, in memory that the pool's processes share."""

Step = Iterator[Any]
"""A generator, so that a process can leave it to another. Each string that it yields is a problem.

All else is a result, which JSON must be able to hold.
"""
Job = Callable[[Grader, str], Iterable[Step]]
"""From an open grader and an exercise to the steps. A CourseError is the last problem."""


@dataclass
class _Share:
    """What one process found in its share of an exercise's steps."""

    found: list[tuple[int, Any]] = field(default_factory=list)
    """Each with the number of its step."""
    files: set[Path] = field(default_factory=set)
    seconds: float = 0


def for_each(
    job: Job, name: str, course: Course, exercises: Sequence[str]
) -> Iterator[tuple[list[str], list[Any]]]:
    """The problems and results of each, as soon as they are known. `name` tells jobs apart.

    Problems are not remembered, as the cure may be a new file.
    """
    earlier = {exercise: recall(name, course.root, exercise) or {} for exercise in exercises}
    due = [
        exercise
        for exercise, last in earlier.items()
        if not last or last["digest"] != _digest(course, last["files"])
    ]
    counts = {e: _share_count(earlier[e].get("seconds", 0), len(due)) for e in due}
    before = course.fingerprint()
    size, taken = min(cores(), sum(counts.values()) or 1), {e: Value("i") for e in due}
    pool = ProcessPoolExecutor(size, initializer=_start, initargs=(taken,))
    try:
        running = {
            exercise: [pool.submit(_run, job, course, exercise) for _ in range(count)]
            for exercise, count in counts.items()
        }
        for exercise in exercises:
            if exercise not in running:
                yield [], earlier[exercise]["results"]
                continue
            shares = [future.result() for future in running[exercise]]
            problems, results = _joined(shares)
            if not problems and course.fingerprint() == before:  # a file may be saved meanwhile
                files = sorted({str(path) for share in shares for path in share.files})
                seconds = sum(share.seconds for share in shares)
                kept = {"files": files, "digest": _digest(course, files), "seconds": seconds}
                remember(kept | {"results": results}, name, course.root, exercise)
            yield problems, results
    except BrokenExecutor:
        raise UserError(
            "The course's code crashed Python. Find it with `course verify -e`."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _share_count(seconds: float, due: int) -> int:
    """For an exercise that last took so long. It is split only while there are cores to spare."""
    return max(1, min(math.ceil(cores() / due), int(seconds / _SECONDS_PER_SHARE)))


def _run(job: Job, course: Course, exercise: str) -> _Share:
    share, number = _Share(), 0
    with Grader(course, "if-available") as grader:
        started = time.perf_counter()
        try:
            for step in job(grader, exercise):
                for item in step if _take(exercise, number) else ():
                    share.found.append((number, item))
                number += 1
        except CourseError as error:
            share.found.append((number, error))
        share.files = grader.key.syllabus.code.files_of(exercise)
        share.seconds = time.perf_counter() - started
    return share


def _take(exercise: str, step: int) -> bool:
    """Whether this process is the first to reach the step."""
    taken = _steps_taken[exercise]
    with taken.get_lock():
        is_free = taken.value == step
        taken.value += is_free
    return is_free


def _joined(shares: Iterable[_Share]) -> tuple[list[str], list[Any]]:
    """The problems and the results, as one process would have found them."""
    problems, results = list[str](), list[Any]()
    for _, item in sorted((pair for share in shares for pair in share.found), key=itemgetter(0)):
        if isinstance(item, CourseError):
            problems.append(str(item))
            break
        (problems if isinstance(item, str) else results).append(item)
    return list(dict.fromkeys(problems)), results


def _digest(course: Course, files: Iterable[str]) -> str:
    digest = hashlib.sha256(repr(course.starters).encode())
    for path in (course.settings_file, *course.support.values(), *map(Path, files)):
        digest.update(hashlib.sha256(path.read_bytes()).digest() if path.is_file() else b"none")
    return digest.hexdigest()


def _start(taken: "Mapping[str, Synchronized[int]]") -> None:
    _steps_taken.update(taken)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that Ctrl+C ends it without a traceback
