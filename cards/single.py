"""A note that a program writes, and that no vault holds."""

from collections.abc import Sequence
from html import escape

from cards.extract.tags import anki_tag
from cards.identity.guids import published_guid
from cards.model import Note
from cards.render.note_file import render_markdown
from cards.text import deck_name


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
    front, back = render_markdown(question), render_markdown(answer)
    crumbs = escape(" › ".join(trail), quote=False)
    guid = published_guid("", key)
    return Note(
        guid, "basic", front, back, crumbs, deck_name(deck), tuple(map(anki_tag, tags)), mod
    )
