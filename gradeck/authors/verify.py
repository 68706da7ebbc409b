"""Runs every proof of a course's soundness, and says how each exercise stands."""

from collections.abc import Iterator

from gradeck import terminal
from gradeck.authors.lessons import lesson_problems
from grader.course import Course
from grader.engine import Grader
from grader.errors import CourseError
from grader.keys.live import LiveKey
from grader.soundness.cases import case_problems
from grader.soundness.mistakes import mistake_problems, recipe_problems, stray_problems
from grader.soundness.references import gradient_problems, submission_problems
from grader.soundness.starters import starter_problems


def verify(course: Course, exercises: tuple[str, ...], seeds: range) -> bool:
    with Grader(course, "if-available") as grader:
        key = grader.key
        assert isinstance(key, LiveKey)
        sound = [_told(name, _problems(grader, key, name, seeds)) for name in exercises]
        sound.append(_told("lessons", lesson_problems(key, exercises)))
        for starter in sorted(course.settings_file.parent.glob("*.py")):
            if starter.stem not in course.exercises and course.reference(starter.stem).is_file():
                terminal.warn(f"{starter.stem} is not listed in {course.settings_file}.")
        if all(sound):
            tasks = [task for name in exercises for task in key.syllabus.tasks(name)]
            mistakes = {(task.name, m.id) for task in tasks for m, _ in key.mistakes(task)}
            counts = (
                f"{terminal.count(len(tasks), 'function')}, "
                f"{sum(task.points for task in tasks):g} points, "
                f"{terminal.count(sum(bool(task.gradient) for task in tasks), 'gradient')} and "
                f"{terminal.count(len(mistakes), 'known mistake')}"
            )
            terminal.say(f"Sound on {terminal.count(len(seeds), 'seed')}: {counts}.")
    return all(sound)


def _problems(grader: Grader, key: LiveKey, exercise: str, seeds: range) -> Iterator[str]:
    for task in key.syllabus.tasks(exercise):
        yield from case_problems(key, task)
    yield from submission_problems(grader, exercise, seeds)
    yield from stray_problems(key, exercise)
    for task in key.syllabus.tasks(exercise):
        yield from gradient_problems(key, task, seeds)
        yield from starter_problems(key, task)
        yield from mistake_problems(key, task, seeds)
        yield from recipe_problems(key, task)


def _told(title: str, problems: Iterator[str]) -> bool:
    found: list[str] = []
    try:
        found.extend(problems)
    except CourseError as error:
        found.append(str(error))
    terminal.say(("✗", "red") if found else ("✓", "green"), f" {title}")
    for problem in dict.fromkeys(found):
        terminal.say(f"    {problem}")
    return not found
