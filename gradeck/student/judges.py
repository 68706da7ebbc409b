"""The judge for a student's commands. A handout's judge runs in a sandbox of its own.

A handout's checks are code, and commands find a handout without being told to, also in a folder
that someone else handed in. Confining that code spares everyone the question of whom to trust.
"""

import gc
import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradeck.courses import is_from_handout
from grader.course.folder import Course
from grader.errors import GraderError
from grader.results import Result
from grader.sandbox.launcher import start_python
from grader.submission.files import Submission

if TYPE_CHECKING:
    from grader.engine import Grader

_MAX_REPLY_BYTES = 32 * 2**20


def shows_edits(course: Course) -> bool:
    return course.settings.get("show_edits") is True


class LocalJudge:
    def __init__(self, grader: "Grader") -> None:
        self._grader = grader

    def check(
        self,
        submission: Submission,
        exercises: Sequence[str] | None,
        effort: float = 1,
        show_edit: bool = False,
    ) -> Result:
        """As `Grader.check`. The edits stay out, unless the student asks and the course allows."""
        if show_edit and not shows_edits(self._grader.key.syllabus.course):
            raise GraderError("This course shows where a slip is, but not the edit that cures it.")
        result = self._grader.check(submission, exercises, effort)
        return result if show_edit else result.without_edits()

    def task_names(self, exercise: str) -> list[str]:
        return [task.name for task in self._grader.key.syllabus.tasks(exercise)]

    def settled(self, earlier: dict[str, Any]) -> Any:
        """Adds to `Grader.settled`, and gives all of it."""
        self._grader.settled |= earlier
        return self._grader.settled


class ConfinedJudge:
    """Our end of a confined `LocalJudge`. Requests are pickled, and replies are only JSON."""

    def __init__(self, process: "subprocess.Popen[bytes]", course: Course) -> None:
        assert process.stdin and process.stdout
        self._requests, self._replies, self._course = process.stdin, process.stdout, course
        self._ask(course)

    def check(
        self,
        submission: Submission,
        exercises: Sequence[str] | None,
        effort: float = 1,
        show_edit: bool = False,
    ) -> Result:
        wanted = self._course.select(exercises)
        reply = self._ask(("check", submission, wanted, effort, show_edit))
        with suppress(KeyError, TypeError):
            result = Result.from_json(reply)
            if all(task.exercise in wanted for task in result.tasks):
                return result
        raise self._broken()

    def task_names(self, exercise: str) -> list[str]:
        return list(map(str, self._ask(("task_names", exercise))))

    def settled(self, earlier: dict[str, Any]) -> Any:
        return self._ask(("settled", earlier))

    def _ask(self, request: object) -> Any:
        with suppress(OSError, ValueError, RecursionError):
            pickle.dump(request, self._requests)
            self._requests.flush()
            match json.loads(self._replies.readline(_MAX_REPLY_BYTES)):
                case {"value": value}:
                    return value
                case {"error": str(message)}:
                    raise GraderError(message)
        raise self._broken()

    def _broken(self) -> GraderError:
        return GraderError(f"The checks in {self._course.root} crashed. Get a fresh handout.")


@contextmanager
def open_judge(course: Course) -> Iterator[LocalJudge | ConfinedJudge]:
    # Other systems have no sandbox: there the work that is checked runs unconfined as well.
    if sys.platform == "linux" and is_from_handout(course):
        process = start_python(__name__, (), subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL)
        try:
            yield ConfinedJudge(process, course)
        finally:
            process.kill()  # its launcher then ends the workers and removes their folders
            process.communicate()
    else:
        from grader.engine import Grader

        with Grader(course, "if-available") as grader:
            yield LocalJudge(grader)


def main(search_path: list[str]) -> None:
    """The life of a confined judge."""
    from grader.engine import Grader

    sys.path[:] = search_path
    gc.enable()
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the checks print is no reply
    reply = partial(print, file=replies, flush=True)
    course, judge = pickle.load(sys.stdin.buffer), None
    while True:
        try:
            if judge is None:
                grader = Grader(course, "if-available", before_course=partial(_confine, course))
                judge, value = LocalJudge(grader.__enter__()), None
            else:
                method, *arguments = pickle.load(sys.stdin.buffer)
                value = getattr(judge, method)(*arguments)
            reply(json.dumps({"value": value}, default=Result.to_json))
        except Exception as error:
            said = str(error) if isinstance(error, GraderError) else f"The checks failed: {error!r}"
            reply(json.dumps({"error": said}))
            if judge is None or isinstance(error, EOFError):
                os._exit(1)


def _confine(course: Course, scratch_root: Path) -> None:
    """A worker's sandbox, in which it can also read the course, and /proc to watch workers."""
    from grader.sandbox.worker.confinement import Sandbox, readable_paths

    ours = [sys.modules[package].__path__[0] for package in ("gradeck", "grader")]
    sandbox = Sandbox()
    readable = [*readable_paths(()), *ours, str(course.root)]
    sandbox.prepare(readable, str(scratch_root), is_judge=True)
    sandbox.restrict_files()
    sandbox.restrict_calls()
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch_root)
