"""What each note file gave last time, in the user's cache folder. Deleting it changes no result."""

import os
import pickle
import time
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from mmap import ACCESS_READ, mmap
from pathlib import Path

from platformdirs import user_cache_path

from cards.files import replacing
from cards.text import digest

_LIBRARIES = ("genanki", "markdown_it", "mathjax", "mdit_py_plugins", "nh3", "pygments", "yaml")
_KEPT_SECONDS = 30 * 86400
_LATEST_SHARE = 0.1

Stored = dict[str, tuple[str, bytes]]


class Cache:
    """Pickles by file name, each with the digest of the text that it came from.

    The latest few have a file of their own, so that one edit does not rewrite them all.
    """

    def __init__(self, root: Path, options: str) -> None:
        self._path = user_cache_path("gradeck", False) / "cards" / digest(str(root), options)
        self._latest_path = self._path.with_suffix(".latest")
        self._root = root
        self._changed = False
        self._earlier, self._latest = _read(self._path), _read(self._latest_path)

    def get(self, name: str, text_digest: str) -> bytes | None:
        stored = self._latest.get(name) or self._earlier.get(name)
        return stored[1] if stored and stored[0] == text_digest else None

    def put(self, name: str, text_digest: str, pickled: bytes) -> None:
        self._latest[name] = text_digest, pickled
        self._changed = True

    def save(self) -> None:
        if not self._changed:
            return
        with suppress(OSError):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if _size(self._latest) < _size(self._earlier) * _LATEST_SHARE:
                self._write(self._latest_path, self._latest)
            else:
                self._write(self._path, self._earlier | self._latest)
                self._latest_path.unlink(missing_ok=True)
            for other in self._path.parent.iterdir():
                if other != self._path and other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()

    def _write(self, path: Path, stored: Stored) -> None:
        content = pickle.dumps(
            {name: kept for name, kept in stored.items() if (self._root / name).exists()}
        )
        with replacing(path) as file:
            file.write(_checksum(content))
            file.write(content)


def _read(path: Path) -> Stored:
    stored: Stored = {}
    with suppress(OSError, ValueError), path.open("rb") as file:  # an empty file cannot be mapped
        content = memoryview(mmap(file.fileno(), 0, access=ACCESS_READ))
        if content[:4] == _checksum(content[4:]):
            stored = pickle.loads(content[4:])
    return stored


def _size(stored: Stored) -> int:
    return sum(len(pickled) for _, pickled in stored.values())


def _checksum(content: bytes | memoryview) -> bytes:
    """Fails for a damaged file, and for one that other code wrote."""
    return zlib.crc32(content, _code_version()).to_bytes(4)


@cache
def _code_version() -> int:
    folders = os.walk(Path(__file__).parents[1])
    files = sorted(f"{place}/{n}" for place, _, names in folders for n in names if n[-3:] == ".py")
    files += [spec.origin for spec in map(find_spec, _LIBRARIES) if spec and spec.origin]
    stats = [(stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, files)]
    return zlib.crc32(repr((stats, files)).encode(errors="replace"))
