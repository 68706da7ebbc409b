"""One package to one folder of notes."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from cards.errors import CardsError
from cards.importing import layout, limits
from cards.importing.archive import open_archive
from cards.importing.collection import Note, read_notes
from cards.importing.drafts import drafts
from cards.importing.folder import Folder, all_or_nothing, safe_stem
from cards.importing.losses import Loss, Losses
from cards.importing.markdown import Link
from cards.importing.media import MediaCopier
from cards.importing.survey import label
from cards.importing.templates import OversizedError

CARDS_PER_FILE = 1000
CHARACTERS_PER_FILE = 1_000_000


@dataclass(frozen=True)
class Imported:
    notes: int
    decks: int
    media: int
    changed: bool
    """False if the folder already held all of it."""
    losses: Losses


def import_package(package: Path, destination: Path) -> Imported:
    if destination.exists() and not destination.is_dir():
        raise CardsError(f"{destination} is a file. Name a folder for the notes.")
    losses = Losses()
    with open_archive(package) as archive, all_or_nothing(destination) as folder:
        media = MediaCopier(archive, folder, losses)
        decks = _convert(read_notes(archive), media.link, losses)
        for deck, cards in sorted(decks.items()):
            _write(folder, deck, cards)
    for name in sorted(media.unused):
        losses.add(Loss.UNUSED_MEDIA, name)
    notes = sum(map(len, decks.values()))
    return Imported(notes, len(decks), len(media.copies), bool(folder.created), losses)


def _convert(notes: list[Note], link: Link, losses: Losses) -> dict[str, list[str]]:
    decks = defaultdict(list)
    room = limits.TEXT_CHARACTERS
    for note in notes:
        try:
            for draft in drafts(note, losses):
                room -= len(draft.sides.question) + len(draft.sides.answer)
                if room < 0:
                    raise CardsError(
                        f"The cards come to more than {limits.TEXT_CHARACTERS:,} characters. "
                        "Export the decks one by one."
                    )
                if text := layout.card_text(draft, link, losses):
                    decks[draft.deck].append(text)
                else:
                    losses.add(Loss.EMPTY, label(note))
        except (OversizedError, RecursionError):
            losses.add(Loss.OVERSIZED, label(note))
    return decks


def _parts(cards: list[str]) -> list[list[str]]:
    """Files small enough for an editor."""
    parts: list[list[str]] = [[]]
    size = 0
    for card in cards:
        if len(parts[-1]) == CARDS_PER_FILE or size > CHARACTERS_PER_FILE:
            parts, size = [*parts, []], 0
        parts[-1].append(card)
        size += len(card)
    return parts


def _write(folder: Folder, deck: str, cards: list[str]) -> None:
    stem = safe_stem(deck.replace("::", " - "))
    for part in _parts(cards):
        name = folder.new_name(stem, ".md")
        text = layout.file_text(deck, part)
        if not folder.add(name, text.encode()):
            raise CardsError(
                f"{folder.root / name} already exists with other content, so nothing was "
                "imported. Move it away, or choose another folder with -o."
            )
