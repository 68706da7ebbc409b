"""What cards pull in from their vault: media, other note files, and parts of them."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cards import limits
from cards.extract.questions import without_tags
from cards.markdown.document import Block, Document, parse, section, walk
from cards.model import Lookup, Media
from cards.render.tex import preamble_macros, read_macros
from cards.vault.contents import Vault
from cards.vault.folders import read_note
from cards.vault.suffixes import MEDIA


@dataclass(slots=True)
class NoteFile:
    name: str
    document: Document
    macros: dict[str, str]


class Embeds:
    """Reads each embedded note and each media file of a vault once."""

    def __init__(self, vault: Vault, tag: re.Pattern[str]) -> None:
        self.vault = vault
        self.tag = tag
        self.asked: dict[Lookup, str] = {}
        """The lookups made so far, with their state. The cache checks them again."""
        self._media: dict[str, Media] = {}
        self._files: dict[str, NoteFile] = {}
        self._parts: dict[str, dict[str, Sequence[Block]]] = {}

    def find(self, kind: str, asker: str, target: str) -> str:
        lookup = (kind, asker, target)
        self.asked[lookup] = self.vault.state(lookup)
        if not (name := self.vault.find(lookup)):
            raise limits.Refused("it is not in the vault")
        return name

    def media(self, asker: str, target: str) -> Media:
        name = self.find("media", asker, target)
        if name not in self._media:
            self._media[name] = _load_media(self.vault.root / name)
        return self._media[name]

    def with_macros(self, name: str, document: Document) -> NoteFile:
        shared = preamble_macros(self.vault.settings.preamble)
        return NoteFile(name, document, {**shared, **read_macros(document)})

    def note_file(self, name: str) -> NoteFile:
        if name not in self._files:
            self._files[name] = self.with_macros(
                name, parse(read_note(self.vault.root / name), self.tag)
            )
        return self._files[name]

    def part(self, name: str, part: str) -> Sequence[Block]:
        """A whole note, the section under a heading, or the block `^id`."""
        blocks = self.note_file(name).document.blocks
        if not part:
            return blocks
        if name not in self._parts:
            self._parts[name] = self._index(blocks)
        key = part if part[0] == "^" else _heading_key(part.rpartition("#")[2])
        if key not in self._parts[name]:
            raise limits.Refused(f"{name} has no such {'block' if part[0] == '^' else 'heading'}")
        return self._parts[name][key]

    def _index(self, blocks: Sequence[Block]) -> dict[str, Sequence[Block]]:
        parts: dict[str, Sequence[Block]] = {}
        for parent in walk([Block("note", 1, children=blocks)]):
            siblings = parent.children
            for index, block in enumerate(siblings):
                if block.id:
                    parts.setdefault(f"^{block.id}", siblings if parent.kind == "item" else [block])
                if block.kind == "id" and index:
                    parts.setdefault(f"^{block.text}", [siblings[index - 1]])
                if block.kind == "heading":
                    following = (siblings[later] for later in range(index + 1, len(siblings)))
                    below = list(section(block, following))
                    for title in (block.text, without_tags(block.text, self.tag)):
                        parts.setdefault(_heading_key(title), below)
        return parts


def _heading_key(title: str) -> str:
    return " ".join(re.findall(r"\w+", title.casefold()))


def _load_media(path: Path) -> Media:
    """Its name in Anki holds a digest of its content, so that namesakes stay apart."""
    if not path.resolve().name.lower().endswith(MEDIA):
        raise limits.Refused("it is a link to a file that is not media")
    try:
        if path.stat().st_size > limits.MEDIA_BYTES:
            raise limits.Refused(f"it is over {limits.MEDIA_BYTES // 10**6} MB")
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError as error:
        raise limits.Refused(error.strerror or "it cannot be read") from None
    plain = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    stem = "-".join(re.findall("[a-z0-9]+", plain.lower()))[:60] or "media"
    return Media(f"{stem}-{content}{path.suffix.lower()}", path)
