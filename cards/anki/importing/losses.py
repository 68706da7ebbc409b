"""What an import could not carry, counted by kind."""

import re
from collections import Counter
from enum import Enum
from functools import lru_cache

from cards.anki.importing.collection import Note, NoteType
from cards.anki.importing.templates import Placeholder, all_parts, parse
from cards.anki.importing.tidying import plain_text

_STYLED = re.compile(r"font-(?:family|size)\s*:|text-align\s*:|<font (?:face|size)", re.IGNORECASE)
_EMBEDDED = re.compile(r"<(?:iframe|object|embed|canvas|svg|math)\b", re.IGNORECASE)
# Anki's own style sheets have rules for nothing but these two classes.
_OWN_RULE = re.compile(r"(?<!\s)(?<!\.card)(?<!\.cloze)\s*+\{")


class Loss(Enum):
    """Each value is the noun that is counted, and what to say of those."""

    OCCLUSION = "note", "left out, as image occlusion has no #card form"
    OVERSIZED = "note", "left out, as too large or too deeply nested"
    BROKEN = "note", "left out, as the note type or its cards are missing from the package"
    EMPTY = "card", "left out, with nothing to show on the front"
    EMBEDDED = "note", "lost MathML, or an embedded object or canvas"
    MISSING_MEDIA = "media file", "named in a note, but not in the package"
    FOREIGN_MEDIA = "file", "left out, as not an image, sound or video"
    LARGE_MEDIA = "media file", "left out, as too large"
    UNUSED_MEDIA = "media file", "left out, as shown on no imported card"
    HISTORY = "card", "had a damaged schedule or review log, and will start as new"
    FLAG = "card", "had a flag"
    MOVED = "cloze card", "moved to the deck of the note's first card"
    HIDDEN_FIELD = "field", "shown on no card, and kept in comments"
    HINT = "hint field", "moved from the question to the answer"
    TAG = "tag", "renamed to fit the #tag form"
    TYPING = "note type", "asked for a typed answer, which is now only shown"
    SPEECH = "note type", "used text-to-speech, which was left out"
    SCRIPT = "note type", "used scripts, which were left out"
    STYLE_SHEET = "note type", "had a style sheet, which was left out"
    LATEX = "note", "used [latex], now maths that may need correcting"
    STYLE = "note", "lost fonts, sizes or alignment"


class Losses:
    def __init__(self) -> None:
        self._counts: Counter[Loss] = Counter()
        self._names: dict[Loss, dict[str, None]] = {}

    def add(self, loss: Loss, name: str) -> None:
        """Count one more, even if another had this name."""
        self._counts[loss] += 1
        self._names.setdefault(loss, {})[name] = None

    def add_once(self, loss: Loss, name: str) -> None:
        if name not in self._names.get(loss, ()):
            self.add(loss, name)

    def summary(self) -> list[tuple[Loss, int, list[str]]]:
        """Each kind that occurred, the gravest first, with its count and names."""
        return [
            (loss, self._counts[loss], list(self._names[loss]))
            for loss in Loss
            if loss in self._names
        ]


def label(note: Note) -> str:
    """Enough of a note to find it in Anki."""
    text = plain_text(note.values[0][:400])
    return text if len(text) <= 40 else f"{text[:39]}…"


def count_losses(note: Note, kind: NoteType, losses: Losses) -> None:
    """Counts what the Anki note holds that note files have no place for."""
    for card in note.cards:
        if card.schedule is None:
            losses.add(Loss.HISTORY, card.deck)
        if card.flagged:
            losses.add(Loss.FLAG, card.deck)
        if kind.is_cloze and card.deck != note.cards[0].deck:
            losses.add(Loss.MOVED, label(note))
    content = "".join(note.values)
    if _EMBEDDED.search(content):
        losses.add(Loss.EMBEDDED, label(note))
    if "[latex]" in content:
        losses.add(Loss.LATEX, label(note))
    if ("font" in content or "align" in content) and _STYLED.search(content):
        losses.add(Loss.STYLE, label(note))


@lru_cache(maxsize=256)
def losses_of_type(kind: NoteType) -> list[tuple[Loss, str]]:
    parts = all_parts(kind)
    filters = {name for part in parts if isinstance(part, Placeholder) for name in part.filters}
    features = {
        Loss.TYPING: "type" in filters,
        Loss.SPEECH: "tts" in filters,
        Loss.SCRIPT: any("<script" in (t.front + t.back).lower() for t in kind.templates),
        Loss.STYLE_SHEET: _OWN_RULE.search(kind.css),
    }
    losses = [(loss, kind.name) for loss, present in features.items() if present]
    for part in (part for template in kind.templates for part in parse(template.front)):
        if isinstance(part, Placeholder) and "hint" in part.filters:
            losses.append((Loss.HINT, part.field))
    return losses
