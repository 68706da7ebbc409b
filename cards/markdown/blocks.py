"""A note as a tree of blocks, without what its author never sees: comments, properties and ids."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from markdown_it.token import Token

from cards.markdown.spans import mask, without_comments

_CALLOUT = re.compile(r"\[!([^\[\]\n|]+)(?:\|[^\]\n]*)?\]([+-]?)[ \t]*(.*)\n?")
_FOOTNOTE = re.compile(r"\[\^([^\]\s]+)\]:\s*")
_PROPERTY = re.compile(r"^([\w.-]+)::(?: (.*))?$", re.M)
_ONLY_TAGS = re.compile(r"(?:(?:#?\[\[[^\[\]]+\]\]|#[\w/-]++)[, ]*+)++")
_LOGBOOK = re.compile(r"^(?::LOGBOOK:|:END:|CLOCK: \[.*|(?:SCHEDULED|DEADLINE): <.*)[ \t]*$", re.M)
_TRAILING_ID = re.compile(r"(?<=[\s\0])\^(?!\d{1,3}$)([A-Za-z0-9-]{2,})$")
_MAY_HIDE = re.compile(r"%%|<!--|<s|\{\{|::|:LOGBOOK:|: <|\^(?<!\w\^)[A-Za-z0-9-]+\s*$")
_CONTAINERS = {
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "list_item_open": "item",
    "blockquote_open": "quote",
}


class Block(NamedTuple):
    kind: str
    """paragraph, heading, title (of a callout), list, item, quote, fence, table, hr or id."""
    line: int
    text: str = ""
    info: str = ""
    """A heading's level, a fence's language, a list's first number or a callout's kind."""
    children: Sequence["Block"] = ()
    id: str = ""


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if block.children:
            yield from walk(block.children)


def text_block(kind: str, line: int, text: str, info: str = "", block_id: str = "") -> Block:
    """A block of this text without the space around it, and without an id at its end."""
    start = len(text) - len(text.lstrip())
    line, text = line + text.count("\n", 0, start), text.strip()
    if "^" in text and _TRAILING_ID.search(text) and (found := _TRAILING_ID.search(mask(text))):
        text, block_id = text[: found.start()].rstrip(), block_id or found[1]
    return Block(kind, line, text, info, (), block_id)


def opens_callout(block: Block) -> bool:
    return block.kind == "paragraph" and bool(_CALLOUT.match(block.text))


def callout(line: int, children: Sequence[Block]) -> Block | None:
    """The callout that these blocks make, if the first starts with `[!kind]`."""
    first = children[0] if children else None
    found = first and first.kind == "paragraph" and _CALLOUT.match(first.text)
    if not (first and found):
        return None
    title = text_block("title", first.line, found[3])
    body = text_block("paragraph", first.line + 1, first.text[found.end() :], "", first.id)
    opening = [title, body] if body.text else [title._replace(id=title.id or first.id)]
    return Block("quote", line, found[2], found[1].strip(), [*opening, *children[1:]])


class TreeBuilder:
    def __init__(self, lines: Sequence[str], tag: re.Pattern[str]) -> None:
        self.footnotes: dict[str, Block] = {}
        self._lines = lines
        self._tag = tag
        self._numbered: set[int] = set()
        """The lines of the items that Logseq shows with a number."""

    def build(self, tokens: Iterator[Token]) -> list[Block]:
        """The blocks up to the end of the current container."""
        blocks: list[Block] = []
        loose_id = ""
        for token in tokens:
            if token.nesting < 0:
                break
            assert token.map
            line = token.map[0] + 1
            if token.nesting:
                self._add_container(blocks, token, line, self.build(tokens))
            elif token.type not in ("paragraph", "heading"):
                blocks.append(Block(token.type, line, token.content, token.info.strip()))
            elif (block := self._visible(token, line, loose_id)).text:
                loose_id = ""
                if block.text[0] == "[" and (note := _FOOTNOTE.match(block.text)):
                    self.footnotes[note[1]] = block._replace(text=block.text[note.end() :])
                else:
                    blocks.append(block)
            elif blocks and block.id:
                blocks[-1] = blocks[-1]._replace(id=block.id)
            else:
                loose_id = block.id
        return blocks

    def _add_container(
        self, blocks: list[Block], token: Token, line: int, children: list[Block]
    ) -> None:
        if not children:
            return
        kind = _CONTAINERS[token.type]
        if kind == "quote":
            # With no blank line between two callouts, Markdown sees one quote.
            starts = [at for at, child in enumerate(children) if not at or opens_callout(child)]
            for start, end in pairwise([*starts, len(children)]):
                part, top = children[start:end], children[start].line if start else line
                blocks.append(callout(top, part) or Block(kind, top, "", token.info, part))
            return
        first = str(token.attrs.get("start", 1)) if token.tag == "ol" else ""
        if kind == "list" and self._numbered and all(c.line in self._numbered for c in children):
            first = "1"
        block = Block(kind, line, "", first, children)
        above = blocks[-1] if blocks else None
        if above and above.kind == kind == "list" and self._indent(block) > self._indent(above):
            # Two spaces under `1.` are too few for CommonMark, but they do mean a child.
            siblings = above.children[-1].children
            assert isinstance(siblings, list)
            siblings.append(block)
        else:
            blocks.append(block)

    def _indent(self, block: Block) -> int:
        text = self._lines[block.line - 1].expandtabs(4)
        return len(text) - len(text.lstrip("> "))

    def _visible(self, token: Token, line: int, block_id: str) -> Block:
        text = token.content
        if not _MAY_HIDE.search(text):
            return Block(token.type, line, text.strip(), token.tag[1:], (), block_id)

        def hide(found: re.Match[str]) -> str:
            nonlocal block_id
            if self._tag.search(found[0]):  # `tags:: #card`, or the card `dog:: Hund #card`
                return found[2] if _ONLY_TAGS.fullmatch(found[2] or "") else found[0]
            if found[0].rstrip() == "logseq.order-list-type:: number":
                self._numbered.add(line)
            if found[1] == "id":
                block_id = (found[2] or "").strip()
            return ""

        text = without_comments(text)
        if token.type == "paragraph":
            text = _LOGBOOK.sub("", _PROPERTY.sub(hide, text))
        return text_block(token.type, line, text, token.tag[1:], block_id)
