"""The zip around a collection and its media. No name in it is ever used as a path."""

import json
import sqlite3
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zstandard
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from cards.anki.importing import limits
from cards.errors import CardsError

# Newest first: beside a newer one, collection.anki2 only holds a note that says "please update".
_COLLECTIONS = ("collection.anki21b", "collection.anki21", "collection.anki2")
_NEWEST_VERSION = 3
# All that reading a malformed zip, database, JSON text or record can raise.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    zstandard.ZstdError,
    sqlite3.Error,
    DecodeError,
    ArithmeticError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    AttributeError,
)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever is malformed in the data read within becomes one clear error."""
    try:
        yield
    except _DAMAGE as error:
        raise CardsError(
            f"{path} is damaged or is not an Anki package ({error}). "
            "Export it from Anki again, as an .apkg file."
        ) from None


def protobuf_fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """The number and value of each field of one of Anki's records. It takes no schema."""
    if len(message) > limits.RECORD_BYTES:
        raise ValueError("a record is too long")
    fields: Any = UnknownFieldSet(Empty.FromString(message))  # its stubs lack iteration
    return ((field.field_number, field.data) for field in fields)


@dataclass(frozen=True)
class MediaFile:
    entry: str
    size: int


class Archive:
    def __init__(self, path: Path, entries: zipfile.ZipFile) -> None:
        self.path = path
        self._zip = entries
        self._sizes = {info.filename: info.file_size for info in entries.infolist()}
        meta = self._read("meta", limits.MB) if "meta" in self._sizes else b""
        if dict(protobuf_fields(meta)).get(1, 0) > _NEWEST_VERSION:
            raise CardsError(
                f"{path} is in a newer format than this gradeck reads. "
                'Export it again with "Support older Anki versions".'
            )
        found = [name for name in _COLLECTIONS if name in self._sizes]
        if not found:
            raise ValueError("it holds no collection")
        self._collection = found[0]
        self._zstd = self._collection == _COLLECTIONS[0]
        self.media = {
            unicodedata.normalize("NFC", name): file
            for name, file in self._list_media()
            if file.entry in self._sizes
        }
        if sum(file.size for file in self.media.values()) > limits.MEDIA_BYTES:
            raise self._too_large("the media", limits.MEDIA_BYTES)

    def copy_collection(self, target: Path) -> None:
        with target.open("wb") as file:
            file.writelines(self._chunks(self._collection, limits.COLLECTION_BYTES, self._zstd))

    def read_media(self, file: MediaFile) -> bytes:
        with reading(self.path):
            return self._read(file.entry, file.size, self._zstd)

    def _list_media(self) -> Iterator[tuple[str, MediaFile]]:
        if "media" not in self._sizes:
            return
        listing = self._read("media", limits.MEDIA_LIST_BYTES, self._zstd)
        if self._zstd:
            for index, (_, record) in enumerate(protobuf_fields(listing)):
                if index >= len(self._sizes):
                    return
                fields = dict(protobuf_fields(record))
                name, size, entry = fields.get(1, b""), fields.get(2, 0), fields.get(255, index)
                yield name.decode(), MediaFile(str(entry), size)
        else:
            for entry, name in json.loads(listing or b"{}").items():
                yield name, MediaFile(entry, self._sizes.get(entry, 0))

    def _read(self, entry: str, limit: int, zstd: bool = False) -> bytes:
        return b"".join(self._chunks(entry, limit, zstd))

    def _chunks(self, entry: str, limit: int, zstd: bool) -> Iterator[bytes]:
        info = self._zip.getinfo(entry)
        if not 0 <= info.header_offset <= self._zip.start_dir:
            raise ValueError("an entry lies outside the file")
        # zipfile cannot bound what its other methods unpack to, and Anki writes none of them.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("its compression is not Anki's")
        if not zstd and info.file_size > limit:
            raise self._too_large(f"its entry {entry!r}", limit)
        with self._zip.open(entry) as packed:
            stream = zstandard.ZstdDecompressor().stream_reader(packed) if zstd else packed
            size = 0
            while chunk := stream.read(limits.MB):
                size += len(chunk)
                if size > limit:
                    raise self._too_large(f"its entry {entry!r}", limit)
                yield chunk

    def _too_large(self, what: str, limit: int) -> CardsError:
        amount = f"{limit // limits.MB:,} MB" if limit % limits.MB == 0 else f"{limit:,} bytes"
        return CardsError(f"{self.path}: {what} would unpack to more than the {amount} allowed.")


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with path.open("rb") as file:
        with reading(path):
            archive = Archive(path, zipfile.ZipFile(file))
        yield archive
