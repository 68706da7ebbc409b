"""What the parser hands on: cards that are rendered, but have no identity yet."""

from typing import NamedTuple

from cards.model import Kind, Media, WrittenSchedule

Lookup = tuple[str, str, str]
"""What a note file asked its vault for: a kind (media, note or block), the asker and the target."""


class Gap(NamedTuple):
    number: int
    """The author's, or 0 where the ledger chooses it."""
    text: str
    spot: str
    """The words around it."""


class Draft(NamedTuple):
    kind: Kind
    front: str
    """In a cloze, each gap has its place in `gaps`, from 1, as its number."""
    back: str
    trail: str
    tags: tuple[str, ...]
    media: tuple[Media, ...]
    gaps: tuple[Gap, ...]
    line: int
    extent: tuple[int, int, int]
    block_id: str
    file: str
    """Absolute, as `Vault.place` spells it."""
    under: str
    """The headings and list items above the card, joined by ` > `."""
    question: str
    answer: str
    """With `under` and `question`: the source text, shortened, by which an edit is recognised."""
    wording: str
    """Digests of the whole question and of the whole answer, ten characters each."""
    content: str
    """A digest of the card's source, without trail or file. Its `mod` moves when this does."""
    deck: str = ""
    """If the note names one."""
    foreign_id: str = ""
    schedules: tuple[WrittenSchedule, ...] = ()
    """In a cloze, each ordinal is a place in `gaps`."""


class Drafted(NamedTuple):
    """What one file gave."""

    drafts: list[Draft]
    problems: list[tuple[int, str]]
    asked: tuple[tuple[Lookup, str], ...] = ()
    refused: bool = False
    """The file could not be read, so its cards are not known to be gone."""
    likely_syntax: str = ""
    """For a file with no cards."""
