"""Finds the card tags in paragraphs and headings, and splits the questions off there."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from cards.extract.tags import HASHTAG, anki_tag
from cards.markdown.document import TEXT_KINDS, Block, has_tag, mentions, text_block
from cards.markdown.parser import mask

_HASHTAGS = re.compile(HASHTAG)
_AFTER = re.compile(
    rf"(?P<tags>(?:[ \t,]*+{HASHTAG})*+)(?P<closers>[*_=~?!.)？！。）]*+)(?::(?!:)|[：，])?"
    r"(?:[ \t]+\^(?P<id>[\w-]+)(?=[ \t]*(?:\n|$)))?[ \t]*"
)
_TAGS_BEFORE = re.compile(rf"(?<!\S)(?:{HASHTAG}[ \t,]*+)++$")
_LOOK_BACK = 400
_SPACED_COLONS = re.compile(r"(?<!\S):::?(?!\S)")
_COLONS = re.compile(":::?|：：")
_CLOZE = re.compile(r"\{\{c(?:\d|loze)")


@dataclass(slots=True)
class TagGroup:
    """A card tag with the tags beside it."""

    start: int
    end: int
    modes: frozenset[str]
    """As in `ParsedCard`."""
    tags: tuple[str, ...]
    closers: str
    """What closes the question after the tag, as in `**Why #card**`."""
    block_id: str


@dataclass(slots=True)
class Question:
    """The text that a tag marks. It takes the place of its paragraph among the blocks."""

    blocks: list[Block]
    group: TagGroup
    line: int
    """Where the tag is."""
    answer_start: list[Block]
    """What is left of its paragraph, which starts the answer."""
    one_line: bool
    """Whether it is written as `Question :: answer`."""
    block_id: str
    is_two_way: bool = False
    """Whether it is written as `Question ::: answer`."""


Piece = Block | Question


def find_tags(text: str, pattern: re.Pattern[str]) -> list[TagGroup]:
    """The card tags in prose, each with the other tags beside it."""
    groups: list[TagGroup] = []
    visible = None
    done = 0
    while found := pattern.search(text, done):
        # Code, maths or a URL cannot hold a last word that is only the tag, which spares the mask.
        head = text[: found.start()] if found.end() == len(text) else ""
        is_last_word = head.endswith(" ") and "#" not in head
        visible = visible or (text if is_last_word else mask(text))
        start, floor, done = found.start(), groups[-1].end if groups else 0, found.end()
        if visible[start] == "\0":
            continue
        after = _AFTER.match(text, done)
        assert after
        beside = after["tags"]
        floor = max(floor, start - _LOOK_BACK)
        if text.find("#", floor, start) >= 0 and (
            before := _TAGS_BEFORE.search(text, floor, start)
        ):
            start = before.start() if visible[before.start()] == "#" else start
            beside = f"{text[start : found.start()]} {beside}"
        modes, tags = set(), []
        for tag in (found[0], *_HASHTAGS.findall(beside)):
            if tag.lower() in ("#reversed", "#[[reversed]]"):
                modes.add("two-way")
            elif not (card_tag := pattern.fullmatch(tag)):
                tags.append(anki_tag(tag[1:].strip("[]")))
            elif card_tag[1]:
                modes.add(card_tag[1].lower())
        done = after.end()
        groups.append(
            TagGroup(
                start, done, frozenset(modes), tuple(tags), after["closers"], after["id"] or ""
            )
        )
    return groups


def without_tags(text: str, pattern: re.Pattern[str]) -> str:
    pieces, done = [], 0
    for group in find_tags(text, pattern):
        pieces.append(text[done : group.start].rstrip(" \t") + group.closers + " ")
        done = group.end
    return "".join(pieces) + text[done:]


def holds_card(block: Block, tag: re.Pattern[str]) -> bool:
    if block.kind in TEXT_KINDS:
        return has_tag(tag, block.text) and bool(find_tags(block.text, tag))
    return mentions(tag, block.children) and any(holds_card(child, tag) for child in block.children)


def split_questions(blocks: Sequence[Block], tag: re.Pattern[str]) -> list[Piece]:
    """The blocks, with each tagged one replaced by its questions and the text around them."""
    pieces: list[Piece] = []
    for block in blocks:
        may_ask = block.kind in TEXT_KINDS and has_tag(tag, block.text)
        if not (may_ask and (groups := find_tags(block.text, tag))):
            pieces.append(block)
            continue
        for piece in _split_text(block, groups):
            if isinstance(piece, Question) and not piece.blocks and block.kind == "paragraph":
                piece.blocks = _take_question(pieces, tag)
                piece.block_id = piece.block_id or next((b.id for b in piece.blocks if b.id), "")
            pieces.append(piece)
    return pieces


def split_one_line(block: Block, tight: bool = False) -> tuple[Block, Block, bool] | None:
    """The two sides of `Question :: answer`, and whether three colons part them."""
    if block.kind not in TEXT_KINDS or _CLOZE.search(block.text):
        return None
    found = (_COLONS if tight else _SPACED_COLONS).search(mask(block.text))
    if not found:
        return None
    question = replace(block, text=block.text[: found.start()].strip())
    answer = text_block("paragraph", block.line, block.text[found.end() :])
    return (question, answer, len(found[0]) == 3) if question.text and answer.text else None


def _take_question(pieces: list[Piece], tag: re.Pattern[str]) -> list[Block]:
    """A tag on a line of its own asks what stands above it."""
    above = pieces[-1] if pieces else None
    if not isinstance(above, Block) or above.kind in ("hr", "id") or holds_card(above, tag):
        return []
    pieces.pop()
    lead = pieces[-1] if pieces else None
    is_prose = above.kind in TEXT_KINDS and not above.text.startswith(("$$", "\\[", "!["))
    if not is_prose and isinstance(lead, Block) and lead.kind == "paragraph":
        pieces.pop()
        return [lead, above]
    return [above]


def _split_text(block: Block, groups: list[TagGroup]) -> Iterator[Piece]:
    """Each tagged line of a paragraph starts a question. A second tag on a line does not."""
    text = block.text
    starts = [0]
    if "\n" in text:
        visible = mask(text)
        groups = [
            groups[0],
            *(b for a, b in pairwise(groups) if "\n" in visible[a.start : b.start]),
        ]
        starts = [_question_start(block, visible, groups, index) for index in range(len(groups))]
    if text[: starts[0]].strip():
        yield text_block("paragraph", block.line, text[: starts[0]])
    line, counted = block.line, 0
    for group, start, end in zip(groups, starts, [*starts[1:], len(text)], strict=False):
        line, counted = line + text.count("\n", counted, start), start
        tag_line = line + text.count("\n", start, group.start)
        before, after = text[start : group.start].rstrip(), text[group.end : end]
        if before.endswith(("(", "（")) and group.closers.startswith((")", "）")):
            before = before[:-1].rstrip() + group.closers[1:]
        elif before:
            before += group.closers
        else:
            # The tag leads, as in `#card Why?`.
            before, newline, after = after.partition("\n")
            after = newline + after
        asked = text_block(block.kind, line, before, block.info)
        answer_start = text_block("paragraph", tag_line, after.removeprefix("::"))
        block_id = (
            group.block_id or (block.id if end == len(text) else "") or asked.id or answer_start.id
        )
        remainder = [answer_start] if answer_start.text else []
        is_answered_below = remainder and asked.text.endswith("?")
        may_be_one_line = "::" in asked.text and "\n" not in asked.text and not is_answered_below
        if not (may_be_one_line and (sides := split_one_line(asked))):
            yield Question(
                [asked] if asked.text else [], group, tag_line, remainder, False, block_id
            )
        else:
            on_line = [answer_start] if answer_start.text and answer_start.line == tag_line else []
            yield Question(
                [sides[0]], group, tag_line, [sides[1], *on_line], True, block_id, sides[2]
            )
            yield from remainder[len(on_line) :]


def _question_start(block: Block, visible: str, groups: list[TagGroup], index: int) -> int:
    """The first question takes all the lines above it. A later one takes only one line."""
    group = groups[index]
    start = visible.rfind("\n", 0, group.start) + 1
    if not start:
        return 0
    own = block.text[start : group.start]
    if index == 0:
        return start if _SPACED_COLONS.search(visible, start, group.start) else 0
    if own.strip() or visible[group.end : group.end + 1] not in ("", "\n"):
        return start
    above = visible.rfind("\n", 0, start - 1) + 1
    return above if above > groups[index - 1].start else start
