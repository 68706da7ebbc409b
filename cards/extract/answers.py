"""Where an answer ends, for each place that a tag can stand in."""

import re
from collections.abc import Iterable, Iterator

from cards.extract.questions import Piece, Question, holds_card
from cards.markdown.blocks import Block, text_block
from cards.markdown.document import Document

_ANSWER_CALLOUTS = {"answer", "solution", "proof", "success", "check", "done"}
# The line between question and answer in notes for Obsidian's Spaced Repetition plugin.
_SEPARATOR = re.compile(r"\?\??[ \t]*(?=\n|$)")
_FIGURE = re.compile(r"\$\$|\\\[|\\begin\{|!\[|<img|<table|\$[^$]+\$[.,]?$")


def is_separator(block: Block) -> bool:
    return bool(_SEPARATOR.fullmatch(block.text))


def until_next_question(following: Iterable[Piece]) -> Iterator[Block]:
    for piece in following:
        if isinstance(piece, Question):
            return
        yield piece


def until_next_card(following: Iterable[Piece], tag: re.Pattern[str]) -> Iterator[Block]:
    for block in until_next_question(following):
        if not holds_card(block, tag):
            yield block
            continue
        if block.kind in ("list", "item") and (kept := list(until_next_card(block.children, tag))):
            yield block._replace(children=kept)
        return


def section(heading: Block, following: Iterable[Block]) -> Iterator[Block]:
    for block in following:
        if block.kind == "heading" and block.info <= heading.info:
            return
        yield block


def attached(document: Document, following: Iterable[Block]) -> Iterator[Block]:
    """What belongs to the paragraph above: lists, maths, code, tables and images."""
    for block in following:
        if block.kind == "paragraph":
            belongs = document.follows_directly(block) or bool(_FIGURE.match(block.text))
        elif block.kind == "quote":
            belongs = document.follows_directly(block) and not block.info
        else:
            belongs = block.kind in ("list", "fence", "table", "id")
        if not belongs:
            return
        yield block


def passage(following: Iterable[Block]) -> Iterator[Block]:
    """Everything up to the next heading, rule or callout, unless that callout is the answer."""
    for index, block in enumerate(following):
        if block.kind in ("heading", "hr"):
            return
        if block.kind == "quote" and block.info:
            if index == 0 and (block.text == "-" or block.info.lower() in _ANSWER_CALLOUTS):
                yield block
            return
        yield block


def close(rest: Iterable[Block], following: Iterable[Block]) -> tuple[list[Block], str]:
    """The answer up to a block id, and that id."""
    answer, block_id = list(rest), ""
    for block in following:
        if block.kind != "id":
            answer.append(block)
            continue
        block_id = block_id or block.text
        if answer:
            break
    while answer and answer[-1].kind in ("hr", "heading"):  # these lead in to what comes next
        answer.pop()
    while answer and answer[0].kind == "hr":
        answer.pop(0)
    if answer and answer[0].kind == "paragraph" and (mark := _SEPARATOR.match(answer[0].text)):
        first = text_block(
            "paragraph", answer[0].line, answer[0].text[mark.end() :], "", answer[0].id
        )
        answer[:1] = [first] if first.text else []
    return answer, block_id
