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
        "--course",
        type=Path,
        metavar="DIR",
        help="a course folder (default: a student's own handout, or the built-in course)",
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

    Anyone may have written a handout, so run its code only through `student.judges.open_judge`.
    """
    if chosen is not None:
        handout = chosen / HANDOUT_COURSE
        return load_course(handout if handout.is_dir() else chosen)
    if near is not None:
        near = near.resolve()
        for folder in (near, *near.parents):
            if (folder / HANDOUT_COURSE).is_dir():
                course = load_course(folder / HANDOUT_COURSE)
                if not is_from_handout(course):
                    raise UserError(
                        f"{folder / HANDOUT_COURSE} is a link to {course.root}. "
                        "If you trust that course, name it with --course."
                    )
                return course
    return load_course(builtin_root())


def is_from_handout(course: Course) -> bool:
    """Told by where it lies, since whoever edits a handout decides what it holds."""
    return course.root.parts[-2:] == HANDOUT_COURSE.parts


def authored_course(chosen: Path | None) -> Course:
    """The chosen course, else the one around this folder, else the built-in one. No handout."""
    around = (folder for folder in (Path.cwd(), *Path.cwd().parents) if is_course(folder))
    course = find_course(chosen or next(around, None), Path.cwd())
    if course.is_handout or is_from_handout(course):
        raise UserError(f"{chosen or 'This'} is a handout. Name the course that it was made from.")
    return course
