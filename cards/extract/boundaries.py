"""Where each `#card` starts and ends, for each place that its tag can stand in."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, takewhile

from cards.extract.card import ParsedCard
from cards.extract.questions import (
    Piece,
    Question,
    find_tags,
    holds_card,
    split_one_line,
    split_questions,
)
from cards.markdown.document import TEXT_KINDS, Block, Document, mentions, section, text_block
from cards.markdown.parser import mask

_ANSWER_CALLOUTS = {"answer", "solution", "proof", "success", "check", "done"}
# The line between question and answer in notes for Obsidian's Spaced Repetition plugin.
_DIVIDER_LINE = re.compile(r"\?\??[ \t]*(?=\n|$)")
_FIGURE = re.compile(r"\$\$|\\\[|\\begin\{|!\[|<img|<table|\$[^$]+\$[.,]?$")

Crumbs = tuple[Block, ...]


class CardFinder:
    def __init__(self, document: Document, tag: re.Pattern[str]) -> None:
        self.reports = [
            (line, "no cards below: this code block never closes") for line in document.open_fences
        ]
        self._document = document
        self._tag = tag

    def cards(self) -> Iterator[ParsedCard]:
        return self._within(Block("note", 1, children=self._document.blocks), (), "")

    def _within(self, parent: Block, above: Crumbs, id_below: str) -> Iterator[ParsedCard]:
        """`id_below` is from an id line below `parent`. The last card in `parent` takes it."""
        pieces = split_questions(parent.children, self._tag)
        questions = [index for index, piece in enumerate(pieces) if isinstance(piece, Question)]
        crumbs: list[Block] = []
        for index, piece in enumerate(pieces):
            crumb = piece if isinstance(piece, Block) else next(iter(piece.blocks), None)
            if crumb and crumb.kind == "heading":
                while crumbs and crumbs[-1].kind == "heading" and crumbs[-1].info >= crumb.info:
                    crumbs.pop()
            if isinstance(piece, Question):
                card = self._card(parent, pieces, index, questions[0], (*above, *crumbs))
                takes_id = id_below and index == questions[-1] and not card.block_id
                yield replace(card, block_id=id_below) if takes_id else card
            elif piece.children and mentions(self._tag, piece.children):
                below = pieces[index + 1] if index + 1 < len(pieces) else None
                next_id = below.text if isinstance(below, Block) and below.kind == "id" else ""
                inherited = id_below if below is None and parent.kind == "list" else ""
                yield from self._within(piece, (*above, *crumbs), next_id or inherited)
            elif piece.kind == "table":
                for line, row in enumerate(piece.text.split("\n"), piece.line):
                    if find_tags(row, self._tag):
                        self.reports.append((line, "no card: the tag is in a table"))
            names_item = index == 0 and parent.kind == "item"
            is_text = crumb and crumb.text and crumb.kind in TEXT_KINDS
            if crumb and is_text and (crumb.kind != "paragraph" or names_item):
                crumbs.append(crumb)

    def _card(
        self, parent: Block, pieces: list[Piece], index: int, first: int, above: Crumbs
    ) -> ParsedCard:
        """The card of the question at `index`. The parent's first question is at `first`."""
        question = pieces[index]
        assert isinstance(question, Question)
        following = _until_next_question(pieces, index + 1)
        front, answer_start = question.blocks, question.answer_start
        if parent.kind == "item":
            body = list(following)
            if index == first:
                front, answer_start, body = self._item_sides(pieces[:index], question, body)
        elif parent.kind == "quote":
            front = _in_callout(parent, pieces, index, first)
            body = [] if question.one_line else list(self._until_next_card(following))
        else:
            body = list(self._answer_below(question, self._until_next_card(following)))
        hint = []
        if (
            parent.kind != "quote"
            and not answer_start
            and body[1:]
            and _is_hint(body[0])
            and body[1].kind != "id"
        ):
            hint = [body.pop(0)]
        answer, closing_id = _trimmed_answer(answer_start, body)
        # `Question::answer` is a card only where nothing else answers: it could be `std::vector`.
        is_alone = not answer and len(question.blocks) == 1
        if is_alone and (sides := split_one_line(question.blocks[0], tight=True)):
            front, answer = [sides[0]], [sides[1]]
            question.one_line, question.is_two_way = True, sides[2]
        if not front and above and parent.kind == "item":
            front, above = [above[-1]], above[:-1]
        # What is on the front as setup needs no place in the trail.
        crumbs = [crumb.text for crumb in above if not front or crumb.line < front[0].line]
        block_id = question.block_id or closing_id or (answer[-1].id if answer else "")
        group = question.group
        modes = group.modes | {"two-way"} if question.is_two_way else group.modes
        return ParsedCard(
            front,
            answer,
            question.line,
            crumbs,
            modes,
            group.tags,
            block_id,
            hint=hint,
            is_one_line=question.one_line,
            is_item=parent.kind == "item",
        )

    def _until_next_card(self, following: Iterable[Block]) -> Iterator[Block]:
        for block in following:
            if holds_card(block, self._tag):
                is_list = block.kind in ("list", "item")
                if is_list and (above := list(self._until_next_card(block.children))):
                    yield replace(block, children=above)
                return
            yield block

    def _answer_below(self, question: Question, following: Iterator[Block]) -> Iterable[Block]:
        if question.blocks and question.blocks[0].kind == "heading":
            return section(question.blocks[0], following)
        if question.one_line:
            return [below for below in islice(following, 1) if below.kind == "id"]
        if question.answer_start and not _DIVIDER_LINE.fullmatch(question.answer_start[0].text):
            return takewhile(self._is_attached, following)
        below = list(islice(following, 1))
        if below and below[0].kind == "heading" and self._document.follows_directly(below[0]):
            return [*below, *section(below[0], following)]
        if below and _is_hint(below[0]):
            answer = list(_passage(following))
            return [*below, *answer] if answer else _passage(below)
        return _passage(chain(below, following))

    def _is_attached(self, block: Block) -> bool:
        """Whether it belongs to the paragraph above, as lists, maths, code and pictures do."""
        if block.kind == "paragraph":
            return self._document.follows_directly(block) or bool(_FIGURE.match(block.text))
        if block.kind == "quote":
            return self._document.follows_directly(block) and not block.info
        return block.kind in ("list", "code", "table", "id")

    def _item_sides(
        self, before: list[Piece], question: Question, body: list[Block]
    ) -> tuple[list[Block], list[Block], list[Block]]:
        """An item asks its own text, and its children answer.

        Gives the question, the start of the answer, and the blocks after that.
        """
        lead = [piece for piece in before if isinstance(piece, Block)]
        front = [*([] if any(b.kind == "list" for b in lead) else lead), *question.blocks]
        children = next((at for at, block in enumerate(body) if block.kind == "list"), None)
        answered = question.answer_start and question.answer_start[0].line == question.line
        if children is None or answered or question.one_line:
            return front, question.answer_start, body
        own = 0
        while own < children and self._document.follows_directly(body[own]):
            own += 1
        question.block_id = question.block_id or next(
            (block.id for block in body[:own] if block.id), ""
        )
        return [*front, *question.answer_start, *body[:own]], [], body[own:]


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
    return [replace(callout, children=children)] if children or callout.info else []


def _until_next_question(pieces: Sequence[Piece], start: int) -> Iterator[Block]:
    for index in range(start, len(pieces)):
        if isinstance(piece := pieces[index], Question):
            return
        yield piece


def _is_hint(block: Block) -> bool:
    return block.kind == "quote" and block.info.lower() == "hint"


def _passage(following: Iterable[Block]) -> Iterator[Block]:
    """Everything up to the next heading, rule or callout, unless that callout is the answer."""
    for index, block in enumerate(following):
        if block.kind in ("heading", "hr"):
            return
        if block.kind == "quote" and block.info:
            if index == 0 and (block.text == "-" or block.info.lower() in _ANSWER_CALLOUTS):
                yield block
            return
        yield block


def _trimmed_answer(
    answer_start: Iterable[Block], following: Iterable[Block]
) -> tuple[list[Block], str]:
    """The answer up to a block id, and that id."""
    answer, block_id = list(answer_start), ""
    for block in following:
        if block.kind != "id":
            answer.append(block)
            continue
        block_id = block_id or block.text
        if answer:
            break
    # A last rule or heading leads in to what comes next, unless an id shows that it is the answer.
    is_only_headings = block_id and all(block.kind == "heading" for block in answer)
    while answer and answer[-1].kind in ("hr", "heading") and not is_only_headings:
        answer.pop()
    while answer and answer[0].kind == "hr":
        answer.pop(0)
    if (
        answer
        and answer[0].kind == "paragraph"
        and (divider := _DIVIDER_LINE.match(answer[0].text))
    ):
        first = text_block(
            "paragraph", answer[0].line, answer[0].text[divider.end() :], "", answer[0].id
        )
        answer[:1] = [first] if first.text else []
    return answer, block_id
