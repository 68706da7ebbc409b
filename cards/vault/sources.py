"""From the files and folders that a user names to the notes of each vault."""

import os
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from cards.errors import CardsError
from cards.vault.contents import Vault
from cards.vault.folders import LEDGER, STATE_FOLDER, find_root, is_app_vault, is_note, is_shared
from cards.vault.remembered import Remembered


@dataclass
class Source:
    """The part of one vault that is being built."""

    vault: Vault
    folders: list[str] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    named: list[str] = field(default_factory=list)
    """The files and folders that the user named."""

    @cached_property
    def remembered(self) -> Remembered:
        return Remembered(self.vault.root)

    def coverage(self) -> Callable[[str], bool]:
        """Whether a place, even that of a file which is gone, is in this part."""
        folders = tuple(self.vault.place(f"{folder}/".lstrip("/")) for folder in self.folders)
        notes = set(map(self.vault.place, self.notes))
        return lambda place: place in notes or place.startswith(folders)

    def other_notes(self, sources: Sequence["Source"]) -> list[str]:
        """The note files that are not being built, nor belong to one of `sources` further in."""
        roots = [s.vault.root for s in sources if self.vault.root in s.vault.root.parents]
        inner = tuple(f"{self.vault.name_of(root)}/" for root in roots)
        files = [] if "" in self.folders else self.vault.files
        return [n for n in files if is_note(n) and n not in self.notes and not n.startswith(inner)]

    def namesakes(self, names: Sequence[str]) -> list[str]:
        """Those files whose cards could get the same first guids as the cards being built."""
        own = set(map(posixpath.basename, self.notes))
        return [name for name in names if posixpath.basename(name) in own]


def find_sources(paths: Sequence[Path]) -> list[Source]:
    pending = [_located(path) for path in paths]
    roots = {find_root(path) for path in pending}
    sources: dict[Path, Source] = {}
    for path in pending:
        root = _outermost(find_root(path), roots)
        source = sources.setdefault(root, Source(Vault(root)))
        name = source.vault.name_of(path)
        source.named.append(name)
        if path.is_dir():
            source.folders.append(name)
            notes = filter(is_note, source.vault.walk(name))
            is_excluded = source.vault.settings.exclusion()
            is_asked_for = name and is_excluded(f"{name}/")
            source.notes |= dict.fromkeys(
                notes if is_asked_for else filterfalse(is_excluded, notes)
            )
            pending += sorted(source.vault.inner_vaults - set(pending))
        else:
            source.notes[name] = None
    # A folder that was first built by itself trades cards with the vault around it.
    for root in list(sources):
        outer = find_root(root.parent)
        if (
            not is_app_vault(root)
            and not is_shared(outer)
            and (outer / STATE_FOLDER / LEDGER).exists()
        ):
            sources.setdefault(outer, Source(Vault(outer)))
    return list(sources.values())


def _located(path: Path) -> Path:
    """Absolute. A linked note stays in the folder where the user put the link."""
    if not os.path.exists(path):
        raise CardsError(f"{path} does not exist.")
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _outermost(root: Path, roots: set[Path]) -> Path:
    """Naming `notes/a.md` and `notes/week/b.md` makes one vault, as naming `notes` does."""
    for folder in (root, *root.parents):
        if is_shared(folder):
            break
        if folder in roots:
            root = folder
        if is_app_vault(folder):
            break
    return root
