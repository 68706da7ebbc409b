"""`gradeck grade`: a class, from a platform's download to its gradebook."""

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean, median

from gradeck.assignments import Assignment, add_assignment_option, find_assignment, read_assignments
from gradeck.classroom.batch import GradedClass, Run, grade_class
from gradeck.classroom.judges import Setup
from gradeck.classroom.model import points
from gradeck.classroom.platforms.gradebook import Filled, Gradebook
from gradeck.classroom.platforms.recognise import read_gradebook
from gradeck.classroom.platforms.roster import read_roster
from gradeck.classroom.reports import folder as reports
from gradeck.classroom.reports import overview
from gradeck.courses import add_course_option, add_exercise_option, find_course
from gradeck.errors import UserError
from gradeck.terminal import count, say, warn
from grader.course.folder import Course

MAX_LISTED = 20


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("submissions", type=Path, metavar="SUBMISSIONS", help="one entry per student")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="where the reports go")
    add_assignment_option(parser)
    add_exercise_option(parser)
    add_course_option(parser)
    add("--roster", type=Path, metavar="FILE", help="the students, as CSV; it is remembered")
    add("--gradebook", type=Path, metavar="FILE", help="a Canvas or Moodle sheet to fill in")
    add("--column", metavar="TITLE", help="the sheet's column to fill in, if it has several")
    add(
        "--deadline",
        type=_deadline,
        metavar="TIME",
        help='mark later Blackboard and Brightspace attempts as late, as in "2026-01-31 23:59"',
    )
    add("--seed", type=_whole, metavar="N", help="default: the last run's, or a new secret one")
    add(
        "-j",
        "--jobs",
        type=_whole,
        metavar="N",
        help="how many to grade at once (default: one per core)",
    )
    add("--cluster", metavar="ADDRESS", help="grade on your own Dask cluster")
    add("--no-sandbox", action="store_true", help="run students' code with all of your rights")


def run(args: argparse.Namespace) -> int:
    course = find_course(args.course)
    assignment, gradebook = _assignment(course, args), _gradebook(args)
    if args.no_sandbox:
        warn("students' code runs without isolation: it can read the solutions and your files.")
    hidden = (args.submissions.resolve(), args.output.resolve())
    asked = Run(
        Setup(course, "none" if args.no_sandbox else "required", hidden),
        assignment,
        is_default=not (args.course or args.exercises),
        seed=args.seed,
        jobs=args.jobs,
        cluster=args.cluster,
        gradebook=gradebook,
        roster=read_roster(args.roster) if args.roster else (),
    )
    try:
        graded = grade_class(args.submissions, args.output, asked)
    except KeyboardInterrupt:
        warn("stopped. Run the same command to go on from here.")
        raise
    _summarise(graded, args.output)
    folder = args.output / assignment.name
    say()
    say("Class page  ", (str(folder / reports.CLASS_PAGE), "cyan"))
    say("Grades      ", (str(folder / reports.GRADES), "cyan"))
    if assignment.name:
        say("Term        ", (str(args.output / reports.TERM), "cyan"))
    say("Feedback    ", (str(folder / reports.FEEDBACK), "cyan"))
    say("To upload   ", (str(folder / reports.FEEDBACK_ZIP), "cyan"))
    for line in reports.upload_advice(graded.students, graded.gradebook):
        say(line)
    filled = folder / reports.GRADEBOOK
    if gradebook and graded.gradebook:
        _describe(gradebook, graded.gradebook, filled)
    elif filled.exists():
        warn(f"{filled} is from an earlier run. Give --gradebook to bring it up to date.")
    _list("Kept, as they may hold your edits", graded.set_aside)
    return 0


def _assignment(course: Course, args: argparse.Namespace) -> Assignment:
    """Without -a, the rules are the platform's business, and lateness costs nothing here."""
    names = [one.name for one in read_assignments(course)]
    if len(names) > 1 and args.assignment is None and not args.exercises:
        raise UserError(f"Say with -a which assignment this is: {', '.join(names)}.")
    assignment = find_assignment(course, args.assignment, args.exercises)
    if not assignment.name:
        assignment = replace(assignment, rules={})
    if not args.deadline:
        return assignment
    deadline = args.deadline.replace(tzinfo=assignment.policy.timezone or UTC).isoformat()
    free = {} if assignment.policy.deadline else {"late_penalty": "0%"}
    return replace(assignment, rules={**free, **assignment.rules, "deadline": deadline})


def _gradebook(args: argparse.Namespace) -> Gradebook | None:
    """Read before grading, so that a wrong file costs no wait."""
    if args.column and not args.gradebook:
        raise UserError("--column names a column of the sheet that --gradebook gives.")
    filled = args.output / (args.assignment or "") / reports.GRADEBOOK
    if args.gradebook and args.gradebook.resolve() == filled.resolve():
        raise UserError(
            f"The filled-in copy goes to {args.gradebook}. Give your sheet another name."
        )
    return read_gradebook(args.gradebook, args.column) if args.gradebook else None


def _summarise(graded: GradedClass, output: Path) -> None:
    students = [student for student in graded.students if not student.missing]
    scores = [student.score for student in students if student.has_score]
    if graded.published:
        say(("The marks are published, so nothing was graded.", "bold"), " The reports are new.")
    else:
        reused = f" ({graded.reused:,} unchanged since the last run)" if graded.reused else ""
        done = sum(student.has_score or bool(student.result) for student in students)
        say((f"Graded {done:,} of {count(len(students), 'student')}", "bold"), reused, ".")
    if scores:
        late = sum(student.late for student in students)
        say(
            f"Mean {points(fmean(scores))} and median {points(median(scores))}, ",
            f"out of {points(students[0].max_score)}.",
            f" {late:,} late." if late else "",
        )
    ungraded = [one for one in students if not (one.has_score or one.excused)]
    problems = [f"{one.label}: {one.problem}" for one in ungraded]
    _list("Not graded", [*problems, *graded.strays], MAX_LISTED)
    absent = [one.label for one in graded.students if one.missing and not one.excused]
    _list("Handed in nothing", absent, MAX_LISTED)
    _list("Not matched to the roster", graded.unknown)
    costs = [f"{one.label}: {points(100 * one.penalty)}%" for one in students if one.penalty]
    _list("Late penalties", costs, MAX_LISTED)
    remarks = [f"{one.label}: {remark}" for one in students for remark in one.remarks]
    _list("Notes on submissions", remarks, MAX_LISTED)
    _list("Check the reference solution", list(overview.doubts(students)))
    _list("Changed since the last run", graded.changes)
    stale = [
        f"{one.label}: {name}"
        for one in graded.students
        for (_, name), mark in one.by_hand.items()
        if mark.stale
    ]
    _list("Marked by hand, and the work has changed since", stale)
    unmarked = sum(len(student.unmarked) for student in students)
    if unmarked or ungraded or stale:
        say()
        left = f"{count(unmarked, 'written answer')} to mark. " if unmarked else ""
        command = f"gradeck serve --data {shlex.quote(str(output))}"
        say(f"{left}To mark by hand: ", (command, "cyan"), ", and then run this again.")


def _describe(gradebook: Gradebook, filled: Filled, path: Path) -> None:
    maximum = gradebook.maximum
    scale = f"out of {points(maximum)}" if maximum else "as points: the sheet has no maximum"
    summary = f"  {count(filled.grades, 'grade')} in {gradebook.title!r}, {scale}"
    say("Gradebook   ", (str(path), "cyan"), summary)
    if gradebook.advice:
        say(gradebook.advice)
    _list("Earlier grades that this replaces", filled.replaced)
    _list("Left as the sheet has them", filled.kept)
    _list("Not written to the sheet", filled.held)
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
