"""Zip archives, read in memory and within limits. Nothing is unpacked to disk."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from grader.errors import SubmissionError
from grader.submission.files import (
    ENVIRONMENT_MARKERS,
    Entry,
    Submission,
    collect,
    is_code,
    is_ignored,
)

MAX_ZIP_BYTES = 256 * 2**20
MAX_ZIP_ENTRIES = 100_000
MAX_ZIP_DEPTH = 3
MAX_PATH_LENGTH = 1000
MAX_ENVIRONMENTS = 100
SUBMISSION_COMMENT = b"gradeck submission"
"""Marks a zip as one student's work, which its files' names alone may not show."""

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    NotImplementedError,
    EOFError,
    OSError,
    OverflowError,
    ValueError,
)
_ESCAPE = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
_ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


@dataclass(frozen=True)
class Item(Entry):
    """What a folder or an archive lists. A folder's own path ends in a slash."""

    refusal: str = ""
    """Why the archive that holds this item is refused."""
    omission: str = ""
    """Why this item alone is left out."""
    original: str = ""
    """The name under which it was handed in, if it has been given another."""

    def moved(self, path: str) -> "Item":
        return replace(self, path=path, original=self.original or self.path)


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def is_clutter(path: str) -> bool:
    return any(map(is_ignored, path.split("/"))) and not _ESCAPE.search(path)


def is_work(path: str) -> bool:
    return (is_code(path) or is_zip(path)) and not is_clutter(path)


def read_zip(source: Path | bytes) -> Submission:
    """One student's zip, with the zips inside it. Raises SubmissionError if any is refused."""
    if isinstance(source, Path):
        archive = Item(source.name, source.stat().st_size, source.read_bytes)
    else:
        archive = Item("The upload", len(source), lambda: source)
    return collect(Unpacker().contents(archive))


def collected(files: Mapping[str, bytes]) -> Submission:
    """As `collect`, for files that have been read."""
    return collect(Entry(path, len(file), partial(bytes, file)) for path, file in files.items())


def zip_items(archive: zipfile.ZipFile) -> Iterator[Item]:
    for info in archive.infolist():
        path = _path(info)
        refusal = ""
        if len(info.filename) > MAX_PATH_LENGTH:
            refusal = f"{path[:50]}... has a path of over {MAX_PATH_LENGTH:,} characters."
        elif _ESCAPE.search(path):
            refusal = f"{path} points outside its folder."
        elif stat.S_ISLNK(info.external_attr >> 16):
            refusal = f"{path} is a link, not a file."
        if path:
            yield Item(path, info.file_size, partial(_read, archive, info), refusal)


def open_zip(source: Path | bytes, name: str) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source if isinstance(source, Path) else io.BytesIO(source))
    except _DAMAGE:
        raise SubmissionError(f"{name} is damaged, or is not a zip archive.") from None


def screened(items: Iterable[Item]) -> list[Item]:
    """The files that may be someone's work. Raises SubmissionError if one of them is unsafe."""
    items = list(items)
    environments = tuple(
        {
            item.path.partition(f"/{marker}")[0] + "/"
            for item in items
            for marker in ENVIRONMENT_MARKERS
            if f"/{marker}" in item.path
        }
    )
    if len(environments) > MAX_ENVIRONMENTS:
        raise SubmissionError(f"There are over {MAX_ENVIRONMENTS} virtual environments.")
    kept = [i for i in items if not is_clutter(i.path) and not i.path.startswith(environments)]
    for item in kept:
        if item.refusal:
            raise SubmissionError(item.refusal)
    return [item for item in kept if not item.path.endswith("/")]


class Unpacker:
    """Opens the zips of one student, which share one allowance."""

    def __init__(self, refusals: list[str] | None = None) -> None:
        """A zip that is refused is noted in `refusals` or, without them, raises SubmissionError."""
        self._refusals = refusals
        self._bytes_left = MAX_ZIP_BYTES
        self._entries_left = MAX_ZIP_ENTRIES

    def unpacked(self, items: list[Item], depth: int = 0) -> list[Item]:
        """The items, with each zip replaced by what it holds."""
        found = [item for item in items if not is_zip(item.path)]
        for item in items:
            if is_zip(item.path):
                inside = self.contents(item, depth)
                found += inside if len(items) == 1 else [_within(item, one) for one in inside]
        return found

    def contents(self, archive: Item, depth: int = 0) -> list[Item]:
        try:
            items = screened(zip_items(self._open(archive, depth)))
        except SubmissionError as error:
            if self._refusals is None:
                raise
            self._refusals.append(str(error))
            return []
        return self.unpacked(items, depth + 1)

    def _open(self, archive: Item, depth: int) -> zipfile.ZipFile:
        if depth >= MAX_ZIP_DEPTH:
            raise SubmissionError(f"{archive.path} lies inside {MAX_ZIP_DEPTH} other zips.")
        if archive.size > self._bytes_left:
            raise SubmissionError(
                f"{archive.path} is too large: the limit is {MAX_ZIP_BYTES >> 20} MB of zips."
            )
        self._bytes_left -= archive.size
        content = archive.read()
        # Counted before parsing, because a list of millions of entries is itself a bomb.
        self._entries_left -= content.count(_ENTRY_SIGNATURE)
        if self._entries_left < 0:
            raise SubmissionError(
                f"{archive.path} holds too many files: the limit is {MAX_ZIP_ENTRIES:,}."
            )
        return open_zip(content, archive.path)


def _within(archive: Item, item: Item) -> Item:
    """The item in a folder that is named after its zip."""
    original = f"{archive.original or archive.path}/{item.original or item.path}"
    return replace(item, path=f"{archive.path[: -len('.zip')]}/{item.path}", original=original)


def clean_name(name: str) -> str:
    """One spelling of accents for every system, and nothing that cannot be written as UTF-8."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def _path(info: zipfile.ZipInfo) -> str:
    name = info.filename[:MAX_PATH_LENGTH]
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so
            name = name.encode("cp437").decode()
    path = clean_name(name).replace("\\", "/")
    return re.sub(r"(?<![^/])\./|(?<=/)/+", "", path)


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    name = os.path.basename(_path(info))
    if info.flag_bits & _ENCRYPTED:
        raise SubmissionError(f"{name} is protected by a password.")
    # zipfile puts no bound on what the other methods expand to.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SubmissionError(f"{name} is compressed in an unusual way. Use an ordinary zip.")
    try:
        with archive.open(info) as member:
            return member.read(info.file_size)
    except _DAMAGE:
        raise SubmissionError(f"{name} is damaged inside its zip.") from None
