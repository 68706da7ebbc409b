"""`gradeck drill`: run it once to get a blank starter, and again to be graded."""

import argparse
import os
import time
from pathlib import Path

from fsrs import Rating

from gradeck import terminal
from gradeck.courses import add_course_option, find_course
from gradeck.errors import UserError
from gradeck.study import journal
from gradeck.study.database import Database, Review, open_database
from gradeck.study.days import day_start, describe_due
from gradeck.study.drills import Drill, exercise_reviews, open_drills, start_drill
from gradeck.workspace import find_workspace
from grader.course import Course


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
        reviews = exercise_reviews(database, course, journal.read(workspace, course))
        solved = sorted(filter(reviews.get, wanted), key=lambda name: reviews[name].schedule.due)
        started = open_drills(workspace, course)
        if drills := [started[name] for name in solved if name in started]:
            drill = max(drills, key=lambda drill: drill.file.stat().st_mtime)
            _finish(database, course, drill, reviews[drill.exercise], args.give_up)
        elif args.give_up:
            raise UserError("There is no open drill to give up.")
        elif not solved:
            _say_none_solved(args.exercise)
        elif args.exercise or reviews[solved[0]].schedule.due < day_start(time.time(), 1):
            _say_started(start_drill(workspace, course, solved[0]))
        else:
            _say_schedule({name: reviews[name] for name in solved})
    return 0


def _finish(database: Database, course: Course, drill: Drill, last: Review, give_up: bool) -> None:
    rating = Rating.Again if give_up else _verdict(course, drill)
    if rating is None:
        return
    now = time.time()
    due = describe_due(drill.rate(database, last, rating, now).schedule.due, now)
    passed = rating == Rating.Good
    verdict: terminal.Span = ("Remembered.", "green") if passed else ("Missed.", "red")
    terminal.say(verdict, f" {drill.exercise} comes back {due}.")
    if not passed:
        terminal.say(f"To keep working on this try: gradeck check {os.path.relpath(drill.file)}")


def _verdict(course: Course, drill: Drill) -> Rating | None:
    """None while the drill is unfinished. There is no feedback before the rating."""
    from grader.engine import Grader

    with Grader(course, "if-available") as grader:
        result = grader.check(drill.submission(), [drill.exercise])
    if missing := [task.name for task in result.tasks if task.status == "todo"]:
        terminal.say(f"Still to write in {os.path.relpath(drill.file)}: {', '.join(missing)}.")
        terminal.say("Run `gradeck drill` when you are done, or `gradeck drill --give-up`.")
        return None
    journal.record(drill.workspace, course, result)
    return Rating.Good if journal.solves(result, course, drill.exercise) else Rating.Again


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
