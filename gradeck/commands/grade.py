"""`gradeck grade`: a class, from a platform's download to its gradebook."""

import argparse
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean, median

from gradeck.classroom.batch import Assignment, GradedClass, grade_class
from gradeck.classroom.judges import Setup
from gradeck.classroom.model import points
from gradeck.classroom.platforms.gradebook import Filled, Gradebook
from gradeck.classroom.platforms.recognise import read_gradebook
from gradeck.classroom.reports import folder as reports
from gradeck.courses import add_course_option, add_exercise_option, find_course
from gradeck.errors import UserError
from gradeck.terminal import count, say, warn

MAX_LISTED = 20


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("submissions", type=Path, metavar="SUBMISSIONS", help="one entry per student")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="where the reports go")
    add_exercise_option(parser)
    add_course_option(parser)
    add("--gradebook", type=Path, metavar="FILE", help="a Canvas or Moodle sheet to fill in")
    add("--column", metavar="TITLE", help="the sheet's column to fill in, if it has several")
    add(
        "--deadline",
        type=_deadline,
        metavar="TIME",
        help='mark later Blackboard and Brightspace attempts as late, as in "2026-01-31 23:59"',
    )
    add("--seed", type=_whole, metavar="N", help="default: the last run's, or a new secret one")
    add("-j", "--jobs", type=_whole, metavar="N", help="how many at once (default: one per core)")
    add("--cluster", metavar="ADDRESS", help="grade on your own Dask cluster")
    add("--no-sandbox", action="store_true", help="run students' code with all of your rights")


def run(args: argparse.Namespace) -> int:
    course = find_course(args.course)
    exercises = course.select(args.exercises)
    gradebook = _gradebook(args)
    if args.no_sandbox:
        warn("students' code runs without isolation: it can read the solutions and your files.")
    hidden = (args.submissions.resolve(), args.output.resolve())
    setup = Setup(course, "none" if args.no_sandbox else "required", hidden)
    try:
        graded = grade_class(
            args.submissions,
            args.output,
            Assignment(setup, exercises, args.deadline, not (args.course or args.exercises)),
            seed=args.seed,
            jobs=args.jobs,
            cluster=args.cluster,
            gradebook=gradebook,
        )
    except KeyboardInterrupt:
        warn("stopped. Run the same command to go on from here.")
        raise
    _summarise(graded)
    say()
    say("Class page  ", (str(args.output / reports.CLASS_PAGE), "cyan"))
    say("Grades      ", (str(args.output / reports.GRADES), "cyan"))
    say("Feedback    ", (str(args.output / reports.FEEDBACK), "cyan"))
    filled = args.output / reports.GRADEBOOK
    if gradebook and graded.gradebook:
        _describe(gradebook, graded.gradebook, filled)
    elif filled.exists():
        warn(f"{filled} is from an earlier run. Give --gradebook to bring it up to date.")
    _list("Kept, as they may hold your edits", graded.set_aside)
    return 0


def _gradebook(args: argparse.Namespace) -> Gradebook | None:
    """Read before grading, so that a wrong file costs no wait."""
    if args.column and not args.gradebook:
        raise UserError("--column names a column of the sheet that --gradebook gives.")
    if args.gradebook and args.gradebook.resolve() == (args.output / reports.GRADEBOOK).resolve():
        raise UserError(
            f"The filled-in copy goes to {args.gradebook}. Give your sheet another name."
        )
    return read_gradebook(args.gradebook, args.column) if args.gradebook else None


def _summarise(graded: GradedClass) -> None:
    students = graded.students
    scores = [student.score for student in students if student.result]
    reused = f" ({graded.reused:,} unchanged since the last run)" if graded.reused else ""
    say((f"Graded {len(scores):,} of {count(len(students), 'student')}", "bold"), reused, ".")
    if result := next((student.result for student in students if student.result), None):
        late = sum(student.late for student in students)
        say(
            f"Mean {points(fmean(scores))} and median {points(median(scores))}, ",
            f"out of {points(result.max_score)}.",
            f" {late:,} late." if late else "",
        )
    problems = [f"{one.label}: {one.problem}" for one in students if not one.result]
    _list("Not graded", [*problems, *graded.strays], MAX_LISTED)
    remarks = [f"{one.label}: {remark}" for one in students for remark in one.remarks]
    _list("Files left out", remarks, MAX_LISTED)


def _describe(gradebook: Gradebook, filled: Filled, path: Path) -> None:
    maximum = gradebook.maximum
    scale = f"out of {points(maximum)}" if maximum else "as points: the sheet has no maximum"
    summary = f"  {count(filled.grades, 'grade')} in {gradebook.title!r}, {scale}"
    say("Gradebook   ", (str(path), "cyan"), summary)
    if gradebook.advice:
        say(gradebook.advice)
    _list("Earlier grades that this replaces", filled.replaced)
    _list("Left as the sheet has them", filled.kept)
    _list("Not matched to a row of the sheet", filled.unmatched)
    _list("In the sheet, but given no grade", filled.untouched)


def _list(title: str, lines: Sequence[str], most: int | None = None) -> None:
    if not lines:
        return
    say()
    say((f"{title}:", "yellow"))
    shown = lines[:most]
    for line in shown:
        say(f"  {line}")
    if len(lines) > len(shown):
        say((f"  and {len(lines) - len(shown):,} more, on the class page", "dim"))


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _deadline(text: str) -> datetime:
    """The last moment of the minute, since work that is stamped 23:59:30 was in by 23:59."""
    try:
        return datetime.strptime(text.replace("T", " "), "%Y-%m-%d %H:%M").replace(second=59)
    except ValueError:
        raise argparse.ArgumentTypeError('write it as in "2026-01-31 23:59"') from None
