"""`gradeck course new`, `verify`, `handout` and `gradescope`"""

import argparse
import secrets
import shlex
from pathlib import Path

from gradeck import terminal
from gradeck.assignments import (
    add_assignment_option,
    chosen_exercises,
    read_assignments,
)
from gradeck.courses import HANDOUT_COURSE, add_course_option, add_exercise_option, authored_course
from gradeck.errors import UserError
from gradeck.workspace import handed_out, write_new
from grader.course.folder import is_course, load_course


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    new = actions.add_parser("new", help="make a working course with one example exercise")
    new.add_argument("folder", type=Path, metavar="DIR")
    source = new.add_mutually_exclusive_group()
    source.add_argument("--from-builtin", action="store_true", help="copy the built-in course")
    source.add_argument(
        "--from",
        dest="masters",
        action="extend",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="convert a master notebook or script, as the course's next assignment",
    )
    new.set_defaults(action=_new)

    verify = actions.add_parser("verify", help="prove a course sound")
    verify.add_argument("--seeds", type=int, default=20, metavar="N", help="how many (default: 20)")
    add_exercise_option(verify)
    verify.set_defaults(action=_verify)

    handout = actions.add_parser("handout", help="write the students' workspace")
    handout.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    add_assignment_option(handout)
    handout.set_defaults(action=_handout)

    gradescope = actions.add_parser("gradescope", help="write an autograder zip for Gradescope")
    gradescope.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    gradescope.add_argument("--seed", type=int, help="the secret seed (default: a new one)")
    add_assignment_option(gradescope)
    add_exercise_option(gradescope)
    gradescope.set_defaults(action=_gradescope)

    for action in (verify, handout, gradescope):
        action.add_argument(
            "folder",
            nargs="?",
            type=Path,
            metavar="DIR",
            help="the course (default: the one around this folder, else the built-in one)",
        )
        add_course_option(action)


def run(args: argparse.Namespace) -> int:
    status: int = args.action(args)
    return status


def _new(args: argparse.Namespace) -> int:
    from gradeck.authors.new import course_files

    is_added = args.masters and is_course(args.folder)
    if not is_added and any((args.folder / name).exists() for name in ("exercises", "solutions")):
        raise UserError(f"{args.folder} already has exercises/ or solutions/. Name another folder.")
    for master in args.masters or ():
        _convert(master, args.folder)
    if not args.masters:
        write_new(args.folder, course_files(args.folder.resolve().name, args.from_builtin))
    terminal.say(
        f"{'The' if is_added else 'A new'} course is in ",
        (str(args.folder), "cyan"),
        ". Keep solutions/ private.",
    )
    terminal.say(f"  cd {shlex.quote(str(args.folder))} && gradeck course verify")
    return 0


def _convert(master: Path, folder: Path) -> None:
    from gradeck.authors.convert.course import convert

    terminal.say("Running ", (str(master), "cyan"))
    converted = convert(master, folder)
    converted.write(folder)
    terminal.say(("✓", "green"), f" {converted.exercise}: {converted.summary}.")
    for addition in converted.additions:
        terminal.say(f"    Added {addition}.")
    for warning in converted.warnings:
        terminal.warn(warning)


def _verify(args: argparse.Namespace) -> int:
    from gradeck.authors.verify import verify

    if args.seeds < 1:
        raise UserError("--seeds must be 1 or more.")
    course = authored_course(args.folder or args.course)
    terminal.say((course.title, "bold"), (f"  {course.root}", "dim"))
    read_assignments(course)  # raises if course.toml has a mistake there
    return 0 if verify(course, course.select(args.exercises), range(args.seeds)) else 1


def _handout(args: argparse.Namespace) -> int:
    from gradeck.authors.handout import handout_files, write_handout
    from gradeck.authors.lessons import has_cards
    from gradeck.notes import load_notes, write_deck

    course, output = authored_course(args.folder or args.course), args.output.resolve()
    inside = any(output.is_relative_to(course.root / name) for name in ("exercises", "solutions"))
    if inside or course.root.is_relative_to(output):
        raise UserError(f"{args.output} overlaps the course's own files. Name another folder.")
    chosen = course.select(chosen_exercises(course, args.assignment, None))
    # An assignment is added to those that the folder holds.
    wanted = {*chosen, *(handed_out(output, course) if args.assignment else ())}
    files = handout_files(course, [name for name in course.exercises if name in wanted])
    edited = write_handout(output, files)
    lessons = load_course(output / HANDOUT_COURSE) if args.assignment else course
    if has_cards(lessons):
        deck = output / f"{args.assignment or 'course'}.apkg"
        write_deck(load_notes(course=lessons.root, remember=False), deck)
    terminal.say(f"The handout of {course.title} is in ", (str(args.output), "cyan"))
    terminal.say("Give students the whole folder, with its hidden .gradeck folder.")
    if args.assignment:
        terminal.say("They add it to their work with `gradeck init WORKSPACE --course HANDOUT`.")
    for path in edited:
        terminal.warn(f"{args.output / path} differs from the course's, and was left as it is.")
    return 0


def _gradescope(args: argparse.Namespace) -> int:
    from gradeck.authors.gradescope import write_autograder
    from grader.marking.key import LiveKey

    course = authored_course(args.folder or args.course)
    exercises = course.select(chosen_exercises(course, args.assignment, args.exercises))
    key = LiveKey(course)
    seed = secrets.randbits(128) if args.seed is None else args.seed
    tasks = [task for name in exercises for task in key.syllabus.tasks(name)]
    for task in tasks:  # an author's error should show here, not at a student's first upload
        for trial in key.trials(task, seed):
            key.confirm(task, trial)
        key.known_mistakes(task)
    write_autograder(course, exercises, seed, args.output)
    points = sum(task.points for task in tasks)
    terminal.say("Upload ", (str(args.output), "cyan"), f" as an autograder of {points:g} points.")
    terminal.say("It holds the solutions and the grading seed, so keep it from students.")
    return 0
