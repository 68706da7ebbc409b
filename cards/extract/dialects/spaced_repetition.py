"""Obsidian's Spaced Repetition plugin: `Q::A`, a line `?`, and gaps, in notes tagged for it."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

from cards.extract.dialects.note import Cut, Dialect, Note, Side, with_gaps
from cards.extract.records import SCHEDULE_COMMENT, without_records
from cards.markdown.parser import edited, mask
from cards.vault.settings import SPACED_REPETITION, Table

_OLDER_GAP_SETTINGS = {
    "convertHighlightsToClozes": "==[123;;]answer[;;hint]==",
    "convertBoldTextToClozes": "**[123;;]answer[;;hint]**",
    "convertCurlyBracketsToClozes": "{{[123;;]answer[;;hint]}}",
}
_GAP_PARTS = {
    "123": r"(?P<number>\d{1,3})",
    "answer": r"(?P<answer>.{1,2000}?)",
    "hint": r"(?P<hint>.{1,200}?)",
}


def _settings(note: Note) -> Table:
    return note.settings.file(SPACED_REPETITION).table("settings")


@cache
def _tag_pattern(*tags: str) -> re.Pattern[str]:
    names = "|".join(re.escape(tag.lstrip("#")) for tag in tags)
    return re.compile(rf"#(?<!\S#)((?:{names})(?:/[^\s#,.;:!?]*)?)(?![\w-])[ \t]*", re.I)


def _deck_tag(note: Note) -> re.Pattern[str]:
    return _tag_pattern(*_settings(note).texts("flashcardTags") or ["flashcards"])


def decks(note: Note) -> dict[int, str]:
    """The deck that each tagged line names. Line 0 is the front matter."""
    tag = _deck_tag(note)
    lines = [(0, " ".join(f"#{name}" for name in note.front_matter.tags))]
    lines += [(n, line) for n, line in note.prose() if "#" in line] if tag.search(note.text) else []
    return {
        n: found[1] for n, line in lines if tag.search(line) and (found := tag.search(mask(line)))
    }


def _is_tagged(note: Note) -> bool:
    tag = _deck_tag(note)
    may_be = tag.search(note.text) or tag.search(re.sub(r"[^\w/#-]+#?", " #", note.yaml))
    return bool(may_be and decks(note))


def is_marked(note: Note) -> bool:
    settings = _settings(note)
    for ignored in settings.texts("noteFoldersToIgnore"):
        if fnmatchcase(note.name, ignored) or note.name.startswith(f"{ignored.strip('/')}/"):
            return False
    if settings.get("convertFoldersToDecks", False) or _is_tagged(note):
        return True
    return "<!--SR:" in note.text and any(SCHEDULE_COMMENT.search(t) for _, t in note.prose())


def cuts(note: Note, is_asked_for: bool) -> Iterator[Cut]:
    found = list(_cuts(note))
    # A note with the tag has cards, even if all of them look like fields.
    believed = note.believed(found) or (found if _is_tagged(note) else [])
    tag = _deck_tag(note)
    tagged = {} if _settings(note).get("convertFoldersToDecks", False) else decks(note)
    own = {cut.first for cut in believed}
    above = sorted(tagged.keys() - own, reverse=True)
    deck = next(iter(tagged.values()), "")
    for cut in believed:
        while above and above[-1] < cut.first:
            deck = tagged[above.pop()]
        text = cut.question.text
        text = edited(text, [(*named.span(), "") for named in tag.finditer(mask(text))])
        name = tagged.get(cut.first, deck)
        yield cut._replace(
            question=Side(cut.question.line, text),
            deck="" if name.lower() == "flashcards" else name.replace("/", "::"),
        )


def _cuts(note: Note) -> Iterator[Cut]:
    """A card of several lines ends at a blank line or, if one is set, at the end marker."""
    settings = _settings(note)
    forward = settings.get("singleLineCardSeparator", "::")
    both = settings.get("singleLineReversedCardSeparator", ":::")
    dividers = {
        settings.get("multilineCardSeparator", "?"): False,
        settings.get("multilineReversedCardSeparator", "??"): True,
    }
    end_marker = settings.get("multilineCardEndMarker", "").strip()
    gaps = _gap_patterns(settings)
    first, divider, has_gaps, in_comment = 1, 0, False, False
    for number, line in [*note.prose(), (len(note.lines), end_marker)]:
        text = line.strip()
        is_record = number > 0 and note.with_record(number - 1) == number
        if in_comment or (line.startswith("<!--") and not is_record):
            in_comment = "-->" not in line and number < len(note.lines) - 1
        elif is_record or text == end_marker or not (text or divider or has_gaps):
            last = number if is_record else number - 1
            if divider:
                question, answer = note.side(first, divider - 1), note.side(divider + 1, last)
                yield Cut(first, last, question, (answer,), dividers[note.lines[divider].strip()])
            elif has_gaps:
                text = without_records(note.part(first, last))
                for pattern in gaps:
                    text = with_gaps(text, pattern)
                yield Cut(first, last, Side(first, text))
            first, divider, has_gaps = number + 1, 0, False
        elif text and text in dividers and number > first:
            divider = divider or number
        elif not divider and (cut := note.one_line(number, forward, both)):
            if not _is_divided_below(note, number, dividers):
                yield cut
                first, has_gaps = number + 1, False
        elif not has_gaps:
            has_gaps = any(gap.search(line) and gap.search(mask(line)) for gap in gaps)


def _is_divided_below(note: Note, number: int, dividers: dict[str, bool]) -> bool:
    """Then the line is part of a question, such as `What does Vec::new do?`."""
    return note.lines[number + 1].strip() in dividers.keys() - {""}


def _gap_patterns(settings: Table) -> list[re.Pattern[str]]:
    forms = settings.texts("clozePatterns")
    if "clozePatterns" not in settings.values:
        older = _OLDER_GAP_SETTINGS.items()
        forms = [form for key, form in older if settings.get(key, form.startswith("=="))]
    return [pattern for pattern in map(_gap_pattern, forms) if pattern]


@cache
def _gap_pattern(form: str) -> re.Pattern[str] | None:
    """From a form such as `==[123;;]answer[;;hint]==`, where brackets hold what is optional."""
    signs = _GAP_PARTS | {"[": "(?:", "]": ")?"}
    pieces = re.findall(r"123|answer|hint|\\?.", form)
    try:
        pattern = re.compile("".join(signs.get(p) or re.escape(p[-1]) for p in pieces))
    except re.error:
        return None
    return pattern if "answer" in pattern.groupindex else None


DIALECT = Dialect(is_marked, cuts)
