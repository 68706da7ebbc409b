"""What each note file gave last time, in the user's cache folder. Deleting it changes no result."""

import pickle
import time
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from cards.files import replacing
from cards.text import digest

_LIBRARIES = ("genanki", "markdown_it", "mathjax", "mdit_py_plugins", "nh3", "pygments", "yaml")
_KEPT_SECONDS = 30 * 86400


class Cache:
    """Pickles by file name, each with the digest of the text that it came from."""

    def __init__(self, root: Path, options: str) -> None:
        self._path = user_cache_path("gradeck", False) / "cards" / digest(str(root), options)
        self._root = root
        self._changed = False
        self._stored: dict[str, tuple[str, bytes]] = {}
        with suppress(OSError):
            content = memoryview(self._path.read_bytes())
            if content[:4] == _checksum(content[4:]):
                self._stored = pickle.loads(content[4:])

    def get(self, name: str, text_digest: str) -> bytes | None:
        stored = self._stored.get(name)
        return stored[1] if stored and stored[0] == text_digest else None

    def put(self, name: str, text_digest: str, pickled: bytes) -> None:
        self._stored[name] = text_digest, pickled
        self._changed = True

    def save(self) -> None:
        if not self._changed:
            return
        with suppress(OSError):
            content = pickle.dumps(
                {name: kept for name, kept in self._stored.items() if (self._root / name).exists()}
            )
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(self._path) as file:
                file.write(_checksum(content))
                file.write(content)
            for other in self._path.parent.iterdir():
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()


def _checksum(content: bytes | memoryview) -> bytes:
    """Fails for a damaged file, and for one that other code wrote."""
    return zlib.crc32(content, _code_version()).to_bytes(4)


@cache
def _code_version() -> int:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    files += [Path(spec.origin) for spec in map(find_spec, _LIBRARIES) if spec and spec.origin]
    stats = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]
    return zlib.crc32(repr((stats, files)).encode(errors="replace"))
