"""Turns the mistakes in a workspace's journal into cards."""

import re
import string
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

from cards.identity.guids import published_guid
from cards.model import Card
from cards.text import deck_name
from gradeck.courses import find_course
from gradeck.notes import load_notes
from gradeck.study import journal
from gradeck.study.journal import PastMistake
from gradeck.study.schedule import is_future
from gradeck.workspace import find_workspace
from grader.course.folder import Course

# Entities, because a backslash before a bracket would open maths.
_ESCAPES = str.maketrans({mark: f"&#{ord(mark)};" for mark in string.punctuation})
_CODE_SPAN = re.compile(r"((?<!`)`[^`\n]+`(?!`))")


@dataclass(frozen=True)
class Coursework:
    """A workspace, and the course that it is for."""

    workspace: Path
    course: Course

    def read_journal(self) -> journal.Journal:
        return journal.read(self.workspace, self.course)

    def cards_for(
        self, entries: journal.Journal, loaded: Sequence[Card]
    ) -> list[tuple[Card, float]]:
        """As `mistake_cards`. A lesson card among `loaded` is taken as its reader has edited it."""
        if not entries.mistakes:
            return []
        copies = {card.guid: card for card in loaded if card.block_id}
        lessons = [copies.get(card.guid, card) for card in self._lessons]
        return mistake_cards(self.course, entries.mistakes, lessons)

    @cached_property
    def _lessons(self) -> Sequence[Card]:
        return load_notes(course=self.course.root, may_be_empty=True).notes


def find_coursework(paths: Sequence[Path], course: Path | None) -> Coursework | None:
    """The workspace around the named notes or, with none, around the current folder."""
    workspace = next(filter(None, map(find_workspace, paths or [Path.cwd()])), None)
    return Coursework(workspace, find_course(course, workspace)) if workspace else None


def mistake_cards(
    course: Course, mistakes: Iterable[PastMistake], lessons: Iterable[Card]
) -> list[tuple[Card, float]]:
    """Each card once, with the time of its latest mistake, newest first.

    Lesson cards are handed on as they are, so Anki knows those that it already has.
    """
    by_block = {card.block_id: card for card in lessons if card.block_id}
    found: dict[str, tuple[Card, float]] = {}
    for mistake in sorted(mistakes, key=lambda mistake: -mistake.made_at):
        for card in (_own_card(course, mistake), by_block.get(mistake.lesson_card or "")):
            if card:
                found.setdefault(card.guid, (card, _believable(mistake.made_at)))
    return list(found.values())


def _believable(moment: float) -> float:
    """A time from a fast clock counts as long ago, so that answers and edits come after it."""
    return 1 if is_future(moment, time.time()) else moment


def _own_card(course: Course, mistake: PastMistake) -> Card:
    # These load the parser, which a start with cached notes does without.
    from cards.extract.tags import anki_tag
    from cards.render.note_file import render_markdown

    question = [
        f"What went wrong here, in your `{mistake.function}`?",
        _code_block("Your code", mistake.code),
        _code_block("Your output", mistake.actual),
        _code_block("Expected", mistake.expected),
        _code_block("Input", mistake.inputs),
    ]
    answer = [
        _code_block("The slip", mistake.marked_code),
        *map(_prose, (mistake.sentences, mistake.message, mistake.hint)),
        _code_block("Put right", mistake.edit),
    ]
    key = f"mistake {course.id} {mistake.exercise} {mistake.function} {mistake.name}"
    return Card(
        guid=published_guid("", key),
        kind="basic",
        front=render_markdown("\n\n".join(question)),
        back=render_markdown("\n\n".join(answer)),
        trail=escape(f"My mistakes › {mistake.exercise}", quote=False),
        deck=deck_name(f"{course.title}::My mistakes"),
        tags=("mistake", anki_tag(mistake.exercise)),
        mod=int(_believable(mistake.first_made_at)),
    )


def _prose(text: str) -> str:
    """The grader's words as Markdown. Only their `code` is markup."""
    parts = _CODE_SPAN.split(" ".join(text.split()))
    return "".join(part if at % 2 else part.translate(_ESCAPES) for at, part in enumerate(parts))


def _code_block(label: str, text: str) -> str:
    fence = max(re.findall("`+", text), default="") + "```"
    return f"**{label}**\n\n{fence}\n{text}\n{fence}" if text else ""
