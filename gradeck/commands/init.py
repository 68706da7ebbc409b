"""`gradeck init`"""

import argparse
import shlex
from pathlib import Path

from gradeck import terminal
from gradeck.assignments import add_assignment_option, chosen_exercises
from gradeck.courses import add_course_option, builtin_root, find_course
from gradeck.errors import UserError
from gradeck.workspace import add_handout, handed_out, workspace_files, write_new


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to put the exercises")
    add_course_option(parser)
    add_assignment_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.folder.is_file():
        raise UserError(f"{args.folder} is a file. Name a folder.")
    course = find_course(args.course)
    chosen = course.select(chosen_exercises(course, args.assignment, None))
    earlier = handed_out(args.folder, course)
    if course.root == builtin_root():
        kept = write_new(args.folder, workspace_files(course))
    else:
        from gradeck.authors.handout import handout_files

        # With its checks, so that `check` needs no --course there.
        kept = add_handout(args.folder, handout_files(course, chosen))
    exercises = terminal.count(len(chosen), "exercise")
    terminal.say(f"{course.title}: {exercises} in ", (str(args.folder), "cyan"))
    if kept:
        terminal.say(f"Left as they were: {terminal.count(len(kept), 'file')} already there.")
    first = next((name for name in chosen if name not in earlier), chosen[0])
    lesson = f", with the lesson {first}.md" if course.lesson(first).is_file() else ""
    terminal.say(f"Start on {course.starters[first]}{lesson}. To be graded on every save:")
    terminal.say(f"  cd {shlex.quote(str(args.folder))} && gradeck check --watch")
    return 0
