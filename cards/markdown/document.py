"""A note file as a tree of blocks, without its comments, Logseq properties and block ids."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Any, NamedTuple, cast

from markdown_it.token import Token

from cards.markdown.front_matter import split_front_matter
from cards.markdown.parser import PARSER, mask, without_comments

TEXT_KINDS = ("paragraph", "heading", "title")

# Control characters, and the signs that stand for cloze gaps while a card is rendered.
_RESERVED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff\u2e00-\u2e03]")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f]")
_BULLET = re.compile(r"(^[-+*\d.) \t>]*+(```|~~~).*?^[ \t>]*\2)|^([ \t>]*)[•◦▪‣][ \t]", re.M | re.S)
_CALLOUT = re.compile(r"\[!([^\[\]\n|]+)(?:\|[^\]\n]*)?\]([+-]?)[ \t]*(.*)\n?")
_PROPERTY = re.compile(r"^([\w.-]+)::(?: (.*))?$", re.M)
_ONLY_TAGS = re.compile(r"(?:(?:#?\[\[[^\[\]]+\]\]|#[\w/-]++)[, ]*+)++")
_LOGBOOK = re.compile(r"^(?::LOGBOOK:|:END:|CLOCK: \[.*|(?:SCHEDULED|DEADLINE): <.*)[ \t]*$", re.M)
_TRAILING_ID = re.compile(r"(?<=[\s\0])\^(?!\d{1,3}$)([A-Za-z0-9-]{2,})$")
_MAY_HIDE = re.compile(r"%%|<!--|<s|\{\{|::|:LOGBOOK:|: <|\^(?<!\w\^)[A-Za-z0-9-]+\s*$")


@dataclass(slots=True)  # quicker to make and to read than a named tuple. Never change one.
class Block:
    kind: str
    """paragraph, heading, title (of a callout), list, item, quote, code, table, hr or id."""
    line: int
    text: str = ""
    """Its Markdown. For a callout, the `+` or `-` that folds it."""
    info: str = ""
    """A heading's level, code's language, a list's first number or a callout's kind."""
    children: Sequence["Block"] = ()
    id: str = ""


class Document(NamedTuple):
    blocks: Sequence[Block]
    lines: Sequence[str]
    footnotes: Mapping[str, Sequence[Block]]
    references: Mapping[str, Any]
    is_copied: bool
    """From a rendered page, so that its callouts have no `>` and its titles no `#`."""
    open_fences: Sequence[int]
    """The lines of code blocks that never close, and hold a tag."""

    def follows_directly(self, block: Block) -> bool:
        """Whether no blank line stands above the block."""
        return block.line > 1 and bool(self.lines[block.line - 2].strip("> \t"))


def normalised(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _RESERVED.sub("", text if text.isascii() else _ODD_SPACE.sub(" ", text))


def parse(text: str, tag: re.Pattern[str]) -> Document:
    return parse_body(split_front_matter(normalised(text))[1], tag)


def parse_body(text: str, tag: re.Pattern[str]) -> Document:
    """For text that is normalised, and has no front matter."""
    if any(bullet in text for bullet in "•◦▪‣"):
        text = _BULLET.sub(lambda found: found[1] or f"{found[3]}- ", text)
    env: dict[str, Any] = {"tag": tag, "references": {}}
    tree = _TreeBuilder(text.split("\n"), tag)
    blocks = tree.build(iter(PARSER.parse(text, env)))
    if is_copied := any(map(_opens_callout, blocks)):
        blocks = _restore_copied(blocks, tag)
    return Document(
        blocks,
        tree.lines,
        tree.footnotes,
        env["references"],
        is_copied,
        tree.open_fences,
    )


def parse_part(text: str, line: int, tag: re.Pattern[str]) -> list[Block]:
    """The blocks of some lines of a note, of which the first has this number."""

    def moved(blocks: Sequence[Block]) -> list[Block]:
        return [replace(b, line=b.line + line - 1, children=moved(b.children)) for b in blocks]

    return moved(parse_body(text, tag).blocks)


def walk(blocks: Iterable[Block]) -> list[Block]:
    found = []
    for block in blocks:
        found.append(block)
        if block.children:
            found += walk(block.children)
    return found


def has_tag(tag: re.Pattern[str], text: str) -> bool:
    """Anywhere, even in code. Most text has no `#` or `[`, which is quicker to see."""
    return ("#" in text or "[" in text) and bool(tag.search(text))


def mentions(tag: re.Pattern[str], blocks: Iterable[Block]) -> bool:
    """Whether any of the blocks `has_tag`."""
    for block in blocks:
        if mentions(tag, block.children) if block.children else has_tag(tag, block.text):
            return True
    return False


def section(heading: Block, following: Iterable[Block]) -> Iterator[Block]:
    """The blocks up to the next heading of the same level or above."""
    return takewhile(lambda block: block.kind != "heading" or block.info > heading.info, following)


def text_block(kind: str, line: int, text: str, info: str = "", block_id: str = "") -> Block:
    """A block of this text without the space around it, and without an id at its end."""
    start = len(text) - len(text.lstrip())
    line, text = line + text.count("\n", 0, start), text.strip()
    if "^" in text and _TRAILING_ID.search(text) and (found := _TRAILING_ID.search(mask(text))):
        text, block_id = text[: found.start()].rstrip(), block_id or found[1]
    return Block(kind, line, text, info, (), block_id)


class _TreeBuilder:
    def __init__(self, lines: Sequence[str], tag: re.Pattern[str]) -> None:
        self.lines = lines
        self.footnotes: dict[str, Sequence[Block]] = {}
        self.open_fences: list[int] = []
        self._tag = tag
        self._numbered: set[int] = set()
        """The lines of the items that Logseq shows with a number."""

    def build(self, tokens: Iterator[Token]) -> list[Block]:
        """The blocks up to the end of the current container."""
        blocks: list[Block] = []
        loose_id = ""  # from properties that stand above their text
        for token in tokens:
            if token.nesting < 0:
                break
            assert token.map
            line, last_line = token.map[0] + 1, token.map[1]
            if token.type in ("paragraph", "heading"):
                block = self._visible(token.type, line, token.content, token.info, loose_id)
                if block.text:
                    blocks.append(block)
                    loose_id = ""
                elif blocks and block.id:
                    blocks[-1] = replace(blocks[-1], id=block.id)
                else:
                    loose_id = block.id
            elif token.type == "flat_list":
                if items := self._flat_items(token.content, line):
                    self._add_container(blocks, token, line, items)
            elif not token.nesting:
                kind = "code" if token.type in ("fence", "code_block") else token.type
                blocks.append(Block(kind, line, token.content, token.info.strip()))
                if token.type == "fence" and self._tag.search(token.content):
                    code_lines = token.content.removesuffix("\n").count("\n") + 1
                    if line + code_lines == last_line:  # no line is left to close it
                        self.open_fences.append(line)
            elif children := self.build(tokens):
                self._add_container(blocks, token, line, children)
        return blocks

    def _flat_items(self, text: str, first: int) -> list[Block]:
        lines = enumerate(text.split("\n"), first)
        blocks = [self._visible("paragraph", line, item, "", "") for line, item in lines]
        return [Block("item", block.line, "", "", [block]) for block in blocks if block.text]

    def _add_container(
        self, blocks: list[Block], token: Token, line: int, children: list[Block]
    ) -> None:
        if token.type == "list_item_open":
            blocks.append(Block("item", line, "", "", children))
        elif token.type == "blockquote_open":
            # With no blank line between two callouts, Markdown sees one quote.
            starts = [at for at, child in enumerate(children) if not at or _opens_callout(child)]
            for start, end in pairwise([*starts, len(children)]):
                part, top = children[start:end], children[start].line if start else line
                blocks.append(_callout(top, part) or Block("quote", top, "", token.info, part))
        elif token.type == "footnote_reference_open":
            # Cards that are indented below a footnote are no part of it.
            end = 1 if mentions(self._tag, children) else len(children)
            self.footnotes[token.meta["label"]] = children[:end]
            blocks += children[end:]
        else:
            first = str(token.attrs.get("start", 1)) if token.tag == "ol" else ""
            if self._numbered and all(item.line in self._numbered for item in children):
                first = "1"
            if (
                blocks
                and blocks[-1].kind == "list"
                and self._indent(line) > self._indent(blocks[-1].line)
            ):
                # Two spaces under `1.` are too few for CommonMark, but they do mean a child.
                blocks = cast(list[Block], blocks[-1].children[-1].children)
            blocks.append(Block("list", line, "", first, children))

    def _indent(self, line: int) -> int:
        text = self.lines[line - 1].expandtabs(4)
        return len(text) - len(text.lstrip("> "))

    def _visible(self, kind: str, line: int, text: str, level: str, block_id: str) -> Block:
        """The block without its comments and its Logseq properties."""
        if not _MAY_HIDE.search(text):
            return Block(kind, line, text.strip(), level, (), block_id)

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
        if kind == "paragraph":
            text = _LOGBOOK.sub("", _PROPERTY.sub(hide, text))
        return text_block(kind, line, text, level, block_id)


def _opens_callout(block: Block) -> bool:
    return block.kind == "paragraph" and bool(_CALLOUT.match(block.text))


def _callout(line: int, children: Sequence[Block]) -> Block | None:
    """The callout that these blocks make, if the first starts with `[!kind]`."""
    first = children[0] if children else None
    found = first and first.kind == "paragraph" and _CALLOUT.match(first.text)
    if not (first and found):
        return None
    title = text_block("title", first.line, found[3])
    body = text_block("paragraph", first.line + 1, first.text[found.end() :], "", first.id)
    opening = [title, body] if body.text else [replace(title, id=title.id or first.id)]
    return Block("quote", line, found[2], found[1].strip(), [*opening, *children[1:]])


def _restore_copied(blocks: Sequence[Block], tag: re.Pattern[str]) -> list[Block]:
    """Gives text that was copied from a rendered page its headings and callouts back."""
    has_headings = any(block.kind == "heading" for block in blocks)
    groups: list[list[Block]] = []
    for block in blocks:
        if not has_headings and _is_bare_title(block, tag):
            block = replace(block, kind="heading", info="2")
        inside = groups and _opens_callout(groups[-1][0])
        if inside and block.kind not in ("heading", "hr") and not _opens_callout(block):
            groups[-1].append(block)
        else:
            groups.append([block])
    return [_callout(group[0].line, group) or group[0] for group in groups]


def _is_bare_title(block: Block, tag: re.Pattern[str]) -> bool:
    text = block.text
    if block.kind != "paragraph" or "\n" in text or len(text.split()) > 5 or tag.search(text):
        return False
    if text.rstrip('*_"”“»)')[-1:] in ".!?:;,…。！？：" or text.startswith(("[!", "![")):
        return False
    is_formula = "=" in text or "$$" in text or ": $" in text
    return not is_formula and any(character.isalpha() for character in mask(text))
