"""Keeps one vault from overwriting another's cards in Anki.

Two vaults come to hold one guid when a built folder is copied, or when they have the same text.
The guid belongs to the one that was built first on this computer.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from cards.files import replacing
from cards.identity.ledger import Entry, Ledger
from cards.vault.folders import STATE_FOLDER

_MISSING_KEPT = 50


class Owners:
    """The folders that have a ledger, in the order of their first build."""

    def __init__(self, building: Mapping[Ledger, Sequence[Entry]]) -> None:
        self._path = user_data_path("gradeck", False) / "vaults.json"
        self._building = {ledger.folder: ledger for ledger in building}
        self._stored: dict[Path, int] = {}
        """With the checksum of each one's ledger after its last build."""
        with suppress(OSError, ValueError, TypeError):
            self._stored = {Path(name): int(n) for name, n in json.loads(self._path.read_bytes())}
        moves = self._moves()
        known = [moves.get(folder, folder) for folder in self._stored]
        self.is_first_build = self._building.keys().isdisjoint(known)
        # A copy's ledger still names the original's deck, and so the folder that it came from.
        originals = [
            ledger.folder.parent / name
            for ledger, entries in building.items()
            if ledger.folder not in known
            for name in sorted({entry.deck.partition("::")[0] for entry in entries})
            if name and name != ledger.folder.name and os.path.isdir(ledger.folder.parent / name)
        ]
        self.folders = list(dict.fromkeys([*known, *originals, *self._building]))

    def claims(self, guids: Set[str]) -> Iterator[tuple[Path, Entry]]:
        """The cards with these guids in earlier vaults."""
        last = max(map(self.folders.index, self._building), default=0)
        for folder in self.folders[:last]:
            if folder not in self._building:
                for entry in filter(_is_in_notes, Ledger(folder).look_up(guids)):
                    yield folder, entry

    def still_used(self, guids: Set[str], known: Set[str]) -> set[str]:
        """Those of `guids` that another vault has. `known` are all guids of those being built.

        A copy that has no card of its own is a backup, and does not count.
        """
        used: set[str] = set()
        for folder in self.folders if guids and self._building else ():
            if folder not in self._building:
                ledger = Ledger(folder)
                shared = {entry.guid for entry in ledger.look_up(guids) if _is_in_notes(entry)}
                if shared and any(_is_in_notes(e) for e in ledger.look_up() if e.guid not in known):
                    used |= shared
        return used

    def take_over(self) -> None:
        """Makes the vaults being built the owners of every guid that they hold."""
        self.folders.sort(key=lambda folder: folder not in self._building)

    def save(self) -> None:
        """A folder that is missing keeps its place for a while, as it may only have moved."""
        missing = [folder for folder in self.folders if not os.path.isdir(folder)]
        forgotten = missing[:-_MISSING_KEPT]
        now = self._stored | {folder: ledger.checksum for folder, ledger in self._building.items()}
        kept = [(folder, now.get(folder, 0)) for folder in self.folders if folder not in forgotten]
        if self._building and kept != list(self._stored.items()):
            with suppress(OSError), replacing(self._path) as file:
                file.write(json.dumps([(str(folder), last) for folder, last in kept]).encode())

    def _moves(self) -> dict[Path, Path]:
        """A vault that has left its folder is the new one that holds its last ledger."""
        new = {
            ledger.checksum: folder
            for folder, ledger in self._building.items()
            if folder not in self._stored and ledger.checksum
        }
        return {
            folder: new.pop(last)
            for folder, last in self._stored.items()
            if last in new and not os.path.isdir(folder / STATE_FOLDER)
        }


def _is_in_notes(entry: Entry) -> bool:
    return not entry.state and os.path.exists(entry.file)
