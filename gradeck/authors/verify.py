"""Runs every proof of a course's soundness, and says how each exercise stands."""

from collections.abc import Iterator
from functools import partial

from gradeck import terminal
from gradeck.assignments import read_assignments
from gradeck.authors.jobs import Step, for_each
from gradeck.authors.lessons import lesson_problems
from grader.course.folder import Course
from grader.engine import Grader
from grader.errors import CourseError
from grader.marking.key import LiveKey
from grader.verify.leaks import leak_problems
from grader.verify.proofs import (
    case_problems,
    gradient_problems,
    mistake_problems,
    starter_problems,
    stray_problems,
    submission_problems,
)


def verify(course: Course, exercises: tuple[str, ...], seeds: range) -> bool:
    key = LiveKey(course)
    found = for_each(partial(_proofs, seeds), f"verify {seeds}", course, exercises)
    # A leak may be in any file of the checks, so that search is never remembered.
    sound = [
        _told(name, problems or _collected(leak_problems(key, name)))
        for name, (problems, _) in zip(exercises, found, strict=True)
    ]
    sound.append(_told("lessons", _collected(lesson_problems(key, exercises))))
    for starter in sorted(course.settings_file.parent.glob("*.py")):
        if starter.stem not in course.exercises and course.reference(starter.stem).is_file():
            terminal.warn(f"{starter.stem} is not listed in {course.settings_file}.")
    if all(sound):
        key.syllabus.all_tasks()  # raises if two exercises use one name
        terminal.say(f"Sound on {terminal.count(len(seeds), 'seed')}: {_counts(key, exercises)}.")
    return all(sound)


def _proofs(seeds: range, grader: Grader, exercise: str) -> Iterator[Step]:
    key = grader.key
    assert isinstance(key, LiveKey)
    for task in key.syllabus.tasks(exercise):
        yield case_problems(key, task)
    yield submission_problems(grader, exercise, seeds)
    yield starter_problems(grader, exercise)
    yield stray_problems(key, exercise)
    for task in key.syllabus.tasks(exercise):
        yield gradient_problems(key, task, seeds)
        for name in dict.fromkeys(mistake.id for mistake in key.known_mistakes(task)):
            yield mistake_problems(key, task, name, seeds)


def _collected(problems: Iterator[str]) -> list[str]:
    found: list[str] = []
    try:
        found.extend(problems)
    except CourseError as error:
        found.append(str(error))
    return list(dict.fromkeys(found))


def _told(title: str, problems: list[str]) -> bool:
    terminal.say(("✗", "red") if problems else ("✓", "green"), f" {title}")
    for problem in problems:
        terminal.say(f"    {problem}")
    return not problems


def _counts(key: LiveKey, exercises: tuple[str, ...]) -> str:
    tasks = [task for name in exercises for task in key.syllabus.tasks(name)]
    mistakes = {(task.name, m.id) for task in tasks for m, _ in key.mistakes(task)}
    course = key.syllabus.course
    by_hand = {
        question.item: question.points
        for assignment in read_assignments(course)
        if exercises == course.exercises or {*assignment.exercises} & {*exercises}
        for question in assignment.questions
        if question.exercise in exercises or question.exercise not in course.exercises
    }
    questions = f"{terminal.count(len(by_hand), 'written question')}, " * bool(by_hand)
    total = round(sum(task.points for task in tasks) + sum(by_hand.values()), 4)
    return (
        f"{terminal.count(len(tasks), 'task')}, {questions}{terminal.count(total, 'point')}, "
        f"{terminal.count(sum(bool(task.gradient) for task in tasks), 'gradient')} and "
        f"{terminal.count(len(mistakes), 'known mistake')}"
    )
