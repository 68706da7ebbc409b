"""All cards of a note file: those with a tag, then those in other tools' syntax."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from textwrap import dedent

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
from cards.extract.tags import anki_tag
from cards.markdown.document import Block, Document, parse_part, text_block
from cards.markdown.parser import without_comments

_MODULES = (obsidian_to_anki, spaced_repetition, flashcards, hashcards)
_DIALECTS = {name: module.DIALECT for name, module in zip(SYNTAXES, _MODULES, strict=True)}
_MAY_HAVE_RECORD = re.compile(r"<!--(?:ID|SR):|card-next-schedule::")
_PROPERTY = re.compile(r"[ \t]*[\w.-]+:: ")
_SCHEDULE_CALLOUT = re.compile(r"^> \[!sr\|.*(?:\n>[ \t]*$)?", re.M)
_SEEMS = {
    "hashcards": re.compile(r"^Q:.*\n(?:.*\n){0,20}?A:|^C:.*\[", re.M),
    "spaced-repetition": re.compile(r"\S\n\?\??[ \t]*\n[ \t]*\S|\?::"),
    "flashcards": re.compile(r"\S :::? \S"),
}

Reports = list[tuple[int, str]]


def syntaxes_of(note: Note, asked_for: str | None) -> list[str]:
    marked = [name for name in SYNTAXES if name != asked_for and _DIALECTS[name].is_marked(note)]
    return [asked_for, *marked] if asked_for else marked


def likely_syntax(text: str) -> str:
    """What a note with no marks seems to be written in, to suggest `--syntax`."""
    return next((name for name, pattern in _SEEMS.items() if pattern.search(text)), "")


def find_cards(
    note: Note, document: Document, tag: re.Pattern[str], syntaxes: Sequence[str], is_asked: bool
) -> tuple[list[ParsedCard], Reports]:
    """`is_asked` says that the user asked for the first of the syntaxes."""
    finder = CardFinder(document, tag)
    cards, reports = list(finder.cards()), finder.reports
    if syntaxes or _MAY_HAVE_RECORD.search(note.text):
        cards, spans = _with_records(note, cards)
        # Where the tag alone makes no card, it may be the one that another tool looks for.
        whole = [span for card, span in zip(cards, spans, strict=True) if _is_whole(card)]
        cuts = list(_other_cuts(note, syntaxes, is_asked, whole))
        in_cuts = {line for cut in cuts for line in range(cut.first, cut.last + 1)}
        cards = [card for card in cards if card.line not in in_cuts]
        headings = _Headings(document)
        cards += [_card(note, cut, tag, headings.above(cut.first)) for cut in cuts]
        cards.sort(key=lambda card: card.line)
        if syntaxes:
            reports += _stray_records(note, in_cuts.union(*spans))
    return filed(note, cards, tag) if cards else [], reports


def _is_whole(card: ParsedCard) -> bool:
    return bool(card.question and (card.answer or card.modes or card.has_gaps()))


def _with_records(note: Note, cards: list[ParsedCard]) -> tuple[list[ParsedCard], list[range]]:
    """The tagged cards with what other tools wrote beside them, and the lines of each."""
    recorded, spans = [], []
    for card in cards:
        first, _, end = card.extent() if card.question else (card.line,) * 3
        # Logseq writes below the question, and the others below the answer.
        asked = max(card.line, card.question_end()) if card.question else end
        while asked < len(note.lines) - 1 and _PROPERTY.match(note.lines[asked + 1]):
            asked += 1
        last = note.with_record(end)
        text = f"{note.part(card.line, asked)}\n{note.part(end, last)}"
        recorded.append(card._replace(record=records.read_record(text)))
        spans.append(range(first, max(last, asked) + 1))
    return recorded, spans


def _other_cuts(
    note: Note, syntaxes: Sequence[str], is_asked: bool, tagged: Sequence[range]
) -> Iterator[Cut]:
    """Inside a tagged card's answer, only what has a record of its own is a card too."""
    covered = {line for span in tagged for line in span}
    taken = {line for span in tagged for line in (span[0], span[-1])}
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
    # A heading that only stands above the question belongs to the trail.
    while len(question) > 1 and question[0].kind == "heading" and "{{c" not in question[0].text:
        crumbs, question = [*crumbs, question[0].text], question[1:]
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
    def __init__(self, document: Document) -> None:
        self._lines: list[int] = []
        self._trails: list[list[str]] = [[]]
        open_: list[Block] = []
        for block in document.blocks:
            if block.kind == "heading" and document.lines[block.line - 1].lstrip().startswith("#"):
                open_ = [*(above for above in open_ if above.info < block.info), block]
                self._lines.append(block.line)
                self._trails.append([heading.text for heading in open_])

    def above(self, line: int) -> list[str]:
        return self._trails[bisect_left(self._lines, line)]


def _stray_records(note: Note, in_cards: set[int]) -> Iterator[tuple[int, str]]:
    """The other tool had a card there, so its loss must not pass in silence."""
    for number, line in note.prose():
        if "<!--" in line and number not in in_cards and records.has_record(line):
            above = note.lines[number - 1]
            if above.strip() not in ("", "DELETE") and not records.has_record(above):
                yield number, "no card: another tool's comment follows text in an unknown form"
