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


class Owners:
    """The folders that have a ledger, in the order of their first build."""

    def __init__(self, building: Mapping[Path, Sequence[Entry]]) -> None:
        self._path = user_data_path("gradeck", False) / "vaults.json"
        self._building = set(building)
        self._stored: list[Path] = []
        with suppress(OSError, ValueError, TypeError):
            self._stored = [Path(name) for name in json.loads(self._path.read_bytes())]
        # A copy's ledger still names the original's deck, and so the folder that it came from.
        originals = [
            folder.parent / name
            for folder, entries in building.items()
            if folder not in self._stored
            for name in sorted({entry.deck.partition("::")[0] for entry in entries})
            if name and name != folder.name and os.path.isdir(folder.parent / name)
        ]
        self.folders = list(dict.fromkeys([*self._stored, *originals, *building]))

    def claims(self, guids: Set[str]) -> Iterator[tuple[Path, Entry]]:
        """The cards with these guids in earlier vaults."""
        last = max(map(self.folders.index, self._building), default=0)
        for folder in self.folders[:last]:
            if folder not in self._building:
                for entry in Ledger(folder).look_up(guids):
                    if not entry.state and os.path.exists(entry.file):
                        yield folder, entry

    @property
    def is_first_build(self) -> bool:
        return self._building.isdisjoint(self._stored)

    def take_over(self) -> None:
        """Makes the vaults being built the owners of every guid that they hold."""
        self.folders.sort(key=lambda folder: folder not in self._building)

    def save(self) -> None:
        if self.folders != self._stored:
            names = [str(folder) for folder in self.folders if os.path.isdir(folder)]
            with suppress(OSError), replacing(self._path) as file:
                file.write(json.dumps(names).encode())
