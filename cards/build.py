"""The whole pipeline: read the note files, draft their cards, and recognise each card."""

import gc
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cards.anki.notetypes import GAP_OPENER
from cards.draft import Draft, Drafted
from cards.identity.guids import published_guid
from cards.identity.history import Changes, History
from cards.identity.ledger import Entry, Ledger
from cards.model import Card, Report
from cards.reading import draft_notes
from cards.text import deck_name
from cards.vault.sources import Source


class Edition(NamedTuple):
    """Lessons that are handed out. A card's guid follows from this id and the card's block id."""

    id: str
    decks: Mapping[Path, str]
    """The note files, each with its deck."""


class Options(NamedTuple):
    tag: str | None = None
    deck: str | None = None
    refresh: bool = False
    check_maths: bool = False
    edition: Edition | None = None
    dismiss: bool = False


@dataclass(frozen=True)
class Build:
    notes: Sequence[Card]
    """The cards. The name is public."""
    reports: Sequence[Report]
    changes: Changes
    """Since the last package."""
    history: History = field(repr=False)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """A build makes many objects and no cycles, and looking for cycles slows it by a third."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_no_garbage_collection()
def build(sources: Sequence[Source], options: Options, ledger: Ledger | None = None) -> Build:
    """Writes nothing but the cache. `ledger` stands in for those of the vaults."""
    others = [source.other_notes(sources) for source in sources]
    history = History(sources, ledger)
    reports: list[Report] = []
    placed: list[tuple[Draft, Path, str]] = []
    for source in sources:
        drafted = draft_notes(source.vault, source.notes, options.tag, options.check_maths)
        reports += _reports(source, drafted)
        for name, file in drafted.items():
            path = source.vault.root / name
            deck = _deck(source.vault.root, name, file, options)
            placed += [(draft, path, deck) for draft in file.drafts]
        history.notice(source, drafted, built=True)
    for source, names in zip(sources, others, strict=True):
        # A card may have come from, or gone to, a file that is not being built.
        if names := source.namesakes(names) if history.is_empty else names:
            drafted = draft_notes(source.vault, names, options.tag, options.check_maths)
            history.notice(source, drafted, built=False)
    fixed = _published_guids(placed, options.edition, reports) if options.edition else {}
    decks = [deck for _, _, deck in placed]
    entries, changes = history.identify(
        decks, fixed, refresh=options.refresh, dismiss=options.dismiss
    )
    cards = [_card(d, path, entry) for (d, path, _), entry in zip(placed, entries, strict=True)]
    return Build(cards, reports, changes, history)


def _deck(root: Path, name: str, file: Drafted, options: Options) -> str:
    chosen = options.deck or (options.edition and options.edition.decks.get(root / name))
    folders = posixpath.dirname(name).replace("/", "::")
    return deck_name(chosen or file.deck) or deck_name(f"{root.name}::{folders}") or "Notes"


def _reports(source: Source, drafted: Mapping[str, Drafted]) -> Iterator[Report]:
    root = source.vault.root
    for name, reason in source.vault.unreadable.items():
        if source.coverage()(source.vault.place(f"{name}/")):
            yield Report(root / name, 1, f"the folder cannot be read: {reason}")
    for name, file in drafted.items():
        yield from (Report(root / name, line, message) for line, message in file.problems)


def _published_guids(
    placed: Sequence[tuple[Draft, Path, str]], edition: Edition, reports: list[Report]
) -> dict[int, str]:
    first: dict[str, int] = {}
    for at, (draft, path, _) in enumerate(placed):
        if draft.block_id and path in edition.decks:
            guid = published_guid(edition.id, draft.block_id, bool(draft.gaps))
            if first.setdefault(guid, at) != at:
                reports.append(Report(path, draft.line, f"^{draft.block_id} is used twice"))
    return {at: guid for guid, at in first.items()}


def _card(draft: Draft, path: Path, entry: Entry) -> Card:
    front = draft.front
    if draft.gaps:
        numbers = [gap.number for gap in entry.all_gaps()]
        front = GAP_OPENER.sub(lambda gap: f"{{{{c{numbers[int(gap[1]) - 1]}::", front)
    return Card(
        entry.guid,
        draft.kind,
        front,
        draft.back,
        draft.trail,
        entry.deck,
        draft.tags,
        entry.mod,
        path,
        draft.line,
        draft.block_id,
        draft.media,
        draft.extent,
    )
