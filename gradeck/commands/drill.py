"""`gradeck drill`: run it once to get a blank starter, and again to be graded."""

import argparse
import os
import time
from pathlib import Path

from fsrs import Rating

from gradeck import terminal
from gradeck.courses import add_course_option, find_course
from gradeck.errors import UserError
from gradeck.student.report import details, first_to_fix
from gradeck.study import journal
from gradeck.study.database import Database, Review, open_database
from gradeck.study.drills import Drill, open_drills, read_with_workspace, start_drill
from gradeck.study.exercises import exercise_reviews, is_unfinished, rate_exercise, rating_of
from gradeck.study.schedule import day_start, describe_due
from gradeck.workspace import find_workspace
from grader.course.folder import Course
from grader.results import Result


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "exercise", nargs="?", metavar="EXERCISE", help="a solved one (default: the longest due)"
    )
    parser.add_argument("--give-up", action="store_true", help="count the open drill as missed")
    add_course_option(parser)


def run(args: argparse.Namespace) -> int:
    workspace = find_workspace(Path.cwd())
    if workspace is None:
        raise UserError("Run this in your workspace: the folder that `gradeck init` made.")
    course = find_course(args.course, workspace)
    wanted = course.select([args.exercise] if args.exercise else None)
    with open_database() as database:
        reviews = exercise_reviews(database, course, journal.read(workspace, course), time.time())
        solved = sorted(filter(reviews.get, wanted), key=lambda name: reviews[name].schedule.due)
        started = open_drills(workspace, course)
        if drills := [started[name] for name in solved if name in started]:
            drill = max(drills, key=lambda drill: drill.file.stat().st_mtime)
            if rating := Rating.Again if args.give_up else _grade(workspace, course, drill):
                _rate(database, drill, reviews[drill.exercise], rating)
        elif args.give_up:
            raise UserError("There is no open drill to give up.")
        elif not solved:
            _say_none_solved(args.exercise)
        elif args.exercise or reviews[solved[0]].schedule.due < day_start(time.time(), 1):
            _say_started(start_drill(workspace, course, solved[0]))
        else:
            _say_schedule({name: reviews[name] for name in solved})
    return 0


def _grade(workspace: Path, course: Course, drill: Drill) -> Rating | None:
    """There is no feedback on the student's code before it is rated."""
    from gradeck.student.judges import open_judge

    with open_judge(course) as judge:
        result = judge.check(read_with_workspace(drill.file), [drill.exercise])
    rating = rating_of(result)
    if rating is None:
        _say_still_open(drill, result)
    else:
        journal.record(workspace, course, result)
        _say_first_failure(result, course)
    return rating


def _rate(database: Database, drill: Drill, last: Review, rating: Rating) -> None:
    now = time.time()
    due = describe_due(rate_exercise(database, last, rating, now).schedule.due, now)
    drill.close()
    passed = rating == Rating.Good
    verdict: terminal.Span = ("Remembered.", "green") if passed else ("Missed.", "red")
    terminal.say(verdict, f" {drill.exercise} comes back {due}.")
    if not passed:
        terminal.say(f"To keep working on this try: gradeck check {os.path.relpath(drill.file)}")


def _say_first_failure(result: Result, course: Course) -> None:
    if task := first_to_fix(result):
        terminal.say(("✗ ", "red"), (task.name, "bold"))
        for line in details(task, course, width=78):
            terminal.say("  ", *line)
        terminal.say()


def _say_still_open(drill: Drill, result: Result) -> None:
    terminal.say("Not rated yet: ", (os.path.relpath(drill.file), "cyan"))
    unfinished = list(filter(is_unfinished, result.tasks))
    blocked = [task for task in result.tasks if task.helper and task.status != "passed"]
    for reason in result.skipped:
        terminal.say(f"  {reason}")
    for task in unfinished or blocked:
        terminal.say(f"  {task.name}: {task.message}", f" ({task.location})" * bool(task.location))
    terminal.say("Run `gradeck drill` when you are done, or `gradeck drill --give-up`.")


def _say_started(drill: Drill) -> None:
    terminal.say(f"Write {drill.exercise} from memory in ", (os.path.relpath(drill.file), "cyan"))
    terminal.say("Then run `gradeck drill` again. The grader's first verdict is the rating.")


def _say_none_solved(exercise: str | None) -> None:
    if exercise:
        raise UserError(f"{exercise} is not solved yet. It is once `gradeck check` passes it.")
    terminal.say("Nothing to drill yet. An exercise is scheduled once `gradeck check` passes it.")


def _say_schedule(reviews: dict[str, Review]) -> None:
    terminal.say("No exercise is due today.")
    width = max(map(len, reviews))
    for name, review in reviews.items():
        terminal.say(f"  {name:{width}}  {describe_due(review.schedule.due, time.time())}")
    terminal.say(("To drill one early: gradeck drill EXERCISE", "dim"))
