"""What kind of card a cut makes, and what goes on each of its sides."""

from collections.abc import Sequence
from typing import NamedTuple

from cards.draft import Gap
from cards.extract import cloze
from cards.extract.boundaries import Cut
from cards.markdown.blocks import Block, walk
from cards.model import Kind


class Sides(NamedTuple):
    kind: Kind
    front: Sequence[Block]
    back: Sequence[Block]
    gaps: list[Gap]
    question: str
    answer: str
    """With `question`: the source text. A cloze note's answer is its gaps."""


def sides_of(cut: Cut) -> tuple[Sides | None, str]:
    """The sides, if there is a card, and what its author should know."""
    if not cut.question:
        return None, "no card: the tag has no question"
    modes, question = cut.mark.modes, _source_text(cut.question)
    front, back, gaps = _find_gaps(cut, question)
    if "spaced" in modes:
        back = []
    elif not back and not gaps:
        return None, "no card: the question has no answer"
    if len(front) == 1 and front[0].kind == "heading":
        front = [Block("paragraph", front[0].line, front[0].text)]
    answer, problem = _source_text(back), ""
    if "cloze" in modes and not gaps:
        problem = "the cloze card has no ==gap==, so it is a plain card"
    elif answer.rstrip("*_").endswith((":", "：")):
        problem = "the answer ends in a colon: is a picture missing?"
    kind: Kind = "reversed" if "reverse" in modes and back else "basic"
    if gaps:
        kind, question = "cloze", cloze.without_signs(_source_text(front))
        answer = " | ".join(gap.text for gap in gaps)
    return Sides(kind, front, back, gaps, question, answer), problem


def _source_text(blocks: Sequence[Block]) -> str:
    return "\n".join([b.text for b in walk(blocks) if b.kind not in ("id", "quote") and b.text])


def _find_gaps(cut: Cut, text: str) -> tuple[Sequence[Block], Sequence[Block], list[Gap]]:
    wanted = "cloze" in cut.mark.modes
    if not wanted and "{{c" not in text and "==" not in text:
        return cut.question, cut.answer, []
    highlights = wanted or not (cut.answer or "spaced" in cut.mark.modes)
    finder = cloze.GapFinder(highlights=highlights, in_code=wanted)
    front = finder.mark(cut.question)
    if wanted and not finder.gaps:
        # The tag is on a title, and the gaps are in the text below it.
        below = finder.mark(cut.answer)
        if finder.gaps:
            return [*front, *below], [], finder.gaps
    return front, cut.answer, finder.gaps
