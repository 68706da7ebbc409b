"""Which course a command works on."""

import argparse
from pathlib import Path

from gradeck.errors import UserError
from grader.course.folder import Course, is_course, load_course

STATE_FOLDER = ".gradeck"
HANDOUT_COURSE = Path(STATE_FOLDER, "course")


def builtin_root() -> Path:
    """The course inside the wheel or, in a checkout, the one beside the package."""
    package = Path(__file__).resolve().parent
    installed = package / "builtin"
    return installed if installed.is_dir() else package.parent


def add_course_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--course", type=Path, metavar="DIR", help="a course folder (default: the built-in course)"
    )


def add_exercise_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-e",
        "--exercise",
        action="append",
        dest="exercises",
        metavar="EXERCISE",
        help="only this exercise; may be repeated",
    )


def find_course(chosen: Path | None, near: Path | None = None) -> Course:
    """The chosen course, else that of the handout around `near`, else the built-in one.

    Pass `near` only for the user's own work: a course is code, and it runs unconfined.
    """
    if chosen is not None:
        handout = chosen / HANDOUT_COURSE
        return load_course(handout if handout.is_dir() else chosen)
    if near is not None:
        near = near.resolve()
        for folder in (near, *near.parents):
            if (folder / HANDOUT_COURSE).is_dir():
                return load_course(folder / HANDOUT_COURSE)
    return load_course(builtin_root())


def authored_course(chosen: Path | None) -> Course:
    """The chosen course, else the one around this folder, else the built-in one. No handout."""
    around = (folder for folder in (Path.cwd(), *Path.cwd().parents) if is_course(folder))
    course = find_course(chosen or next(around, None), Path.cwd())
    if course.is_handout:
        raise UserError(f"{chosen or 'This'} is a handout. Name the course that it was made from.")
    return course
