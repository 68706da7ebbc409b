"""The workspace that studying takes place in, with its course and its mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cards.model import Note
from gradeck.courses import find_course
from gradeck.notes import load_notes
from gradeck.study import journal
from gradeck.study.mistake_cards import mistake_notes
from gradeck.workspace import find_workspace
from grader.course.folder import Course


@dataclass(frozen=True)
class Coursework:
    workspace: Path
    course: Course

    def read_journal(self) -> journal.Journal:
        return journal.read(self.workspace, self.course)

    def notes_for(
        self, entries: journal.Journal, loaded: Sequence[Note]
    ) -> list[tuple[Note, float]]:
        """As `mistake_notes`. A lesson card among `loaded` is taken as its reader has edited it."""
        if not any(mistake.lesson_card for mistake in entries.mistakes):
            return mistake_notes(self.course, entries.mistakes, [])
        copies = {note.guid: note for note in loaded if note.block_id}
        lessons = [copies.get(note.guid, note) for note in self._lessons]
        return mistake_notes(self.course, entries.mistakes, lessons)

    @cached_property
    def _lessons(self) -> Sequence[Note]:
        return load_notes(course=self.course.root, may_be_empty=True).notes


def find_coursework(paths: Sequence[Path], course: Path | None) -> Coursework | None:
    """The workspace around the named notes or, with none, around the current folder."""
    workspace = next(filter(None, map(find_workspace, paths or [Path.cwd()])), None)
    return Coursework(workspace, find_course(course, workspace)) if workspace else None
