"""What a build hands on: drafts, finished cards, reports, and the progress of their study."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal["basic", "reversed", "cloze"]
State = Literal["new", "learning", "review", "relearning"]


class Media(NamedTuple):
    name: str
    """What the fields call the file: safe in a URL, and unique to the file's content."""
    path: Path


class WrittenSchedule(NamedTuple):
    """What another tool wrote in a note file about one direction or gap. New ones have none."""

    ordinal: int
    due: datetime
    """Without a time zone if the tool wrote only a day, which is then a local one."""
    interval: float
    """In days."""
    ease: float | None = None
    """SM-2's factor, such as 2.5."""
    stability: float | None = None
    difficulty: float | None = None
    state: State = "review"
    repetitions: int = 0
    lapses: int = 0
    last_review: datetime | None = None


Lookup = tuple[str, str, str]
"""What a note file asked its vault for: a kind (media, note or block), the asker and the target."""


class Gap(NamedTuple):
    number: int
    """The author's, or 0 where the ledger chooses it."""
    text: str
    spot: str
    """The words around it."""


@dataclass(slots=True)  # quicker to read than a named tuple
class Draft:
    """A card that is rendered, but has no guid yet."""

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
    trail_text: str
    """The Markdown of the headings and list items above the card, joined by ` > `."""
    question: str
    answer: str
    """With the two above: the source text, shortened, by which an edit is recognised."""
    wording: str
    """Digests of the whole question and of the whole answer, ten characters each."""
    content: str
    """Digests of the card's source and of the tags that it inherits. `mod` moves when they do."""
    checksum: str
    """Of the sides, for the Source field. A cloze has none, as its gaps get their numbers later."""
    deck: str = ""
    """If the note names one."""
    foreign_id: str = ""
    schedules: tuple[WrittenSchedule, ...] = ()
    """In a cloze, each ordinal is a place in `gaps`."""
    was_one_way: bool = False
    """It is reversed by a form that the gradeck of ledger format 1 did not know."""


class Drafted(NamedTuple):
    """What one file gave."""

    drafts: list[Draft]
    reports: list[tuple[int, str]]
    asked: tuple[tuple[Lookup, str], ...] = ()
    refused: bool = False
    """The file could not be read, so its cards are not known to be gone."""
    likely_syntax: str = ""
    """For a file with no cards."""


@dataclass(slots=True, unsafe_hash=True)  # frozen, it would take four times as long to make
class Card:
    """A `Draft` with its guid. Anki calls it a note, and shows it once for each direction or gap.

    `front`, `back` and `trail` are safe HTML with TeX maths.
    """

    guid: str
    kind: Kind
    front: str
    back: str
    trail: str
    deck: str
    tags: tuple[str, ...]
    mod: int
    """When the content last changed, in seconds since 1970."""
    path: Path | None = None
    line: int = 0
    block_id: str = ""
    media: tuple[Media, ...] = ()
    extent: tuple[int, int, int] = (0, 0, 0)
    """The lines on which the question starts, the answer starts and the card ends."""
    foreign_id: str = ""
    """What another tool calls this card: Anki's note id in digits, or a Logseq block's UUID."""
    schedules: tuple[WrittenSchedule, ...] = ()
    """Neither these nor `foreign_id` are content, so they never move `mod`."""
    link: str = ""
    """The address at which Obsidian or Logseq opens its note file."""
    checksum: str = field(default="", init=False, compare=False)
    """The draft's, which spares a rebuild the hashing. A changed copy of the card has none."""


class Faces(NamedTuple):
    """One direction or gap of a card. Both sides are whole HTML fragments that need no network."""

    guid: str
    ordinal: int
    front: str
    back: str


class Report(NamedTuple):
    """Something in a note file that its author should look at."""

    path: Path
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"

    @property
    def place(self) -> str:
        here = Path.cwd()
        path = self.path.relative_to(here) if self.path.is_relative_to(here) else self.path
        return f"{path}:{self.line}"

    @property
    def kind(self) -> str:
        """The message without what is particular to this place."""
        if " is not shown: " in self.message:
            return "a picture or an embed is not shown"
        is_general = self.message.startswith(("no card", "the answer"))
        return self.message if is_general else self.message.partition(": ")[0]


class Review(NamedTuple):
    at: datetime
    rating: int
    """1 (again) to 4 (easy)."""
    state: State
    """The card's state before this answer."""
    next_due: datetime
    milliseconds: int = 0


class Schedule(NamedTuple):
    """Where one card stands. Its interval, repetitions and lapses follow from `reviews`."""

    state: State
    due: datetime
    reviews: tuple[Review, ...] = ()
    stability: float | None = None
    difficulty: float | None = None
    suspended: bool = False
    steps_left: int = 0
    """The learning steps that are still to pass."""
    decay: float | None = None
    """Of the FSRS forgetting curve."""
    interval: int | None = None
    """In days, if another program set it."""
    ease: float | None = None
    """SM-2's factor, such as 2.5."""


Progress = Mapping[tuple[str, int], Schedule]
"""Schedules by guid and ordinal."""
