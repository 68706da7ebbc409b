"""A mistake as notes: the student's own failing case, and the lesson card that teaches it."""

import re
import string
from collections.abc import Iterable

from cards.model import Note
from gradeck.study.journal import Mistake
from grader.course.folder import Course

# Entities, because a backslash before a bracket would open maths.
_ESCAPES = str.maketrans({mark: f"&#{ord(mark)};" for mark in string.punctuation})
_CODE_SPAN = re.compile(r"((?<!`)`[^`\n]+`(?!`))")


def mistake_notes(
    course: Course, mistakes: Iterable[Mistake], lessons: Iterable[Note]
) -> list[tuple[Note, float]]:
    """Each note once, with the time of its latest mistake, newest first.

    Lesson notes are handed on as they are, so Anki knows those that it already has.
    """
    by_block = {note.block_id: note for note in lessons if note.block_id}
    found: dict[str, tuple[Note, float]] = {}
    for mistake in sorted(mistakes, key=lambda mistake: -mistake.made_at):
        for note in (_own_note(course, mistake), by_block.get(mistake.lesson_card or "")):
            if note:
                found.setdefault(note.guid, (note, mistake.made_at))
    return list(found.values())


def _own_note(course: Course, mistake: Mistake) -> Note:
    from cards.single import make_note  # the parser, which a cached build does without

    question = [
        f"What went wrong here, in your `{mistake.function}`?",
        _shown("Your output", mistake.actual),
        _shown("Expected", mistake.expected),
        _shown("Input", mistake.inputs),
    ]
    answer = [_prose(mistake.message), _prose(mistake.hint)]
    return make_note(
        f"mistake {course.id} {mistake.exercise} {mistake.function} {mistake.name}",
        "\n\n".join(question),
        "\n\n".join(answer),
        deck=f"{course.title}::My mistakes",
        mod=int(mistake.first_made_at),
        tags=("mistake", mistake.exercise),
        trail=("My mistakes", mistake.exercise),
    )


def _prose(text: str) -> str:
    """The grader's words as Markdown. Only their `code` is markup."""
    parts = _CODE_SPAN.split(" ".join(text.split()))
    return "".join(part if at % 2 else part.translate(_ESCAPES) for at, part in enumerate(parts))


def _shown(label: str, text: str) -> str:
    fence = max(re.findall("`+", text), default="") + "```"
    return f"**{label}**\n\n{fence}\n{text}\n{fence}" if text else ""
