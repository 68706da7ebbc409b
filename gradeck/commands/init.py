"""`gradeck init`"""

import argparse
import shlex
from pathlib import Path

from gradeck import terminal
from gradeck.courses import add_course_option, builtin_root, find_course
from gradeck.errors import UserError
from gradeck.workspace import workspace_files, write_new


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to put the exercises")
    add_course_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.folder.is_file():
        raise UserError(f"{args.folder} is a file. Name a folder.")
    course = find_course(args.course)
    if course.root == builtin_root():
        files = workspace_files(course)
    else:
        from gradeck.authors.handout import handout_files

        files = handout_files(course)  # so that `check` needs no --course there
    kept = write_new(args.folder, files)
    exercises = terminal.count(len(course.exercises), "exercise")
    terminal.say(f"{course.title}: {exercises} in ", (str(args.folder), "cyan"))
    if kept:
        terminal.say(f"Left as they were: {terminal.count(len(kept), 'file')} already there.")
    first = course.exercises[0]
    lesson = f", with the lesson {first}.md" if course.lesson(first).is_file() else ""
    terminal.say(f"Start on {first}.py{lesson}. To be graded on every save:")
    terminal.say(f"  cd {shlex.quote(str(args.folder))} && gradeck check --watch")
    return 0
