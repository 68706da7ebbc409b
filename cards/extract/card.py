"""A card as it stands in its note file, whichever syntax marks it."""

from collections.abc import Sequence
from typing import NamedTuple

from cards.draft import Gap
from cards.extract import cloze
from cards.markdown.document import Block, walk
from cards.model import Kind


class ParsedCard(NamedTuple):
    question: Sequence[Block]
    answer: Sequence[Block]
    line: int
    trail: Sequence[str] = ()
    """The Markdown of the headings and list items that it stands under."""
    modes: frozenset[str] = frozenset()
    """Any of reverse, cloze and spaced."""
    tags: tuple[str, ...] = ()
    block_id: str = ""
    gaps: tuple[Gap, ...] = ()
    """Filled in by `with_gaps`."""

    @property
    def kind(self) -> Kind:
        if self.gaps:
            return "cloze"
        return "reversed" if "reverse" in self.modes and self.answer else "basic"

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

    def with_gaps(self) -> "ParsedCard":
        """The card as it is asked: with signs around its gaps, and no answer if it is a prompt."""
        is_cloze, is_prompt = "cloze" in self.modes, "spaced" in self.modes
        highlights = is_cloze or not (self.answer or is_prompt)
        if not (
            highlights or is_prompt or any("{{c" in block.text for block in walk(self.question))
        ):
            return self
        finder = cloze.GapFinder(highlights=highlights, in_code=is_cloze)
        question, answer = finder.mark(self.question), self.answer
        if is_cloze and not finder.gaps:
            # The tag may be on a title, with the gaps in the text below it.
            below = finder.mark(answer)
            if finder.gaps:
                question, answer = [*question, *below], []
        gaps = tuple(finder.gaps)
        return self._replace(question=question, answer=[] if is_prompt else answer, gaps=gaps)

    def why_no_card(self) -> str:
        if not self.question:
            return "the tag has no question"
        is_complete = self.answer or self.gaps or "spaced" in self.modes
        return "" if is_complete else "the question has no answer"

    def warning(self) -> str:
        if "cloze" in self.modes and not self.gaps:
            return "the cloze card has no ==gap==, so it is a plain card"
        if self.answer and _last(self.answer).text.rstrip("*_").endswith((":", "：")):
            return "the answer ends in a colon: is a picture missing?"
        return ""


def _last(blocks: Sequence[Block]) -> Block:
    return _last(blocks[-1].children) if blocks[-1].children else blocks[-1]


def _source_text(blocks: Sequence[Block]) -> str:
    return "\n".join([b.text for b in walk(blocks) if b.kind not in ("id", "quote") and b.text])
