"""A card that is rendered but has no identity yet. Cheap to import, store and load."""

from typing import NamedTuple

from cards.model import Kind, Media
from cards.vault.contents import Lookup


class Gap(NamedTuple):
    number: int
    """The author's, or 0 where the ledger chooses it."""
    text: str
    spot: str
    """The words around it."""


class Draft(NamedTuple):
    kind: Kind
    front: str
    """In a cloze note, each gap has its place in `gaps`, from 1, as its number."""
    back: str
    trail: str
    tags: tuple[str, ...]
    media: tuple[Media, ...]
    gaps: tuple[Gap, ...]
    line: int
    extent: tuple[int, int, int]
    block_id: str
    file: str
    under: str
    question: str
    answer: str
    """With `under` and `question`: the source text, shortened, by which an edit is recognised."""
    wording: str
    """Digests of the whole question and of the whole answer, ten characters each."""
    content: str
    """A digest of all that Anki gets."""


class Drafted(NamedTuple):
    """What one file gave."""

    drafts: list[Draft]
    problems: list[tuple[int, str]]
    deck: str = ""
    asked: tuple[tuple[Lookup, str], ...] = ()
    refused: bool = False
    """The file could not be read, so its cards are not known to be gone."""
