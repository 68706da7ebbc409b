"""Obsidian's Flashcards plugin, beyond its `#card`: untagged `Q :: A` and `{gaps}`, each a line."""

from collections.abc import Iterator

from cards.extract.dialects.note import (
    CURLY_GAP,
    HIGHLIGHTED_GAP,
    Cut,
    Dialect,
    Note,
    Side,
    with_gaps,
    without_markers,
)
from cards.extract.records import ANCHOR, without_records
from cards.vault.settings import FLASHCARDS


def is_marked(note: Note) -> bool:
    return bool(ANCHOR.search(note.text))


def cuts(note: Note, is_asked_for: bool) -> list[Cut]:
    return note.believed(_cuts(note, is_asked_for))


def _cuts(note: Note, is_asked_for: bool) -> Iterator[Cut]:
    settings = note.settings.file(FLASHCARDS)
    forward = settings.get("inlineSeparator", "::")
    both = settings.get("inlineSeparatorReverse", ":::")
    for number, line in note.prose():
        if cut := note.one_line(number, forward, both):
            is_plain = is_asked_for or cut.question.text.endswith((" ", "?"))
            yield cut if is_plain or cut.doubt else cut._replace(doubt="separator")
        elif "{" in line or "==" in line:
            text = without_markers(without_records(line))
            # The plugin asks all gaps that have no number at once.
            gapped = with_gaps(with_gaps(text, CURLY_GAP, 1), HIGHLIGHTED_GAP, 1)
            if gapped != text or "{{c1::" in text:
                last, doubt = note.with_record(number), "" if is_asked_for else "gaps"
                yield Cut(number, last, Side(number, gapped), doubt=doubt, is_inline=True)


DIALECT = Dialect(is_marked, cuts)
