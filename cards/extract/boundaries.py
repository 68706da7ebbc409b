"""Cuts the cards out of a note."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cards.extract import answers
from cards.extract.questions import (
    TEXT_KINDS,
    Piece,
    Question,
    may_hold_card,
    split,
    split_one_line,
)
from cards.extract.tags import Mark, find_marks
from cards.markdown.blocks import Block, text_block
from cards.markdown.document import Document
from cards.markdown.spans import mask

Trail = tuple[Block, ...]


class Cut(NamedTuple):
    question: Sequence[Block]
    answer: Sequence[Block]
    trail: Trail
    mark: Mark
    line: int
    block_id: str

    def extent(self) -> tuple[int, int, int]:
        last = (self.answer or self.question)[-1]
        while last.children:
            last = last.children[-1]
        end = max(last.line + last.text.count("\n") + (last.kind == "fence"), self.line)
        return self.question[0].line, self.answer[0].line if self.answer else end + 1, end


class Cutter:
    def __init__(self, document: Document, tag: re.Pattern[str]) -> None:
        self.table_lines: list[int] = []
        """Where tags stand in tables, which hold no cards."""
        self._document = document
        self._tag = tag

    def cuts(self) -> Iterator[Cut]:
        return self._within(Block("note", 1, children=self._document.blocks), (), "")

    def _within(self, parent: Block, trail: Trail, closing_id: str) -> Iterator[Cut]:
        """`closing_id` is that of the id line below `parent`, which its last card takes."""
        pieces = split(parent.children, self._tag)
        questions = [index for index, piece in enumerate(pieces) if isinstance(piece, Question)]
        crumbs: list[Block] = []
        for index, piece in enumerate(pieces):
            crumb = piece if isinstance(piece, Block) else next(iter(piece.blocks), None)
            if crumb and crumb.kind == "heading":
                while crumbs and crumbs[-1].kind == "heading" and crumbs[-1].info >= crumb.info:
                    crumbs.pop()
            if isinstance(piece, Question):
                cut = self._cut(parent, pieces, index, questions, (*trail, *crumbs))
                yield (
                    cut._replace(block_id=closing_id)
                    if closing_id and (index == questions[-1] and not cut.block_id)
                    else cut
                )
            elif piece.children:
                below = pieces[index + 1] if index + 1 < len(pieces) else None
                next_id = below.text if isinstance(below, Block) and below.kind == "id" else ""
                if may_hold_card(piece, self._tag):
                    inherited = closing_id if below is None and parent.kind == "list" else ""
                    yield from self._within(piece, (*trail, *crumbs), next_id or inherited)
            elif piece.kind == "table":
                rows = enumerate(piece.text.split("\n"), piece.line)
                self.table_lines += [line for line, row in rows if find_marks(row, self._tag)]
            names_item = index == 0 and parent.kind == "item"
            is_text = crumb and crumb.text and crumb.kind in TEXT_KINDS
            if crumb and is_text and (crumb.kind != "paragraph" or names_item):
                crumbs.append(crumb)

    def _cut(
        self, parent: Block, pieces: list[Piece], index: int, questions: list[int], trail: Trail
    ) -> Cut:
        question = pieces[index]
        assert isinstance(question, Question)
        following = (pieces[later] for later in range(index + 1, len(pieces)))
        front, rest = question.blocks, question.rest
        if parent.kind == "item":
            body = list(answers.until_next_question(following))
            if index == questions[0]:
                front, rest, body = self._item_sides(pieces[:index], question, body)
        elif parent.kind == "quote":
            front = _in_callout(parent, pieces, index, questions[0])
            body = [] if question.one_line else list(answers.until_next_card(following, self._tag))
        else:
            body = list(self._below(question, answers.until_next_card(following, self._tag)))
        answer, closing_id = answers.close(rest, body)
        if not answer and front and (sides := _tight_sides(question)):
            front, answer = [sides[0]], [sides[1]]
        if not front and trail and parent.kind == "item":
            front, trail = [trail[-1]], trail[:-1]
        # What is on the front as setup needs no place in the trail.
        trail = tuple(crumb for crumb in trail if not front or crumb.line < front[0].line)
        last_id = answer[-1].id if answer else ""
        return Cut(
            front, answer, trail, question.mark, question.line, question.id or closing_id or last_id
        )

    def _below(self, question: Question, following: Iterator[Block]) -> Iterator[Block]:
        if heading := question.heading:
            return answers.section(heading, following)
        if question.one_line:
            below = next(following, None)
            return iter([below] if below and below.kind == "id" else [])
        if question.rest and not answers.is_separator(question.rest[0]):
            return answers.attached(self._document, following)
        return answers.passage(following)

    def _item_sides(
        self, before: list[Piece], question: Question, body: list[Block]
    ) -> tuple[list[Block], list[Block], list[Block]]:
        """An item asks its own text, and its children answer."""
        lead = [piece for piece in before if isinstance(piece, Block)]
        front = [*([] if any(b.kind == "list" for b in lead) else lead), *question.blocks]
        children = next((at for at, block in enumerate(body) if block.kind == "list"), None)
        answered = question.rest and question.rest[0].line == question.line
        if children is None or answered or question.one_line:
            return front, question.rest, body
        own = 0
        while own < children and self._document.follows_directly(body[own]):
            own += 1
        question.id = question.id or next((block.id for block in body[:own] if block.id), "")
        return [*front, *question.rest, *body[:own]], [], body[own:]


def _tight_sides(question: Question) -> tuple[Block, Block] | None:
    """`Question::answer` is a card only where nothing else answers: it could be `std::vector`."""
    return split_one_line(question.blocks[0], tight=True) if len(question.blocks) == 1 else None


def _in_callout(callout: Block, pieces: list[Piece], index: int, first: int) -> list[Block]:
    """The question under its callout's title and setup, but without the cards before it."""
    question, opening = pieces[index], pieces[first]
    assert isinstance(question, Question) and isinstance(opening, Question)
    setup = [piece for piece in pieces[:first] if isinstance(piece, Block)]
    if index > first and opening.blocks and opening.blocks[0].kind == "paragraph":
        lead = opening.blocks[0]
        if (cut := mask(lead.text).rfind("\n")) > 0:
            setup.append(text_block("paragraph", lead.line, lead.text[:cut]))
    children = [*setup, *question.blocks]
    return [callout._replace(children=children)] if children or callout.info else []
