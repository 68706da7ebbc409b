"""Cards as the text of a notes file."""

import json
import re
from functools import lru_cache

from cards.importing.blocks import quoted
from cards.importing.drafts import Draft
from cards.importing.losses import Loss, Losses
from cards.importing.markdown import Link, to_markdown
from cards.importing.templates import OversizedError
from cards.limits import CARD_CHARACTERS
from cards.syntax.document import parse
from cards.syntax.tags import tag_pattern

_BLOCK = re.compile(r"^(?:[->|]|\d+\. |```|<hr>)", re.MULTILINE)
_GAP = re.compile(r"\{\{c\d+::")
_PLAIN_TAG = re.compile(r"(?!\d+$)\w[\w/-]*")


def card_text(draft: Draft, link: Link, losses: Losses) -> str | None:
    """None if the card has no question."""
    question = to_markdown(draft.sides.question, link, gaps=draft.kind == "cloze")
    if not question:
        return None
    answer = to_markdown(draft.sides.answer, link)
    if draft.kind == "cloze" and _GAP.search(question):
        marker = "#card-cloze"
    elif not answer:
        marker = "#card-spaced"
    else:
        marker = "#card-reverse" if draft.kind == "reversed" else "#card"
    tags = " ".join([marker, *dict.fromkeys(_tag(name, losses) for name in draft.tags)])
    comments = [_comment(f"{name}: {value}") for name, value in draft.unshown]
    text = "\n\n".join([_arranged(question, tags, answer).rstrip(), *comments])
    if len(text) > CARD_CHARACTERS:
        raise OversizedError
    return text


def _arranged(question: str, tags: str, answer: str) -> str:
    """The plainest form in which the card syntax takes all of the question, and only that."""
    if not _BLOCK.search(question):
        paragraph = question.replace("\n\n", "<br><br>\n")
        return f"{paragraph} {tags}\n\n{answer}"
    text = f"{question}\n\n{tags}\n\n{answer}"
    kinds = [block.kind for block in parse(question, tag_pattern()).blocks]
    has_lead = kinds[:1] == ["paragraph"]
    if kinds[has_lead:] in (["list"], ["fence"], ["table"]):
        return text
    return quoted(text.rstrip())


def file_text(deck: str, cards: list[str]) -> str:
    name = json.dumps("".join(c if c.isprintable() else " " for c in deck), ensure_ascii=False)
    return f"---\ncards-deck: {name}\n---\n\n" + "\n\n---\n\n".join(cards) + "\n"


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
