"""A note that a program writes, and that no vault holds."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from cards.build import deck_name
from cards.extract.tags import anki_tag, tag_pattern
from cards.identity.guids import published_guid
from cards.markdown.document import parse
from cards.model import Note
from cards.render.card import CardRenderer
from cards.render.embeds import Library
from cards.vault.contents import Lookup, Vault


class _EmptyVault(Vault):
    def find(self, lookup: Lookup) -> None:
        return None


def make_note(
    key: str,
    question: str,
    answer: str,
    *,
    deck: str,
    mod: int,
    tags: Sequence[str] = (),
    trail: Sequence[str] = (),
) -> Note:
    """Both sides are Markdown. The same key always gives the same guid."""
    library = Library(_EmptyVault(Path()), tag_pattern())
    documents = (
        parse(text.encode(errors="replace").decode(), library.tag) for text in (question, answer)
    )
    front, back = (CardRenderer(library, "", side, False).side(side.blocks) for side in documents)
    crumbs = escape(" › ".join(trail), quote=False)
    guid = published_guid("", key)
    return Note(
        guid, "basic", front, back, crumbs, deck_name(deck), tuple(map(anki_tag, tags)), mod
    )
