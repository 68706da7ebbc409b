"""Copying the media files that the cards use, under safe names."""

import unicodedata
from pathlib import PurePosixPath
from urllib.parse import unquote

from cards.anki.importing.archive import Archive
from cards.anki.importing.folder import Folder, safe_stem
from cards.anki.importing.losses import Loss, Losses
from cards.limits import MEDIA_BYTES
from cards.vault.suffixes import MEDIA


class MediaCopier:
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
        if file is None:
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
