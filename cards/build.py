"""The whole pipeline: read the note files, draft their cards, and recognise each card."""

import gc
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cards.anki.notetypes import GAP_OPENER
from cards.errors import CardsError
from cards.extract.dialects import SYNTAXES
from cards.extract.tags import HASHTAG
from cards.identity.guids import published_guid
from cards.identity.history import Changes, History
from cards.identity.ledger import Entry, Ledger
from cards.model import Card, Draft, Drafted, Report
from cards.render.drafts import draft_notes
from cards.text import deck_name
from cards.vault.settings import FLASHCARDS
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
    syntax: str | None = None
    forget: bool = False
    """Whether to drop the options that the vault remembers."""
    meanwhile: Callable[[], object] = lambda: None
    """The caller's own work, to do once while other cores draft."""


@dataclass(frozen=True)
class Build:
    cards: Sequence[Card]
    reports: Sequence[Report]
    changes: Changes
    """Since the last package."""
    history: History = field(repr=False)
    duplicates: Sequence[Report] = ()
    """The cards that repeat an earlier one."""
    remembered: Sequence[str] = ()
    """The options that the vaults supplied, as they are typed."""
    likely_syntaxes: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    """The files that gave no cards, by the syntax that they seem to be in."""

    @property
    def notes(self) -> Sequence[Card]:
        """The cards, by the name that `gradeck.build_deck` documents."""
        return self.cards


_Placed = tuple[Draft, Path, str, str]
"""A draft with its file, its deck and its link."""


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """A build makes many objects and no cycles, and looking for cycles slows it by a third."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@no_garbage_collection()
def build(sources: Sequence[Source], options: Options, ledger: Ledger | None = None) -> Build:
    """Writes nothing but the cache. `ledger` stands in for those of the vaults."""
    others = [source.other_notes(sources) for source in sources]

    @cache
    def read_history() -> History:  # while other cores draft
        options.meanwhile()
        return History(sources, ledger)

    reports: list[Report] = []
    placed: list[_Placed] = []
    likely = defaultdict(list)
    for source in sources:
        source.remembered.choose([""], {"tag": options.tag}, options.forget)
        given = {"syntax": options.syntax, "deck": options.deck}
        source.remembered.choose(source.named or source.folders, given, options.forget)
        drafted = _drafted(source, source.notes, options, read_history)
        reports += _reports(source, drafted)
        for name, file in drafted.items():
            path = source.vault.root / name
            if file.drafts:
                chosen, usual = _decks(source, name, options.edition)
                link = source.vault.link(name)
                placed += [(d, path, chosen or d.deck or usual, link) for d in file.drafts]
            elif file.likely_syntax:
                likely[file.likely_syntax].append(path)
        read_history().notice(source, drafted, built=True)
    history = read_history()
    remembered = [option for source in sources for option in source.remembered.used]
    for source, names in zip(sources, others, strict=True):
        # A card may have come from, or gone to, a file that is not being built.
        if names := source.namesakes(names) if history.is_empty else names:
            history.notice(source, _drafted(source, names, options, read_history), built=False)
    fixed = _published_guids(placed, options.edition, reports) if options.edition else {}
    decks = [deck for _, _, deck, _ in placed]
    entries, changes = history.identify(
        decks, fixed, refresh=options.refresh, dismiss=options.dismiss
    )
    cards = list(map(_card, placed, entries))
    return Build(cards, reports, changes, history, list(_duplicates(placed)), remembered, likely)


def _drafted(
    source: Source, names: Iterable[str], options: Options, meanwhile: Callable[[], object]
) -> dict[str, Drafted]:
    syntaxes = {name: source.remembered.get("syntax", name) for name in names}
    if unknown := set(syntaxes.values()) - {None, *SYNTAXES}:
        raise CardsError(f"There is no syntax {unknown.pop()!r}. Use one of {', '.join(SYNTAXES)}.")
    plugins_tag = source.vault.settings.file(FLASHCARDS).get("flashcardsTag", "")
    tag = options.tag if options.tag is not None else source.remembered.get("tag")
    if tag is None and plugins_tag != "card" and re.fullmatch(HASHTAG, f"#{plugins_tag}"):
        tag = plugins_tag
    return draft_notes(source.vault, syntaxes, tag, options.check_maths, meanwhile)


def _decks(source: Source, name: str, edition: Edition | None) -> tuple[str, str]:
    """The deck that overrules what a note file names, and the one for cards where it names none."""
    root = source.vault.root
    chosen = source.remembered.get("deck", name) or (edition and edition.decks.get(root / name))
    folders = posixpath.dirname(name).replace("/", "::")
    return deck_name(chosen or ""), deck_name(f"{root.name}::{folders}") or "Notes"


def _duplicates(placed: Sequence[_Placed]) -> Iterator[Report]:
    first: dict[tuple[str, str], _Placed] = {}
    for card in placed:
        draft, path, _, _ = card
        original = first.setdefault((draft.front, draft.back), card)
        if original is not card:
            its_draft, its_path, _, _ = original
            yield Report(path, draft.line, f"repeats {Report(its_path, its_draft.line, '').place}")


def _reports(source: Source, drafted: Mapping[str, Drafted]) -> Iterator[Report]:
    root = source.vault.root
    for name, reason in source.vault.unreadable.items():
        if source.coverage()(source.vault.place(f"{name}/")):
            yield Report(root / name, 1, f"the folder cannot be read: {reason}")
    for name, file in drafted.items():
        yield from (Report(root / name, line, message) for line, message in file.reports)


def _published_guids(
    placed: Sequence[_Placed], edition: Edition, reports: list[Report]
) -> dict[int, str]:
    first: dict[str, int] = {}
    for at, (draft, path, _, _) in enumerate(placed):
        if draft.block_id and path in edition.decks:
            guid = published_guid(edition.id, draft.block_id, bool(draft.gaps))
            if first.setdefault(guid, at) != at:
                reports.append(Report(path, draft.line, f"^{draft.block_id} is used twice"))
    return {at: guid for guid, at in first.items()}


def _card(placed: _Placed, entry: Entry) -> Card:
    draft, path, _, link = placed
    front, schedules = draft.front, draft.schedules
    if draft.gaps:
        numbers = [gap.number for gap in entry.all_gaps()]
        front = GAP_OPENER.sub(lambda gap: f"{{{{c{numbers[int(gap[1]) - 1]}::", front)
        by_ordinal = {numbers[schedule.ordinal] - 1: schedule for schedule in schedules}
        schedules = tuple(s._replace(ordinal=ordinal) for ordinal, s in by_ordinal.items())
    if link.startswith("logseq:") and "-" in draft.foreign_id:
        link = f"{link.partition('?')[0]}?block-id={draft.foreign_id}"
    card = Card(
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
        draft.foreign_id,
        schedules,
        link,
    )
    card.checksum = draft.checksum
    return card
