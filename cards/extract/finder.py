"""All cards of a note file: those with a tag, then those in other tools' syntax."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import compress
from textwrap import dedent

from cards import limits
from cards.extract import records
from cards.extract.boundaries import CardFinder
from cards.extract.card import ParsedCard
from cards.extract.dialects import (
    SYNTAXES,
    flashcards,
    hashcards,
    obsidian_to_anki,
    spaced_repetition,
)
from cards.extract.dialects.note import Cut, Note, Side
from cards.extract.filing import filed
from cards.extract.tags import HASHTAG, anki_tag
from cards.markdown.document import Block, Document, parse_part, text_block
from cards.markdown.parser import mask, without_comments

_MODULES = (obsidian_to_anki, spaced_repetition, flashcards, hashcards)
_DIALECTS = {name: module.DIALECT for name, module in zip(SYNTAXES, _MODULES, strict=True)}
_RECORD_STARTS = ("<!--ID:", "<!--SR:", "card-next-schedule::")
_HASHTAGS = re.compile(rf"(?<!\S){HASHTAG}")
_PROPERTY = re.compile(r"[ \t]*[\w.-]+:: ")
_SCHEDULE_CALLOUT = re.compile(r"^> \[!sr\|.*(?:\n>[ \t]*$)?", re.M)
_SEEMS = {
    "hashcards": re.compile(r"^Q:.*\n(?:.*\n){0,20}?A:|^C:.*\[", re.M),
    "spaced-repetition": re.compile(r"\n\?\??[ \t]*\n[ \t]*\S|\?::"),
    "flashcards": re.compile(r" :::? \S"),
}

Reports = list[tuple[int, str]]


def syntaxes_of(note: Note, asked_for: str | None) -> list[str]:
    marked = [name for name in SYNTAXES if name != asked_for and _DIALECTS[name].is_marked(note)]
    return [asked_for, *marked] if asked_for else marked


def likely_syntax(note: Note) -> str:
    """What a note with no marks seems to be written in, to suggest `--syntax`."""
    if not any(pattern.search(note.text) for pattern in _SEEMS.values()):
        return ""
    prose = "\n".join(mask(line) if "::" in line else line for _, line in note.prose())
    return next((name for name, pattern in _SEEMS.items() if pattern.search(prose)), "")


def find_cards(
    note: Note, document: Document, tag: re.Pattern[str], syntaxes: Sequence[str], is_asked: bool
) -> tuple[list[ParsedCard], Reports]:
    """`is_asked` says that the user asked for the first of the syntaxes."""
    finder = CardFinder(document, tag)
    cards, reports = list(finder.cards()), finder.reports
    if not (syntaxes or any(start in note.text for start in _RECORD_STARTS)):
        return filed(note, cards, tag), reports
    spans = [_span(note, card) for card in cards]
    # Where the tag alone makes no card, or names a deck, it is there for another tool.
    deck_lines = spaced_repetition.decks(note) if "spaced-repetition" in syntaxes else {}
    is_firm = [_is_whole(card) and card.line not in deck_lines for card in cards]
    cuts = list(_other_cuts(note, syntaxes, is_asked, list(compress(spans, is_firm))))
    in_cuts = {line for cut in cuts for line in range(cut.first, cut.last + 1)}
    next_lines = [*(card.line for card in cards[1:]), len(note.lines)]
    cards = [
        _with_record(
            note, card, (n for n in range(card.line, min(span.stop, below)) if n not in in_cuts)
        )
        for card, span, firm, below in zip(cards, spans, is_firm, next_lines, strict=False)
        if firm or not (in_cuts.intersection(span) or (cuts and not card.question))
    ]
    headings = _Headings(document, in_cuts - {cut.first for cut in cuts})
    cards += [_card(note, cut, tag, headings.above(cut.first)) for cut in cuts]
    if syntaxes:
        reports += _stray_records(note, in_cuts.union(*spans))
    return filed(note, sorted(cards, key=lambda card: card.line), tag), reports


def _is_whole(card: ParsedCard) -> bool:
    try:
        return bool(card.question and (card.answer or card.modes or card.with_gaps().gaps))
    except limits.Refused:  # which is reported when the card is drafted
        return True


def _span(note: Note, card: ParsedCard) -> range:
    """A tagged card's lines, with the properties and the record below its text."""
    first, _, last = card.extent() if card.question else (card.line,) * 3
    while _PROPERTY.match(note.part(last + 1, last + 1)):
        last += 1
    return range(first, note.with_record(last) + 1)


def _with_record(note: Note, card: ParsedCard, lines: Iterable[int]) -> ParsedCard:
    """Logseq's properties count only above the answer, where they are the question's own."""
    answer = card.answer[0].line if card.answer else len(note.lines)
    texts = [(n, note.part(n, n)) for n in lines]
    own = [text for n, text in texts if n < answer or records.has_record(text)]
    return replace(card, record=records.read_record("\n".join(own)))


def _other_cuts(
    note: Note, syntaxes: Sequence[str], is_asked: bool, tagged: Sequence[range]
) -> Iterator[Cut]:
    """Inside a tagged card's answer, only what has a record of its own is a card too."""
    covered = {line for span in tagged for line in span}
    note.claimed = {line for span in tagged for line in (span[0], span[-1])}
    taken = set(note.claimed)
    for syntax in syntaxes:
        cuts = _DIALECTS[syntax].cuts(note, is_asked and syntax == syntaxes[0])
        free = [
            cut
            for cut in cuts
            if taken.isdisjoint(lines := range(cut.first, cut.last + 1))
            and (covered.isdisjoint(lines) or note.is_recorded(cut))
        ]
        taken.update(line for cut in free for line in range(cut.first, cut.last + 1))
        yield from free


def _card(note: Note, cut: Cut, tag: re.Pattern[str], crumbs: Sequence[str]) -> ParsedCard:
    def blocks(side: Side) -> Sequence[Block]:
        text = _SCHEDULE_CALLOUT.sub("", records.without_records(side.text))
        if not cut.is_inline:
            return parse_part(dedent(text), side.line, tag)
        block = text_block("paragraph", side.line, without_comments(text))
        return [block] if block.text else []

    question = blocks(cut.question)
    answer = [block for side in cut.answer for block in blocks(side) if block.kind != "id"]
    record = records.read_record(note.part(cut.first, cut.last))
    return ParsedCard(
        question,
        answer,
        question[0].line if question else cut.first,
        crumbs,
        frozenset({"numbered", "reverse"} if cut.reverse else {"numbered"}),
        tuple(filter(None, (anki_tag(name.lstrip("#")) for name in cut.tags))),
        record.foreign_id or next((b.id for b in (*question, *answer) if b.id), ""),
        deck=cut.deck,
        record=record,
        is_one_line=cut.is_inline,
    )


class _Headings:
    def __init__(self, document: Document, in_cards: Set[int]) -> None:
        self._lines: list[int] = []
        self._crumbs: list[list[str]] = [[]]
        nested: list[Block] = []
        for block in document.blocks:
            is_typed = document.lines[block.line - 1].lstrip().startswith("#")
            if block.kind == "heading" and is_typed and block.line not in in_cards:
                nested = [*(outer for outer in nested if outer.info < block.info), block]
                self._lines.append(block.line)
                self._crumbs.append([_HASHTAGS.sub("", heading.text) for heading in nested])

    def above(self, line: int) -> list[str]:
        at = bisect_right(self._lines, line)
        return self._crumbs[at][:-1] if at and self._lines[at - 1] == line else self._crumbs[at]


def _stray_records(note: Note, in_cards: set[int]) -> Iterator[tuple[int, str]]:
    """The other tool had a card there, so its loss must not pass in silence."""
    for number, line in note.prose():
        if "<!--" in line and number not in in_cards and records.has_record(line):
            above = note.lines[number - 1]
            if above.strip() not in ("", "DELETE") and not records.has_record(above):
                tool = "spaced-repetition" if "<!--SR:" in line else "obsidian-to-anki"
                yield number, f"no card: {tool} has one here, in a form that was not recognised"
