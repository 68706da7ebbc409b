"""`gradeck check`"""

import argparse
import json
import sys
from pathlib import Path

from gradeck import terminal
from gradeck.assignments import add_assignment_option, chosen_exercises
from gradeck.courses import add_course_option, add_exercise_option, find_course
from gradeck.errors import UserError
from gradeck.student.checking import Checker, default_path
from gradeck.student.report import print_report
from gradeck.workspace import find_workspace
from grader.errors import GraderError
from grader.submission.files import DATA_SUFFIXES, is_code, is_ignored


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        metavar="PATH",
        help="a script, notebook, folder or zip (default: the workspace, or this folder)",
    )
    add_exercise_option(parser)
    add_assignment_option(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--watch", action="store_true", help="check again on every save")
    add_course_option(parser)


def run(args: argparse.Namespace) -> int:
    path = args.path or default_path()
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    course = find_course(args.course, path)
    exercises = chosen_exercises(course, args.assignment, args.exercises)
    with Checker(path, course, exercises).running() as checker:
        if args.watch:
            _watch(checker, args.json)
        return _check(checker, args.json)


def _check(checker: Checker, as_json: bool, clear: bool = False) -> int:
    result = checker.check().result
    if as_json:
        print(json.dumps(result.to_json()), flush=True)
    else:
        if clear:
            terminal.clear_screen()
        print_report(result, checker.course)
        if any(task.mistake and task.example for task in result.tasks) and find_workspace(
            checker.path
        ):
            terminal.say(("Your mistakes are now cards: see `gradeck study`.", "dim"))
    return 0 if result.passed else 1


def _watch(checker: Checker, as_json: bool) -> None:
    """Runs until it is interrupted."""
    from gradeck.watching import saves

    path = checker.path.resolve()
    folder = path if path.is_dir() else path.parent

    def matters(changed: Path) -> bool:
        wanted = changed == path or is_code(changed.name) or changed.suffix in DATA_SUFFIXES
        return wanted and not any(map(is_ignored, changed.relative_to(folder).parts))

    for _ in saves([folder], matters, recursive=path.is_dir()):
        try:
            _check(checker, as_json, clear=True)
        except (UserError, GraderError, OSError) as error:
            terminal.error(str(error))
        terminal.say(("Watching for saves. Ctrl+C stops.", "dim"), file=sys.stderr)
