"""The file that remembers each card: one line of tab-separated text per card."""

import errno
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from cards.draft import Gap
from cards.errors import CardsError
from cards.files import replacing
from cards.text import digest, plain
from cards.vault.folders import STATE_FOLDER

FORMAT = 1
FILE_NAME = "ledger.tsv"
_HEADER = re.compile(r"# gradeck ledger, format (\d{1,9})\b")
_END = "# end"
_MACHINE_PART = re.compile(r"(?:gone)?\t[0-9a-f]{20}\t[0-9a-f]{12}\t\d{1,12}\t[0-9a-f]{16}\Z")


class Entry(NamedTuple):
    file: str
    """Absolute while in memory."""
    under: str
    question: str
    answer: str
    deck: str
    """Where the last package put the card. Empty if none has, or once it is reported removed."""
    block_id: str
    gaps: str
    """JSON: each gap in order, then those that the note once had."""
    state: str
    """`gone` for a card that has left the notes. It may come back."""
    wording: str
    content: str
    """As in the last package, like `mod`."""
    mod: int
    guid: str

    def all_gaps(self) -> list[Gap]:
        """Those that the note once had have negative numbers."""
        return [
            Gap(int(n), str(text), str(spot)) for n, text, spot in json.loads(self.gaps or "[]")
        ]


class Ledger:
    """Kept in its folder or, if that is read-only or `private` is given, in the data folder."""

    def __init__(self, folder: Path, private: str = "") -> None:
        self.prefix = plain(folder.as_posix()).rstrip("/") + "/"
        self._inside = None if private else folder / STATE_FOLDER / FILE_NAME
        name = digest(private or str(folder))
        self._outside = user_data_path("gradeck", False) / "ledgers" / f"{name}.tsv"
        self._text = ""

    def read(self) -> list[Entry]:
        inside = self._read(self._inside) if self._inside else []
        outside = self._read(self._outside)
        mods = {entry.guid: entry.mod for entry in outside}
        return outside + [entry for entry in inside if entry.mod > mods.get(entry.guid, -1)]

    def write(self, entries: Iterable[Entry]) -> None:
        """In the order of the notes, so that ledgers merge wherever the notes do."""
        start = len(self.prefix)
        ordered = sorted(entries, key=lambda entry: entry.file)
        lines = ["\t".join((e.file[start:], *e[1:-2], str(e.mod), e.guid)) for e in ordered]
        if not lines and not self._text:
            return
        title = f"# gradeck ledger, format {FORMAT}. It ties your cards to their reviews: keep it."
        text = "\n".join([title, "# " + "\t".join(Entry._fields), *lines, _END, ""])
        if text != self._text and not self._write_inside(text):
            with replacing(self._outside, durable=True) as file:
                file.write(text.encode())
        self._text = text

    def _write_inside(self, text: str) -> bool:
        if not self._inside or not self._inside.parent.parent.stat().st_mode & 0o222:
            return False
        attributes = self._inside.with_name(".gitattributes")
        try:
            with replacing(self._inside, durable=True) as file:
                file.write(text.encode())
            if not os.path.lexists(attributes):
                attributes.write_text(f"{FILE_NAME} merge=union\n", "utf-8")
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
                return False
            raise
        self._outside.unlink(missing_ok=True)
        return True

    def _read(self, path: Path) -> list[Entry]:
        if path == self._inside and (path.is_symlink() or path.parent.is_symlink()):
            raise CardsError(f"{path} is reached through a link. Put the ledger itself there.")
        try:
            self._text = path.read_text("utf-8-sig")
        except (FileNotFoundError, NotADirectoryError):
            return []
        except UnicodeDecodeError:
            raise _damaged(path, "it is not UTF-8 text") from None
        lines = self._text.rstrip().split("\n")
        if not (header := _HEADER.match(lines[0])):
            raise _damaged(path, "its first line is missing")
        if int(header[1]) > FORMAT:
            raise CardsError(
                f"{path} was written by a newer gradeck. Upgrade to build these notes."
            )
        entries = []
        for number, line in enumerate(lines, 1):
            try:
                entries.append(self._entry(line))
            except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
                _check_other_line(path, number, line)
        if _END not in lines:
            raise _damaged(path, "its end is cut off")
        return entries

    def _entry(self, line: str) -> Entry:
        file, under, question, answer, deck, block_id, gaps, rest = line.split("\t", 7)
        if not _MACHINE_PART.match(rest):
            raise ValueError
        state, wording, content, mod, guid = rest.split("\t")
        place = self.prefix + file
        entry = Entry(
            place,
            under,
            question,
            answer,
            deck,
            block_id,
            gaps,
            state,
            wording,
            content,
            int(mod),
            guid,
        )
        if gaps:
            entry.all_gaps()
        return entry


def _check_other_line(path: Path, number: int, line: str) -> None:
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
        raise CardsError(
            f"The ledger {path} has a merge conflict in line {number}. "
            "Keep the lines of both sides, and delete the markers."
        )
    if line.strip() and line != _END and not line.startswith(("# gradeck", "# file")):
        raise _damaged(path, f"line {number} is not a card")


def _damaged(path: Path, reason: str) -> CardsError:
    return CardsError(
        f"The ledger {path} is damaged: {reason}. Restore it from git or a backup. If you delete "
        "it instead, cards that were edited or moved since their first build start anew in Anki."
    )
