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
from gradeck.student.judges import shows_edits
from gradeck.student.report import first_to_fix, print_report
from gradeck.study.journal import makes_a_card
from gradeck.workspace import find_workspace
from grader.errors import GraderError
from grader.results import Result
from grader.submission.files import DATA_SUFFIXES, is_code, is_ignored

_EFFORT_AT_ONCE = 0.08


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        metavar="PATH",
        help="a script, notebook, folder, zip or exercise (default: the workspace, or this folder)",
    )
    add_exercise_option(parser)
    add_assignment_option(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--watch", action="store_true", help="check again on every save")
    parser.add_argument(
        "--show-edit",
        action="store_true",
        help="also show how a wrong line should read, if the course allows that",
    )
    add_course_option(parser)


def run(args: argparse.Namespace) -> int:
    path = args.path or default_path()
    if not path.exists():
        if str(path) not in find_course(args.course, default_path()).exercises:
            raise UserError(f"{path} does not exist.")
        path, args.exercises = default_path(), [str(path), *(args.exercises or ())]
    course = find_course(args.course, path)
    exercises = chosen_exercises(course, args.assignment, args.exercises)
    with Checker(path, course, exercises).running() as checker:
        if args.watch:
            _watch(checker, args)
        result = checker.check(show_edit=args.show_edit).result
        _show(checker, result, args)
        return 0 if result.passed else 1


def _show(checker: Checker, result: Result, args: argparse.Namespace) -> None:
    if args.json:
        print(json.dumps(result.to_json()), flush=True)
        return
    if args.watch:
        terminal.clear_screen()
    print_report(result, checker.course)
    first = first_to_fix(result)
    if first and first.slips and shows_edits(checker.course) and not args.show_edit:
        terminal.say(("Stuck? `--show-edit` shows how the line should read.", "dim"))
    if any(map(makes_a_card, result.tasks)) and find_workspace(checker.path):
        terminal.say(("Your mistakes are now cards: see `gradeck study`.", "dim"))


def _check_a_save(checker: Checker, args: argparse.Namespace) -> None:
    """The verdict comes first, and the report is drawn again if the wrong line is then found."""
    if args.json:  # programs read one result for each save, so the search is cut short instead
        _show(checker, checker.check(_EFFORT_AT_ONCE, args.show_edit).result, args)
        return
    verdict = checker.check(0, args.show_edit).result
    _show(checker, verdict, args)
    if (with_lines := checker.check(1, args.show_edit).result) != verdict:
        _show(checker, with_lines, args)


def _watch(checker: Checker, args: argparse.Namespace) -> None:
    """Runs until it is interrupted."""
    from gradeck.watching import saves

    path = checker.path.resolve()
    folder = path if path.is_dir() else path.parent

    def matters(changed: Path) -> bool:
        wanted = changed == path or is_code(changed.name) or changed.suffix in DATA_SUFFIXES
        return wanted and not any(map(is_ignored, changed.relative_to(folder).parts))

    for _ in saves([folder], matters, recursive=path.is_dir()):
        try:
            _check_a_save(checker, args)
        except (UserError, GraderError, OSError) as error:
            terminal.error(str(error))
        terminal.say(("Watching for saves. Ctrl+C stops.", "dim"), file=sys.stderr)
