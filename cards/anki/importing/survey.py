"""What an Anki note and its type hold that #card notes have no place for."""

import re
from functools import lru_cache

from cards.anki.importing.collection import Note, NoteType
from cards.anki.importing.losses import Loss, Losses
from cards.anki.importing.templates import Part, Placeholder, Section, parse
from cards.anki.importing.tidying import plain_text

_STYLED = re.compile(r"font-(?:family|size)\s*:|text-align\s*:|<font (?:face|size)", re.IGNORECASE)
_EMBEDDED = re.compile(r"<(?:iframe|object|embed|canvas|svg|math)\b", re.IGNORECASE)
# Anki's own style sheets have rules for nothing but these two classes.
_OWN_RULE = re.compile(r"(?<!\s)(?<!\.card)(?<!\.cloze)\s*+\{")


def label(note: Note) -> str:
    """Enough of a note to find it in Anki."""
    text = plain_text(note.values[0][:400])
    return text if len(text) <= 40 else f"{text[:39]}…"


def count_losses(note: Note, kind: NoteType, losses: Losses) -> None:
    for card in note.cards:
        if card.reviewed:
            losses.add(Loss.HISTORY, card.deck)
        if card.suspended:
            losses.add(Loss.SUSPENDED, card.deck)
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


def count_type_losses(kind: NoteType, losses: Losses) -> None:
    for loss, name in _losses_of_type(kind):
        losses.add_once(loss, name)


@lru_cache(maxsize=256)
def switches(kind: NoteType) -> frozenset[str]:
    """The fields that only turn a part of a template on or off, like "Add Reverse"."""
    parts = _parts(kind)
    shown = {part.field for part in parts if isinstance(part, Placeholder)}
    return frozenset(part.field for part in parts if isinstance(part, Section)) - shown


@lru_cache(maxsize=256)
def _losses_of_type(kind: NoteType) -> list[tuple[Loss, str]]:
    parts = _parts(kind)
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


def _parts(kind: NoteType) -> list[Part]:
    return [part for t in kind.templates for side in (t.front, t.back) for part in parse(side)]
