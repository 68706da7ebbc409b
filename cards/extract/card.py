"""A card as it stands in its note file, whichever syntax marks it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cards.extract import cloze
from cards.extract.records import NO_RECORD, Record
from cards.extract.tags import HASHTAG, anki_tag
from cards.markdown.document import Block, walk
from cards.markdown.parser import mask
from cards.model import Gap, Kind

_TASK = re.compile(r"(?:(?:TODO|DOING|DONE|LATER|NOW|WAITING|CANCELL?ED) +)?(?:\[#[ABC]\] +)?")
_COLOUR = r"#(?:[0-9a-fA-F]{6}|(?=\w?\w?\d)[0-9a-fA-F]{3}|fff|FFF)\b"
_LAST_TAGS = re.compile(rf"(?<!\S)(?:(?!{_COLOUR}){HASHTAG}[ \t]*+){{1,50}}+\Z")


@dataclass(slots=True)  # like `Block`, it is never changed
class ParsedCard:
    question: Sequence[Block]
    answer: Sequence[Block]
    line: int
    crumbs: Sequence[str] = ()
    """The Markdown of the headings and list items that it stands under."""
    modes: frozenset[str] = frozenset()
    """From its tag: reverse, cloze or spaced. Also two-way, for `:::` or `#reversed`, and
    numbered, for another tool's card, whose only form of gap is `{{c1::…}}`."""
    tags: tuple[str, ...] = ()
    block_id: str = ""
    gaps: tuple[Gap, ...] = ()
    """Filled in by `with_gaps`."""
    hint: Sequence[Block] = ()
    is_one_line: bool = False
    is_item: bool = False
    deck: str = ""
    inherited_tags: tuple[str, ...] = ()
    record: Record = NO_RECORD

    @property
    def kind(self) -> Kind:
        if self.gaps:
            return "cloze"
        return "reversed" if self.modes & {"reverse", "two-way"} and self.answer else "basic"

    def source_texts(self) -> tuple[str, str]:
        """The question and the answer as they were typed. A cloze card's answer is its gaps."""
        question = _source_text(self.question)
        if self.gaps:
            return cloze.without_signs(question), " | ".join(gap.text for gap in self.gaps)
        return question, _source_text(self.answer)

    def extent(self) -> tuple[int, int, int]:
        """The lines on which the question starts, the answer starts and the card ends."""
        last = _last(self.answer or self.question)
        end = max(last.line + last.text.count("\n") + (last.kind == "code"), self.line)
        return self.question[0].line, self.answer[0].line if self.answer else end + 1, end

    def as_shown(self, card_tag: re.Pattern[str]) -> "ParsedCard":
        """Without Logseq's task marker, and with the tags after the answer among its tags."""
        card, first = self, self.question[0]
        if self.is_item and (task := _TASK.match(first.text)) and task[0] and first.kind != "code":
            question = [replace(first, text=first.text[task.end() :]), *self.question[1:]]
            card = replace(card, question=question)
        blocks = card.answer or card.question
        last = _last(blocks)
        found = "#" in last.text and last.kind == "paragraph" and _LAST_TAGS.search(last.text)
        if not found or card_tag.search(found[0]) or mask(last.text)[found.start()] != "#":
            return card
        before, names = last.text[: found.start()].rstrip(" \t"), re.findall(HASHTAG, found[0])
        if not before and blocks[0] is last:
            return card  # such as the answer `#include`
        tags = (*card.tags, *(anki_tag(name[1:].strip("[]")) for name in names))
        # One tag may be the last word of a sentence, which has to stay.
        if before[-1:].isalnum() and len(names) == 1 and " " in before and not card.is_one_line:
            return replace(card, tags=tags)
        blocks = _with_last_text(blocks, before.rstrip()) or blocks
        card = replace(card, answer=blocks) if card.answer else replace(card, question=blocks)
        return replace(card, tags=tags)

    def with_gaps(self) -> "ParsedCard":
        """The card as it is asked: with signs around its gaps, and no answer if it is a prompt."""
        is_cloze, is_prompt = "cloze" in self.modes, "spaced" in self.modes
        is_numbered = "numbered" in self.modes
        highlights = is_cloze or not (self.answer or is_prompt or is_numbered)
        if not (highlights or is_prompt or [b for b in walk(self.question) if "{{c" in b.text]):
            return self
        finder = cloze.GapFinder(highlights=highlights, in_code=is_cloze or is_numbered)
        question, answer = finder.mark(self.question), self.answer
        if is_cloze and not finder.gaps:
            # The tag may be on a title, with the gaps in the text below it.
            below = finder.mark(answer)
            if finder.gaps:
                question, answer = [*question, *below], []
        gaps = tuple(finder.gaps)
        return replace(self, question=question, answer=[] if is_prompt else answer, gaps=gaps)

    def why_no_card(self) -> str:
        if not self.question:
            return (
                "the card has no question"
                if "numbered" in self.modes
                else "the tag has no question"
            )
        is_complete = self.answer or self.gaps or "spaced" in self.modes
        return "" if is_complete else "the question has no answer"

    def warning(self) -> str:
        if "cloze" in self.modes and not self.gaps:
            return "the cloze card has no ==gap==, so it is a plain card"
        if self.answer and _last(self.answer).text.rstrip("*_").endswith((":", "：")):
            return "the answer ends in a colon: is a picture missing?"
        return ""


def _last(blocks: Sequence[Block]) -> Block:
    last = blocks[-1]
    while last.children:
        last = last.children[-1]
    return last


def _with_last_text(blocks: Sequence[Block], text: str) -> list[Block]:
    """A block that is left empty goes."""
    *others, last = blocks
    if last.children:
        children = _with_last_text(last.children, text)
        return [*others, replace(last, children=children)] if children else others
    return [*others, replace(last, text=text)] if text else others


def _source_text(blocks: Sequence[Block]) -> str:
    return "\n".join([b.text for b in walk(blocks) if b.kind not in ("id", "quote") and b.text])
