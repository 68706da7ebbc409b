"""The file that remembers each card: one line of tab-separated text per card."""

import errno
import json
import os
import re
import zlib
from collections.abc import Iterable, Set
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_data_path

from cards.errors import CardsError
from cards.files import replacing
from cards.model import Draft, Gap
from cards.text import digest, plain
from cards.vault.folders import LEDGER, STATE_FOLDER

FORMAT = 2
_TITLE = f"# gradeck ledger, format {FORMAT}. It ties your cards to their reviews: keep it."
_HEADER = re.compile(r"# gradeck ledger, format (\d{1,9})\b")
_MERGED = "# merged "
_END = "# end"
_NOT_CARDS = ("# gradeck", "# file", _MERGED, _END, "<<<<<<<", "=======", ">>>>>>>", "|||||||")
"""Git's conflict markers are skipped, which keeps the lines of both sides."""
_LAST_COLUMNS = re.compile(
    r"(?:gone)?\t[0-9a-f]{20}\t[0-9a-f]{12}(?:[0-9a-f]{4}|[0-9a-f]{12})?\t\d{1,12}\t[0-9a-f]{16}"
)


class Version(NamedTuple):
    """Enough of an earlier card to show it, and to know it if it comes back."""

    guid: str
    question: str
    answer: str
    wording: str


class Entry(NamedTuple):
    """One line. The fields that a `Draft` has too are explained there."""

    file: str
    """Absolute while in memory."""
    trail_text: str
    question: str
    answer: str
    deck: str
    """Where the last package put the card. Empty if Anki should not have it."""
    block_id: str
    gaps: str
    """JSON: each gap in order, then those that the card once had."""
    close_call: str
    """JSON: the `Version` that this card was, or nearly was, taken for."""
    to_do: str
    """What is left for the user to do in Anki: any of `move`, `delete` and `empty`."""
    ordinals: str
    """The directions or gaps in the last package."""
    original: str
    """The guid of the card that this one is an unedited copy of."""
    state: str
    """`gone` for a card that has left the notes. It may come back."""
    wording: str
    content: str
    """As in the last package, like `mod`."""
    mod: int
    guid: str

    @property
    def was_packaged(self) -> bool:
        return bool(self.deck)

    def earlier(self) -> Version | None:
        return Version(*map(str, json.loads(self.close_call))) if self.close_call else None

    def has_content_of(self, draft: Draft) -> bool:
        if len(self.content) == 12:  # format 1 had a digest of the HTML, which upgrades change
            return self.wording == draft.wording and not draft.was_one_way
        return draft.content.startswith(self.content)  # a short one says nothing of inherited tags

    def all_gaps(self) -> list[Gap]:
        """Those that the card once had have negative numbers."""
        return [
            Gap(int(n), str(text), str(spot)) for n, text, spot in json.loads(self.gaps or "[]")
        ]


class Ledger:
    """Kept in its folder or, if that is read-only or `private` is given, in the data folder."""

    def __init__(self, folder: Path, private: str = "") -> None:
        self.folder = folder
        self.prefix = plain(folder.as_posix()).rstrip("/") + "/"
        self._inside = None if private else folder / STATE_FOLDER / LEDGER
        name = digest(private or str(folder))
        self._outside = user_data_path("gradeck", False) / "ledgers" / f"{name}.tsv"
        self._lines: list[str] = []
        self._merged: list[str] = []

    @cached_property
    def checksum(self) -> int:
        """Of the text as it was last read or written, or 0 if there is none."""
        return zlib.crc32(_encoded(self._lines))

    def read(self) -> list[Entry]:
        """After a merge, there may be several versions of one card."""
        entries: list[Entry] = []
        for path in filter(None, (self._inside, self._outside)):
            if (lines := self._load(path)) is not None:
                self._lines, later = lines, self._parse(path, lines)
                mods = {entry.guid: entry.mod for entry in later} if entries else {}
                entries = later + [e for e in entries if e.mod > mods.get(e.guid, -1)]
        # A conflicted copy is merged once, or it would bring back what has since been changed.
        for path in self._conflicted_copies():
            text = path.read_text("utf-8-sig", errors="replace")
            self._merged.append(mark := _MERGED + digest(text))
            if mark not in map(str.rstrip, self._lines):
                entries += filter(None, map(self._entry, text.split("\n")))
        return entries

    def look_up(self, guids: Set[str] | None = None) -> list[Entry]:
        """These cards, or all. For another vault's ledger, whose faults must not stop a build."""
        for path in filter(None, (self._outside, self._inside)):
            with suppress(OSError, CardsError):
                if lines := self._load(path):
                    wanted = (line for line in lines if guids is None or line[-16:] in guids)
                    return list(filter(None, map(self._entry, wanted)))
        return []

    def write(self, entries: Iterable[Entry]) -> None:
        """In the order of the notes, so that ledgers merge wherever the notes do."""
        start = len(self.prefix)
        ordered = sorted(entries, key=attrgetter("file"))
        cards = ["\t".join((e.file[start:], *e[1:-2], str(e.mod), e.guid)) for e in ordered]
        if not cards and not self._lines:
            return
        lines = [_TITLE, "# " + "\t".join(Entry._fields), *cards, *self._merged, _END]
        content = _encoded(lines)
        if lines != self._lines and not self._write_inside(content):
            with replacing(self._outside, durable=True) as file:
                file.write(content)
        self._lines, self.checksum = lines, zlib.crc32(content)

    def _write_inside(self, content: bytes) -> bool:
        if not self._inside or not self._inside.parent.parent.stat().st_mode & 0o222:
            return False
        attributes = self._inside.with_name(".gitattributes")
        try:
            with replacing(self._inside, durable=True) as file:
                file.write(content)
            if not os.path.lexists(attributes):
                attributes.write_text(f"{LEDGER} merge=union\n", "utf-8")
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
                return False
            raise
        self._outside.unlink(missing_ok=True)
        return True

    def _conflicted_copies(self) -> list[Path]:
        """Sync tools add to the name of the file, or to that of its folder."""
        paths = self.folder.glob(f"{STATE_FOLDER}*/*ledger*") if self._inside else ()
        return sorted(path for path in paths if path != self._inside and path.is_file())

    def _load(self, path: Path) -> list[str] | None:
        """Line by line, as a large ledger in one piece would double the memory that it takes."""
        if path == self._inside and (path.is_symlink() or path.parent.is_symlink()):
            raise CardsError(f"{path} is reached through a link. Put the ledger itself there.")
        try:
            with path.open(encoding="utf-8-sig") as file:
                return [line.removesuffix("\n") for line in file]
        except (FileNotFoundError, NotADirectoryError):
            return None
        except UnicodeDecodeError:
            raise _damaged(path, "it is not UTF-8 text") from None

    def _parse(self, path: Path, lines: list[str]) -> list[Entry]:
        if not (header := next(filter(None, map(_HEADER.search, lines)), None)):
            raise _damaged(path, "its first line is missing")
        if int(header[1]) > FORMAT:
            raise CardsError(
                f"{path} was written by a newer gradeck. Upgrade to build these notes."
            )
        entries = []
        for number, line in enumerate(lines, 1):
            if entry := self._entry(line):
                entries.append(entry)
            elif line.strip() and not line.startswith(_NOT_CARDS):
                raise _damaged(path, f"line {number} is not a card")
        if _END not in map(str.rstrip, reversed(lines)):
            raise _damaged(path, "its end is cut off")
        return entries

    def _entry(self, line: str) -> Entry | None:
        fields: list[Any] = line.split("\t")
        if not _LAST_COLUMNS.fullmatch("\t".join(fields[-5:])):
            return None
        if len(fields) == 12:  # format 1
            fields[7:7] = ["", "", "", ""]
        fields[0], fields[-2] = self.prefix + fields[0], int(fields[-2])
        try:
            entry = Entry._make(fields)
            if entry.gaps or entry.close_call:
                entry.all_gaps()
                entry.earlier()
        except (ValueError, TypeError, OverflowError, RecursionError):
            return None
        return entry


def _encoded(lines: Iterable[str]) -> bytes:
    return b"\n".join([*map(str.encode, lines), b""])


def _damaged(path: Path, reason: str) -> CardsError:
    return CardsError(
        f"The ledger {path} is damaged: {reason}. Restore it from git or a backup. If you delete "
        "it instead, cards that were edited or moved since their first build start anew in Anki."
    )
