"""Cards as the text of a note file."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cards.anki.importing.conversion import ImportedCard
from cards.anki.importing.limits import OversizedError
from cards.anki.importing.losses import Loss, Losses
from cards.anki.importing.markdown import quoted
from cards.extract.tags import tag_pattern
from cards.limits import CARD_CHARACTERS
from cards.markdown.document import parse

CARDS_PER_FILE = 1000
CHARACTERS_PER_FILE = 1_000_000

_BLOCK = re.compile(r"^(?:[->|]|\d+\. |```|<hr>)", re.MULTILINE)
_PLAIN_TAG = re.compile(r"(?!\d+$)\w[\w/-]*")


class Entry(NamedTuple):
    trail: tuple[str, ...]
    text: str


def entry(card: ImportedCard, losses: Losses) -> Entry:
    question, answer = card.question, card.answer
    if card.kind == "cloze":
        marker = "#card-cloze"
    elif not answer:
        marker = "#card-spaced"
    else:
        marker = "#card-reverse" if card.kind == "reversed" else "#card"
    tags = " ".join([marker, *dict.fromkeys(_tag(name, losses) for name in card.tags)])
    comments = [_comment(f"{name}: {value}") for name, value in card.hidden_fields]
    block_id = [f"^{card.origin.block_id}"] if card.origin else []
    text = "\n\n".join([_arranged(question, tags, answer).rstrip(), *block_id, *comments])
    if len(text) > CARD_CHARACTERS:
        raise OversizedError
    return Entry(card.trail, text)


def _arranged(question: str, tags: str, answer: str) -> str:
    """The plainest form in which the card syntax takes all of the question, and only that."""
    if not _BLOCK.search(question):
        paragraph = question.replace("\n\n", "<br><br>\n")
        return f"{paragraph} {tags}\n\n{answer}"
    text = f"{question}\n\n{tags}\n\n{answer}"
    kinds = [block.kind for block in parse(question, tag_pattern()).blocks]
    has_lead = kinds[:1] == ["paragraph"]
    if kinds[has_lead:] in (["list"], ["code"], ["table"]):
        return text
    return quoted(text.rstrip())


def files(deck: str, entries: list[Entry]) -> Iterator[str]:
    """Small enough for an editor. Cards with no trail come first, as no heading ever closes."""
    part: list[Entry] = []
    size = 0
    for card in sorted(entries, key=lambda card: bool(card.trail)):
        if len(part) == CARDS_PER_FILE or size > CHARACTERS_PER_FILE:
            yield _file(deck, part)
            part, size = [], 0
        part.append(card)
        size += len(card.text)
    yield _file(deck, part)


def _file(deck: str, entries: list[Entry]) -> str:
    name = json.dumps("".join(c if c.isprintable() else " " for c in deck), ensure_ascii=False)
    trails = pairwise([(), *(card.trail for card in entries)])
    cards = (_headings(*pair) + card.text for pair, card in zip(trails, entries, strict=True))
    return f"---\ncards-deck: {name}\n---\n\n" + "\n\n---\n\n".join(cards) + "\n"


def _headings(before: tuple[str, ...], trail: tuple[str, ...]) -> str:
    if trail == before:
        return ""
    shared = next(n for n in reversed(range(len(trail))) if trail[:n] == before[:n])
    return "".join(f"{'#' * (n + 1)} {trail[n]}\n\n" for n in range(shared, len(trail)))


def _tag(name: str, losses: Losses) -> str:
    tag = _nearest_tag(name)
    if tag.replace("/", "::") != name:
        losses.add_once(Loss.TAG, name)
    return f"#{tag}" if _PLAIN_TAG.fullmatch(tag) else f"#[[{tag}]]"


@lru_cache(maxsize=4096)
def _nearest_tag(name: str) -> str:
    tag = "/".join(re.sub(r"[\[\]/`\x00-\x1f]", "_", level) for level in name.split("::") if level)
    if not tag or tag_pattern().search(f"#{tag}"):
        return f"_{tag.replace('#', '_')}"
    return tag


def _comment(text: str) -> str:
    return f"<!-- {re.sub('-(?=-)', '- ', ' '.join(text.split()))} -->"
