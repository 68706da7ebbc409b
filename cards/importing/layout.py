"""Cards as the text of a notes file."""

import json
import re

from cards.importing.blocks import quoted
from cards.importing.drafts import Draft
from cards.importing.losses import Loss, Losses
from cards.importing.markdown import Link, to_markdown

# More than one paragraph, or a list, quote, table, code block or rule.
_BLOCKS = re.compile(r"\n\n|^(?:[->|]|\d+\. |```|<hr>|\$\$|\\\[)", re.MULTILINE)
_GAP = re.compile(r"\{\{c\d")
_CARD_TAG = re.compile(r"(?:flash)?card(?![^\W_])", re.IGNORECASE)


def card_text(draft: Draft, link: Link, losses: Losses) -> str | None:
    """None if the card has no question."""
    question = to_markdown(draft.sides.question, link, gaps=draft.kind == "cloze")
    answer = to_markdown(draft.sides.answer, link)
    if not question:
        return None
    if not answer and not (draft.kind == "cloze" and _GAP.search(question)):
        marker = "#card-spaced"
    else:
        marker = "#card-reverse" if draft.kind == "reversed" else "#card"
    tags = " ".join([marker, *dict.fromkeys(f"#{_tag(tag, losses)}" for tag in draft.tags)])
    if _BLOCKS.search(question):  # only a quote holds a question of several blocks
        text = quoted(f"{question}\n\n{tags}\n\n{answer}".rstrip())
    else:
        text = f"{question} {tags}\n\n{answer}".rstrip()
    return "\n\n".join([text, *(_comment(f"{name}: {value}") for name, value in draft.unshown)])


def file_text(deck: str, cards: list[str]) -> str:
    name = json.dumps("".join(c if c.isprintable() else " " for c in deck), ensure_ascii=False)
    return f"---\ncards-deck: {name}\n---\n\n" + "\n\n---\n\n".join(cards) + "\n"


def _tag(name: str, losses: Losses) -> str:
    levels = [re.sub(r"[^\w-]+", "_", level) for level in name.split("::") if level]
    tag = "/".join(levels)
    if not re.search(r"[^\d/]", tag) or _CARD_TAG.match(tag):
        tag = f"_{tag}"
    if tag.replace("/", "::") != name:
        losses.add_once(Loss.TAG, name)
    return tag


def _comment(text: str) -> str:
    return f"<!-- {re.sub('-(?=-)', '- ', ' '.join(text.split()))} -->"
