"""Notes copied out of a rendered page: callouts without `>`, `•` bullets, titles without `#`."""

import re
from collections.abc import Sequence

from cards.markdown.blocks import Block, callout, opens_callout
from cards.markdown.spans import mask

_BULLET = re.compile(r"(^[-+*\d.) \t>]*+(```|~~~).*?^[ \t>]*\2)|^([ \t>]*)[•◦▪‣][ \t]", re.M | re.S)
_CLOSING = ".!?:;,…。！？："


def with_markdown_bullets(text: str) -> str:
    if not any(bullet in text for bullet in "•◦▪‣"):
        return text
    return _BULLET.sub(lambda found: found[1] or f"{found[3]}- ", text)


def is_flattened(blocks: Sequence[Block]) -> bool:
    return any(opens_callout(block) for block in blocks)


def restore(blocks: Sequence[Block], tag: re.Pattern[str]) -> list[Block]:
    """Gives the note back its headings and callouts."""
    has_headings = any(block.kind == "heading" for block in blocks)
    groups: list[list[Block]] = []
    for block in blocks:
        if not has_headings and _is_bare_title(block, tag):
            block = block._replace(kind="heading", info="2")
        inside = groups and opens_callout(groups[-1][0])
        if inside and block.kind not in ("heading", "hr") and not opens_callout(block):
            groups[-1].append(block)
        else:
            groups.append([block])
    return [callout(group[0].line, group) or group[0] for group in groups]


def _is_bare_title(block: Block, tag: re.Pattern[str]) -> bool:
    text = block.text
    if block.kind != "paragraph" or "\n" in text or len(text.split()) > 5 or tag.search(text):
        return False
    if text.rstrip('*_"”“»)')[-1:] in _CLOSING or text.startswith(("[!", "![")):
        return False
    is_formula = "=" in text or "$$" in text or ": $" in text
    return not is_formula and any(character.isalpha() for character in mask(text))
