"""Splits tagged paragraphs and headings into questions and what follows them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from cards.extract.tags import Mark, find_marks
from cards.markdown.blocks import Block, text_block
from cards.markdown.spans import mask

TEXT_KINDS = ("paragraph", "heading", "title")
_SEPARATOR = re.compile(r"(?<!\S):::?(?!\S)")
_TIGHT_SEPARATOR = re.compile(":::?|：：")
_CLOZE = re.compile(r"\{\{c(?:\d|loze)")


@dataclass(slots=True)
class Question:
    blocks: list[Block]
    mark: Mark
    line: int
    """Where the tag is."""
    rest: list[Block]
    """What is left of its paragraph."""
    one_line: bool
    id: str

    @property
    def heading(self) -> Block | None:
        return self.blocks[0] if self.blocks and self.blocks[0].kind == "heading" else None


Piece = Block | Question


def may_hold_card(block: Block, tag: re.Pattern[str]) -> bool:
    for child in block.children:
        if may_hold_card(child, tag) if child.children else tag.search(child.text):
            return True
    return False


def holds_card(block: Block, tag: re.Pattern[str]) -> bool:
    if block.kind in TEXT_KINDS:
        return bool(find_marks(block.text, tag))
    return may_hold_card(block, tag) and any(holds_card(child, tag) for child in block.children)


def split(blocks: Sequence[Block], tag: re.Pattern[str]) -> list[Piece]:
    pieces: list[Piece] = []
    for block in blocks:
        marks = find_marks(block.text, tag) if block.kind in TEXT_KINDS else None
        if not marks:
            pieces.append(block)
            continue
        for piece in _split_text(block, marks):
            if isinstance(piece, Question) and not piece.blocks and block.kind == "paragraph":
                piece.blocks = _take_question(pieces, tag)
                piece.id = piece.id or next((b.id for b in piece.blocks if b.id), "")
            pieces.append(piece)
    return pieces


def split_one_line(block: Block, tight: bool = False) -> tuple[Block, Block] | None:
    """The two sides of `Question :: answer`."""
    if block.kind not in TEXT_KINDS or _CLOZE.search(block.text):
        return None
    found = (_TIGHT_SEPARATOR if tight else _SEPARATOR).search(mask(block.text))
    if not found:
        return None
    question = block._replace(text=block.text[: found.start()].strip())
    answer = text_block("paragraph", block.line, block.text[found.end() :])
    return (question, answer) if question.text and answer.text else None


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


def _split_text(block: Block, marks: list[Mark]) -> Iterator[Piece]:
    text = block.text
    visible = mask(text) if "\n" in text else text
    marks = [marks[0], *(b for a, b in pairwise(marks) if "\n" in visible[a.start : b.start])]
    starts = [_question_start(block, visible, marks, index) for index in range(len(marks))]
    if text[: starts[0]].strip():
        yield text_block("paragraph", block.line, text[: starts[0]])
    line, counted = block.line, 0
    for mark, start, end in zip(marks, starts, [*starts[1:], len(text)], strict=True):
        line, counted = line + text.count("\n", counted, start), start
        tag_line = line + text.count("\n", start, mark.start)
        before, after = text[start : mark.start].rstrip(), text[mark.end : end]
        if before.endswith(("(", "（")) and mark.closers.startswith((")", "）")):
            before = before[:-1].rstrip() + mark.closers[1:]
        elif before:
            before += mark.closers
        else:
            # The tag leads, as in `#card Why?`.
            before, newline, after = after.partition("\n")
            after = newline + after
        asked = text_block(block.kind, line, before, block.info)
        rest = text_block("paragraph", tag_line, after.removeprefix("::"))
        block_id = mark.block_id or (block.id if end == len(text) else "") or asked.id or rest.id
        remainder = [rest] if rest.text else []
        sides = _one_line(asked, bool(remainder))
        if not sides:
            yield Question(
                [asked] if asked.text else [], mark, tag_line, remainder, False, block_id
            )
        else:
            on_line = [rest] if rest.text and rest.line == tag_line else []
            yield Question([sides[0]], mark, tag_line, [sides[1], *on_line], True, block_id)
            yield from remainder[len(on_line) :]


def _one_line(asked: Block, has_answer: bool) -> tuple[Block, Block] | None:
    if "::" not in asked.text or "\n" in asked.text or (has_answer and asked.text.endswith("?")):
        return None
    return split_one_line(asked)


def _question_start(block: Block, visible: str, marks: list[Mark], index: int) -> int:
    mark = marks[index]
    start = visible.rfind("\n", 0, mark.start) + 1
    if not start:
        return 0
    own = block.text[start : mark.start]
    if index == 0:
        return start if _SEPARATOR.search(visible, start, mark.start) else 0
    if own.strip() or visible[mark.end : mark.end + 1] not in ("", "\n"):
        return start
    above = visible.rfind("\n", 0, start - 1) + 1
    return above if above > marks[index - 1].start else start
