"""The output folder. Files are only ever added, and a failed import takes its own away again."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from cards.anki.importing.archive import Archive
from cards.anki.importing.losses import Loss, Losses
from cards.anki.importing.tidying import SVG_DATA
from cards.limits import MEDIA_BYTES
from cards.vault.suffixes import MEDIA

_UNSAFE = re.compile(r'[\s<>:"/\\|?*\[\]#^%]+')
_RESERVED_ON_WINDOWS = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)", re.IGNORECASE)
_NAME_BYTES = 100


def safe_stem(name: str) -> str:
    """A name that is one plain, visible file on every system."""
    printable = "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFC", name))
    stem = _UNSAFE.sub(" ", printable).strip(". ")
    stem = stem.encode()[:_NAME_BYTES].decode(errors="ignore").rstrip(". ") or "unnamed"
    return f"_{stem}" if _RESERVED_ON_WINDOWS.match(stem) else stem


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.created: list[Path] = []
        self._numbers: dict[str, Iterator[int]] = {}
        self._taken: set[str] = set()

    def new_name(self, stem: str, suffix: str) -> str:
        """A name that this import has not used, even where letter case does not count."""
        numbers = self._numbers.setdefault((stem + suffix).casefold(), count(1))
        names = (f"{stem} {n}{suffix}" if n > 1 else stem + suffix for n in numbers)
        name = next(name for name in names if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name

    def add(self, name: str, content: bytes) -> bool:
        """False if something else already has this name."""
        path = self.root / name
        for folder in reversed([parent for parent in path.parents if not parent.is_dir()]):
            folder.mkdir()
            self.created.append(folder)
        try:
            with path.open("xb") as file:
                self.created.append(path)
                file.write(content)
        except FileExistsError:
            return path.is_file() and path.read_bytes() == content
        return True


@contextmanager
def all_or_nothing(root: Path) -> Iterator[Folder]:
    folder = Folder(root)
    try:
        yield folder
    except BaseException:
        for path in reversed(folder.created):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()
        raise


class MediaCopier:
    """Copies the media files that the cards use, under safe names."""

    def __init__(self, archive: Archive, folder: Folder, losses: Losses) -> None:
        self._archive, self._folder, self._losses = archive, folder, losses
        self.copies: dict[str, str] = {}
        self.unused = set(archive.media)

    def link(self, source: str) -> str | None:
        """The copy's path from the notes, made on first use. None if there can be no copy."""
        source = unicodedata.normalize("NFC", source)
        name = source if source in self._archive.media else unquote(source)
        if name in self.copies:
            return self.copies[name]
        self.unused.discard(name)
        path = PurePosixPath(name)
        file = self._archive.media.get(name)
        if source.startswith(SVG_DATA):
            drawing = name.removeprefix(SVG_DATA).encode()
            self.copies[name] = self._copy(PurePosixPath("drawing.svg"), drawing)
        elif file is None:
            self._losses.add_once(Loss.MISSING_MEDIA, name)
        elif path.suffix.lower() not in MEDIA:
            self._losses.add_once(Loss.FOREIGN_MEDIA, name)
        elif file.size > MEDIA_BYTES:
            self._losses.add_once(Loss.LARGE_MEDIA, name)
        else:
            self.copies[name] = self._copy(path, self._archive.read_media(file))
        return self.copies.get(name)

    def _copy(self, path: PurePosixPath, content: bytes) -> str:
        while True:
            name = self._folder.new_name(f"media/{safe_stem(path.stem)}", path.suffix)
            if self._folder.add(name, content):
                return name
