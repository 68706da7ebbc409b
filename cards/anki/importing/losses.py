"""What an import could not carry, counted by kind."""

from collections import Counter
from enum import Enum


class Loss(Enum):
    """Each value is the noun that is counted, and what to say of those."""

    OCCLUSION = "note", "left out, as image occlusion has no #card form"
    OVERSIZED = "note", "left out, as too large or too deeply nested"
    BROKEN = "note", "left out, as the note type or its cards are missing from the package"
    EMPTY = "card", "left out, with nothing to show on the front"
    EMBEDDED = "note", "lost an embedded page, an inline drawing or MathML"
    MISSING_MEDIA = "media file", "named in a note, but not in the package"
    FOREIGN_MEDIA = "file", "left out, as not an image, sound or video"
    LARGE_MEDIA = "media file", "left out, as too large"
    UNUSED_MEDIA = "media file", "left out, as shown on no imported card"
    HISTORY = "card", "had review history, and will start as new"
    SUSPENDED = "card", "had been suspended, and will be asked again"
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
