"""A folder of notes: what is in it, and what a link in it points to."""

import os
import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from cards import limits
from cards.model import Lookup
from cards.text import digest, nfc, plain
from cards.vault import suffixes
from cards.vault.folders import STATE_FOLDER, is_app_vault, is_shared, read_note
from cards.vault.settings import FILES as SETTINGS_FILES
from cards.vault.settings import Settings

_SKIPPED = ("/logseq/bak", "/logseq/version-files", "/node_modules", "/__MACOSX")
_LOGSEQ_ID = re.compile(r"\bid:: ([0-9a-f-]{36})")


class Vault:
    """Files are named by their POSIX path below `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._inner_ledgers: set[Path] = set()
        self.inner_vaults: set[Path] = set()
        self.unreadable: dict[str, str] = {}
        self._found: dict[Lookup, str | None] = {}
        self._states: dict[tuple[str, bool], str] = {}
        self._shallowest_files: dict[tuple[str, str], str | None] = {}

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.root)

    def name_of(self, path: Path) -> str:
        return "" if path == self.root else path.relative_to(self.root).as_posix()

    def place(self, name: str) -> str:
        """What the history calls a file: the same whichever folder is being built."""
        return plain(f"{self.root.as_posix().rstrip('/')}/{name}")

    def ledger_folders(self) -> set[Path]:
        """The root, and the folders seen below it that were once built by themselves."""
        return {self.root, *self._inner_ledgers}

    def uses(self, path: Path) -> bool:
        """Whether a change to this file or folder can change a card."""
        if any(path == self.root / name for name in SETTINGS_FILES):
            return True
        if not path.is_relative_to(self.root) or "/." in f"/{self.name_of(path)}":
            return False
        return path.is_dir() or path.suffix.lower() in ("", *suffixes.NOTES, *suffixes.MEDIA)

    def walk(self, folder: str = "") -> Iterator[str]:
        def unreadable(error: OSError) -> None:
            self.unreadable[self.name_of(Path(error.filename))] = error.strerror or ""

        for place, folders, files in os.walk(self.root / folder, onerror=unreadable):
            name = self.name_of(Path(place))
            if (
                name
                and (".obsidian" in folders or "logseq" in folders)
                and is_app_vault(Path(place))
            ):
                self.inner_vaults.add(Path(place))
                folders.clear()
                continue
            if "pyvenv.cfg" in files:
                folders.clear()
                continue
            if name and STATE_FOLDER in folders:
                self._inner_ledgers.add(Path(place))
            prefix = f"{name}/" if name else ""
            folders[:] = sorted(
                f for f in folders if f[0] != "." and not f"/{prefix}{f}".endswith(_SKIPPED)
            )
            yield from (prefix + file for file in sorted(files) if file[0] != ".")

    def find(self, lookup: Lookup) -> str | None:
        """The file that a link means, if it is inside the vault."""
        if lookup not in self._found:
            self._found[lookup] = self._find(*lookup)
        return self._found[lookup]

    def _find(self, kind: str, asker: str, target: str) -> str | None:
        if kind == "block":
            return self._files_by_block.get(target)
        if kind == "media":
            return self._find_file(asker, target)
        names = [f"{target}.md", f"{target}.markdown", f"{target.replace('/', '___')}.md"]
        if target.lower().endswith((".md", ".markdown")):
            names.insert(0, target)
        return next(filter(None, (self._find_file(asker, name) for name in names)), None)

    def state(self, lookup: Lookup) -> str:
        """Changes whenever the answer to a lookup, or that file's content, may have."""
        name = self.find(lookup)
        return self._file_state(name, lookup[0] == "media") if name else ""

    def _file_state(self, name: str, is_media: bool) -> str:
        """Kept, as thousands of links may lead to one large file."""
        if (name, is_media) not in self._states:
            try:
                if is_media:
                    stat = (self.root / name).stat()
                    state = f"{name} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
                else:
                    state = name + digest(read_note(self.root / name))
            except (OSError, limits.Refused):
                state = ""
            self._states[name, is_media] = state
        return self._states[name, is_media]

    def link(self, name: str) -> str:
        """The address at which the vault's app opens a note file. A plain folder has none."""
        vault, path = quote(nfc(self.root.name), safe=""), PurePosixPath(nfc(name))
        if self._app == "logseq":
            page = quote(unquote(path.stem).replace("___", "/"), safe="")
            # A journal's title depends on a date format, so its link opens only the graph.
            return f"logseq://graph/{vault}" + (
                "" if path.parts[0] == "journals" else f"?page={page}"
            )
        if self._app == "obsidian":
            # A name without its folder still opens the note after a move.
            is_unique = len(self._files_by_ending.get(path.name.casefold(), ())) < 2
            file = (path.name if is_unique else str(path)).removesuffix(".md")
            return f"obsidian://open?vault={vault}&file={quote(file, safe='')}"
        return ""

    @cached_property
    def _app(self) -> str:
        if not is_app_vault(self.root):
            return ""
        return "obsidian" if (self.root / ".obsidian").is_dir() else "logseq"

    def _find_file(self, asker: str, target: str) -> str | None:
        """As Obsidian does: beside the asker, from the root, then the nearest of that name."""
        target = target.replace("\\", "/")
        folder = posixpath.dirname(asker)
        for base in (folder, ""):
            name = posixpath.normpath(posixpath.join(base, target)).lstrip("/")
            if self._is_inside(name):
                return name
        wanted = re.sub(r"^(\.{0,2}/)+", "", nfc(target).casefold())
        for around in (folder, *map(str, PurePosixPath(folder).parents)):
            if nearest := self._shallowest("" if around in ("", ".") else f"{around}/", wanted):
                return nearest
        named = self._files_by_ending.get(posixpath.basename(wanted), [])
        is_only_one = len(named) == 1 and not target.startswith(("/", ".."))
        return named[0] if is_only_one and self._is_inside(named[0]) else None

    def _shallowest(self, prefix: str, ending: str) -> str | None:
        if (prefix, ending) not in self._shallowest_files:
            named = self._files_by_ending.get(ending, [])
            # The names are sorted, so those below one folder are next to each other.
            start, end = bisect_left(named, prefix), bisect_left(named, prefix + "\U0010ffff")
            by_depth = sorted(named[start:end], key=lambda name: name.count("/"))
            self._shallowest_files[prefix, ending] = next(filter(self._is_inside, by_depth), None)
        return self._shallowest_files[prefix, ending]

    def _is_inside(self, name: str) -> bool:
        path = os.path.join(self.root, name)
        return os.path.isfile(path) and Path(os.path.realpath(path)).is_relative_to(self.root)

    @cached_property
    def files(self) -> list[str]:
        return sorted(os.listdir(self.root)) if is_shared(self.root) else list(self.walk())

    @cached_property
    def _files_by_ending(self) -> dict[str, list[str]]:
        """`a/b.png` is under `b.png` and `a/b.png`."""
        files = defaultdict(list)
        for name in sorted(self.files):
            parts = nfc(name).casefold().split("/")
            for start in range(len(parts)):
                files["/".join(parts[start:])].append(name)
        return files

    @cached_property
    def _files_by_block(self) -> dict[str, str]:
        files: dict[str, str] = {}
        for name in self.files:
            if name.lower().endswith((".md", ".markdown")) and self._is_inside(name):
                try:
                    for block_id in _LOGSEQ_ID.findall(read_note(self.root / name)):
                        files.setdefault(block_id, name)
                except limits.Refused:
                    continue
        return files
