"""The block id that `import` writes below a card, which names the Anki note that it came from.

    ^anki-1665036497775-0r1-4d7a21     an Anki note's id, its cards, and its guid in hex
    ^gradeck-c5502b110a4ce4d1-c        the id of a card that gradeck built

The cards are a template's number, two of them for a reversed card, or `c` for a cloze.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from cards.files import replacing
from cards.model import Card
from cards.text import digest

OWN_ID = re.compile(r"[0-9a-f]{16}")
GUID_BYTES = 64
_BLOCK_ID = re.compile(
    rf"(?:anki-(\d{{1,18}})|gradeck-({OWN_ID.pattern}))"
    r"-(?:c|(\d{1,5}(?:r\d{1,5})?))"
    rf"(?:-((?:[0-9a-f]{{2}}){{1,{GUID_BYTES}}}))?"
)


class Origin(NamedTuple):
    note: int
    """Anki's id for the note, or 0 for one that gradeck built."""
    own_id: str
    templates: tuple[int, ...]
    """Those of the forward and the reverse card. A cloze has none."""
    anki_guid: str
    """Empty if it is `own_id`, or if another card of the same Anki note has it."""

    @property
    def block_id(self) -> str:
        note = f"gradeck-{self.own_id}" if self.own_id else f"anki-{self.note}"
        cards = "r".join(map(str, self.templates)) or "c"
        return "-".join(filter(None, (note, cards, self.anki_guid.encode().hex())))

    @property
    def guid(self) -> str:
        return self.own_id or digest("imported", self.block_id)


def origin_of(block_id: str, is_cloze: bool) -> Origin | None:
    """None for any other block id, and for a card that has since become a cloze or stopped."""
    found = _BLOCK_ID.fullmatch(block_id)
    if not found or is_cloze == bool(found[3]):
        return None
    templates = tuple(map(int, found[3].split("r"))) if found[3] else ()
    anki_guid = bytes.fromhex(found[4] or "").decode(errors="replace")
    return Origin(int(found[1] or 0), found[2] or "", templates, anki_guid)


def borrowed_guids(cards: Iterable[Card]) -> dict[str, str]:
    """The Anki guid under which a package holds each imported card, by the card's own.

    A collection that has the original then skips the card. Once `sync` has added a card under
    its own guid, packages use that too.
    """
    borrowed = {
        card.guid: origin.anki_guid
        for card in cards
        if card.block_id and (origin := origin_of(card.block_id, card.kind == "cloze"))
        if origin.anki_guid and origin.guid == card.guid
    }
    detached = _detached() if borrowed else ()
    return {guid: theirs for guid, theirs in borrowed.items() if guid not in detached}


def detach(cards: Iterable[Card]) -> None:
    """From now on, these cards borrow no guid."""
    if guids := set(borrowed_guids(cards)):
        with replacing(_detached_path(), durable=True) as file:
            file.write("\n".join(sorted(_detached() | guids)).encode())


def _detached() -> set[str]:
    with suppress(FileNotFoundError):
        return set(_detached_path().read_text("ascii", "replace").split())
    return set()


def _detached_path() -> Path:
    return user_data_path("gradeck", False) / "detached.txt"
