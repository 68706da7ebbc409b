"""Solved exercises are scheduled like cards, and the grader rates them."""

from fsrs import Rating

from gradeck.study.database import Database, Review
from gradeck.study.journal import Journal
from gradeck.study.schedule import EXERCISES
from grader.course.folder import Course
from grader.results import Result, Verdict


def exercise_reviews(
    database: Database, course: Course, journal: Journal, now: float
) -> dict[str, Review]:
    """Each solved exercise's latest review. Solving it counts as the first."""
    found = {}
    for exercise in course.exercises:
        key = f"exercise {course.id} {exercise}"
        if exercise in journal.solved and not database.latest(key, now):
            database.answer(EXERCISES, key, 0, Rating.Good, min(journal.solved[exercise], now))
        if review := database.latest(key, now):
            found[exercise] = review
    return found


def rate_exercise(database: Database, last: Review, rating: Rating, now: float) -> Review:
    """Returns the latest review, which is another `drill`'s if that was quicker."""
    database.answer(EXERCISES, last.card, last.id, rating, now)
    return database.latest(last.card, now) or last


def rating_of(result: Result) -> Rating | None:
    """None while the verdict says nothing about the student's memory."""
    failing = [task for task in result.tasks if task.status != "passed"]
    if not failing:
        return Rating.Good
    if any(map(is_unfinished, failing)) or all(task.helper for task in failing):
        return None
    return Rating.Again


def is_unfinished(task: Verdict) -> bool:
    return task.status == "todo" or task.mistake == "syntax-error"
