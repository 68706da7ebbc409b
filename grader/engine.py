"""The grader's front door."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from grader.course import Course
from grader.results import Result
from grader.submission import Submission

Isolation = Literal["required", "if-available", "other-user", "none"]


class Grader:
    """Grades one submission at a time. Keep it open for many, and make one per process.

    Entering raises GraderError where the isolation asked for cannot be had. `hidden` names
    further folders that no worker may read, even where they lie inside the Python installation.
    """

    def __init__(
        self, course: Course, isolation: Isolation = "required", hidden: Iterable[Path] = ()
    ) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        raise NotImplementedError

    def __exit__(self, *_: object) -> None:
        raise NotImplementedError

    def check(self, submission: Submission, exercises: Iterable[str] | None = None) -> Result:
        """Marks and feedback from the public cases."""
        raise NotImplementedError

    def grade(
        self, submission: Submission, seed: int, exercises: Iterable[str] | None = None
    ) -> Result:
        """Marks from the secret cases of `seed`, feedback from the public ones."""
        raise NotImplementedError
