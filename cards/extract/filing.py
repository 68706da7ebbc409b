"""The deck and the tags that a card takes from the note around it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cards.extract.card import ParsedCard
from cards.extract.dialects.note import Note
from cards.extract.dialects.obsidian_to_anki import word
from cards.extract.tags import anki_tag

_PROPERTY = re.compile(r"[ \t]*(?:[-+*] +)?(deck|tags):: +(.+)")
_ITEM = re.compile(r"([ \t]*)(?:[-+*]|\d{1,3}[.)])(?: |$)")
_NAME = re.compile(r"#?\[\[([^\[\]]+)\]\]|#([^\s,#]+)|([^\s,#\[][^,#\[]*)")


class _Property(NamedTuple):
    deck: str
    tags: list[str]


def filed(note: Note, cards: list[ParsedCard], tag: re.Pattern[str]) -> list[ParsedCard]:
    """The nearest deck counts: the block's, a parent's, the note's, then the other tool's."""
    if not cards:
        return cards
    deck = note.front_matter.deck or _keyword(note, "TARGET DECK")
    tags = [*note.front_matter.tags, *_keyword(note, "FILE TAGS").replace(",", " ").split()]
    page, by_line = (
        _properties(note, cards) if "deck:: " in note.text or "tags:: " in note.text else ([], {})
    )
    if not (deck or tags or page or by_line):
        return cards
    result = []
    for card in cards:
        found = [*page, *by_line.get(card.line, ())]
        decks = [card.deck, deck, *(given.deck for given in found)]
        names = [name.lstrip("#") for name in (*tags, *(t for given in found for t in given.tags))]
        own = [anki_tag(name) for name in names if not _marks_cards(name, tag)]
        nearest = next(filter(None, reversed(decks)), "")
        result.append(replace(card, deck=nearest, inherited_tags=tuple(filter(None, own))))
    return result


def _marks_cards(name: str, tag: re.Pattern[str]) -> bool:
    return bool(tag.fullmatch(f"#{name}")) or name.lower().partition("/")[0] == "flashcards"


def _keyword(note: Note, usual: str) -> str:
    """What follows the keyword, after a colon or on the next line."""
    text, keyword = f"\n{note.yaml}\n{note.text}", word(note, usual)
    for found in re.finditer(rf"\n{keyword}(?:[ \t]*\n|: )(.*)", text):
        if text.count("\n", 0, found.start()) - note.yaml.count("\n") not in note.literal:
            return found[1].strip(" \t\"'[]")
    return ""


def _properties(
    note: Note, cards: Sequence[ParsedCard]
) -> tuple[list[_Property], dict[int, list[_Property]]]:
    """Logseq's `deck::` and `tags::`: those of the page, and those over each card's line."""
    page: list[_Property] = []
    scopes: dict[int, list[list[_Property]]] = {card.line: [[]] for card in cards}
    items: list[tuple[int, list[_Property]]] = []
    paragraph = page
    is_top = True
    for number, line in note.prose():
        item, found = _ITEM.match(line), _PROPERTY.match(line)
        is_top = is_top and (not line.strip() or (":: " in line and number not in scopes))
        if item or line[:1].strip():
            indent = len(item[1].expandtabs(4)) if item else 0
            items = [outer for outer in items if outer[0] < indent]
            items += [(indent, [])] if item else []
        if number in scopes:
            paragraph = scopes[number][0]
            scopes[number][:0] = [given for _, given in items]
        elif not line.strip():
            paragraph = page
        if found:
            names = list(_names(found[2]))
            is_deck = found[1] == "deck"
            deck = names[0].replace("/", "::") if is_deck and names else ""
            scope = page if is_top else items[-1][1] if items else paragraph
            scope.append(_Property(deck, [] if is_deck else names))
    by_line = {
        line: [given for scope in nested for given in scope] for line, nested in scopes.items()
    }
    return page, by_line


def _names(value: str) -> Iterator[str]:
    return ((found[1] or found[2] or found[3]).strip() for found in _NAME.finditer(value))
