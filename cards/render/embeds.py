"""What a card pulls in from its vault, with a record of it for the cache."""

import re
from collections.abc import Sequence

from cards import limits
from cards.extract.tags import without_marks
from cards.markdown.blocks import Block, walk
from cards.markdown.document import Document, parse
from cards.model import Media
from cards.render.media import load_media
from cards.vault.contents import Lookup, Vault
from cards.vault.folders import read_note


def split_link(link: str) -> tuple[str, str, str]:
    """The file, the part and the label of `file#part|label`."""
    target, _, label = link.replace("\\|", "|").partition("|")
    name, _, part = target.partition("#")
    return name.strip(), part.strip(), label.strip(" |")


def link_label(link: str) -> str:
    name, part, label = split_link(link)
    parts = [name.rpartition("/")[2] if name.startswith(".") else name, *part.split("#")]
    return label or " › ".join(p for p in parts if p and p[0] != "^") or part


class Library:
    """Reads each embedded note and each media file of a vault once."""

    def __init__(self, vault: Vault, tag: re.Pattern[str]) -> None:
        self.vault = vault
        self.tag = tag
        self.asked: dict[Lookup, str] = {}
        self._found: dict[Lookup, str | None] = {}
        self._media: dict[str, Media] = {}
        self._documents: dict[str, Document] = {}
        self._parts: dict[str, dict[str, Sequence[Block]]] = {}

    def find(self, kind: str, asker: str, target: str) -> str:
        lookup = (kind, asker, target)
        self.asked[lookup] = self.vault.state(lookup)
        if lookup not in self._found:
            self._found[lookup] = self.vault.find(lookup)
        if not (name := self._found[lookup]):
            raise limits.Refused("it is not in the vault")
        return name

    def media(self, asker: str, target: str) -> Media:
        name = self.find("media", asker, target)
        if name not in self._media:
            self._media[name] = load_media(self.vault.root / name)
        return self._media[name]

    def document(self, name: str) -> Document:
        if name not in self._documents:
            self._documents[name] = parse(read_note(self.vault.root / name), self.tag)
        return self._documents[name]

    def part(self, name: str, part: str) -> Sequence[Block]:
        """A whole note, the section under a heading, or the block `^id`."""
        blocks = self.document(name).blocks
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
                    for title in (block.text, without_marks(block.text, self.tag)):
                        parts.setdefault(_heading_key(title), _section(siblings, index))
        return parts


def _heading_key(title: str) -> str:
    return " ".join(re.findall(r"\w+", title.casefold()))


def _section(blocks: Sequence[Block], start: int) -> Sequence[Block]:
    level = blocks[start].info
    for end in range(start + 1, len(blocks)):
        if blocks[end].kind == "heading" and blocks[end].info <= level:
            return blocks[start + 1 : end]
    return blocks[start + 1 :]
