"""One package to one folder of notes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cards.anki.importing import layout
from cards.anki.importing.archive import open_archive
from cards.anki.importing.collection import Note, read_notes
from cards.anki.importing.conversion import Converter, ImportedCard
from cards.anki.importing.folder import Folder, MediaCopier, all_or_nothing, safe_stem
from cards.anki.importing.limits import OversizedError
from cards.anki.importing.losses import Loss, Losses, label
from cards.anki.importing.markdown import Link
from cards.errors import CardsError
from cards.model import Progress, Schedule


@dataclass(frozen=True)
class Imported:
    notes: int
    decks: int
    media: int
    changed: bool
    """False if the folder already held all of it."""
    losses: Losses
    progress: Progress
    """Of the cards that are not new, or are suspended."""


def import_package(package: Path, destination: Path) -> Imported:
    if destination.exists() and not destination.is_dir():
        raise CardsError(f"{destination} is a file. Name a folder for the notes.")
    losses = Losses()
    progress: dict[tuple[str, int], Schedule] = {}
    with open_archive(package) as archive, all_or_nothing(destination) as folder:
        media = MediaCopier(archive, folder, losses)
        decks = _convert(read_notes(archive), media.link, losses, progress)
        for deck, cards in sorted(decks.items()):
            _write(folder, deck, cards)
    for name in sorted(media.unused):
        losses.add(Loss.UNUSED_MEDIA, name)
    notes = sum(map(len, decks.values()))
    return Imported(notes, len(decks), len(media.copies), bool(folder.created), losses, progress)


def _convert(
    notes: list[Note], link: Link, losses: Losses, progress: dict[tuple[str, int], Schedule]
) -> dict[str, list[layout.Entry]]:
    decks, converter = defaultdict(list), Converter(link, losses)
    for note in notes:
        try:
            entries = [(card, layout.entry(card, losses)) for card in converter.cards(note)]
        except (OversizedError, RecursionError):
            losses.add(Loss.OVERSIZED, label(note))
            continue
        for card, entry in entries:
            decks[card.deck].append(entry)
            progress.update(_schedules(card))
    return decks


def _schedules(card: ImportedCard) -> Iterator[tuple[tuple[str, int], Schedule]]:
    for at, source in enumerate(card.sources):
        schedule = source.schedule
        if card.origin and schedule and (schedule.state != "new" or schedule.suspended):
            yield (card.origin.guid, source.ordinal if card.kind == "cloze" else at), schedule


def _write(folder: Folder, deck: str, entries: list[layout.Entry]) -> None:
    stem = safe_stem(deck.replace("::", " - "))
    for text in layout.files(deck, entries):
        name = folder.new_name(stem, ".md")
        if not folder.add(name, text.encode()):
            raise CardsError(
                f"{folder.root / name} already exists with other content, so nothing was "
                "imported. Move it away, or choose another folder with -o."
            )
