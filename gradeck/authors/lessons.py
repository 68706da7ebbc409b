"""Proves that a course's lessons build, and hold the cards that its mistakes link to."""

from collections.abc import Iterator
from pathlib import Path

from gradeck.notes import lesson_cards, load_notes
from grader.course.folder import Course
from grader.marking.key import LiveKey


def lesson_problems(key: LiveKey, exercises: tuple[str, ...]) -> Iterator[str]:
    course = key.syllabus.course
    cards = lesson_cards(course)
    for exercise in exercises:
        linked = {m.card: m.id for m in key.declared_mistakes(exercise) if m.card}
        for card in sorted(linked.keys() - cards.keys()):
            yield (
                f"{key.mistakes_file(exercise)}: {linked[card]} links to the card {card!r}, but no "
                f"lesson has one. End a question in {course.lesson(exercise)} with `#card ^{card}`."
            )
    if has_cards(course):
        yield from map(str, load_notes(course=course.root, remember=False).reports)


def has_cards(course: Course) -> bool:
    lessons = filter(Path.is_file, map(course.lesson, course.exercises))
    return any(b"#card" in lesson.read_bytes() for lesson in lessons)
