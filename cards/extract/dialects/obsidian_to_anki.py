"""Obsidian_to_Anki: fields between `START` and `END`, and styles that a pattern describes."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import PurePosixPath

from cards.extract.dialects.note import (
    CURLY_GAP,
    HIGHLIGHTED_GAP,
    Cut,
    Dialect,
    Note,
    Side,
    with_gaps,
)
from cards.extract.records import ID_COMMENT, without_records
from cards.markdown.parser import mask
from cards.vault.settings import OBSIDIAN_TO_ANKI, Table, matches

_WORDS = {
    "START": "Begin Note",
    "END": "End Note",
    "STARTI": "Begin Inline Note",
    "ENDI": "End Inline Note",
    "TARGET DECK": "Target Deck Line",
    "FILE TAGS": "File Tags Line",
}
_STOCK_FIELDS = ("Front", "Text", "Back", "Back Extra", "Extra", "Add Reverse")
_LABEL = re.compile(r"^([^\W\d][\w ]{0,30}):(?!:|//)", re.M)
_TAGS = re.compile(r"(?<!\S)Tags: (.*)\s*\Z")
_HAS_GAP = re.compile(r"\{\{c\d+::")
# Anki's stock note types, in its most used languages.
_REVERSED = re.compile(r"revers|invers|invert|umgekehrt|beide richt|翻转|反転|обратн", re.I)
_OPTIONAL = re.compile(r"op[tcz]ion|facultat|可选|任意|выбор", re.I)

# The styles that the plugin's manual offers, for vaults whose settings are not at hand.
_LINE = r"(?!<!--)[^\n]++"
_LINES = rf"{_LINE}(?:\n{_LINE})*+"
_UP_TO_ID = r"(?:(?!#+ |Q:|<!--).*\n)++(?=<!--ID)"
_TOP = r"(?:\A\n?|(?<=\n\n)|(?<=-->\n))"
_STYLES = {
    "Q and A": rf"^Q: ?(.*(?:\n(?![QA]:).+)*+)\n+A: ?\n?({_UP_TO_ID}|.+(?:\n(?!Q:){_LINE})*+)",
    "one line": r"^(?!.*\{\{c\d)(.*?[^\n:])::(?!:)(.+)",
    "table": r"^\|([^\n|]++)\|\n\|[ :-]++\|\n\|([^\n|]++)\|",
    "ruled": rf"{_TOP}((?:(?!---){_LINE}\n)++)-{{3,}}\n({_LINES})",
    "tagged": rf"{_TOP}((?:{_LINE}\n)*?.*\S) #[^\W\d][\w/-]* *\n+({_LINES})",
    "gaps": rf"{_TOP}({_LINES})",
    "heading": rf"^#++ ++(.++)\n++({_UP_TO_ID}|(?!#){_LINE}(?:\n(?!#){_LINE})*+)",
}


def _settings(note: Note) -> Table:
    return note.settings.file(OBSIDIAN_TO_ANKI).table("settings")


def word(note: Note, usual: str) -> str:
    """A pattern for the vault's spelling of one of the plugin's keywords."""
    return re.escape(_settings(note).table("Syntax").get(_WORDS[usual], "") or usual)


def is_marked(note: Note) -> bool:
    for glob in _settings(note).texts("IGNORED_FILE_GLOBS"):
        if fnmatchcase(note.name, glob) or fnmatchcase(f"/{note.name}", glob):
            return False
    marks = [rf"{word(note, 'START')}[ \t]*\n", word(note, "STARTI"), word(note, "TARGET DECK")]
    return any(re.search(mark, note.yaml + note.text) for mark in ["<!--ID: ", *marks])


def cuts(note: Note, is_asked_for: bool) -> Iterator[Cut]:
    """No line is in two cards, and the forms that are surest come first."""
    reader = _Reader(note)
    own = _settings(note).table("CUSTOM_REGEXPS")
    forms = [reader.blocks(), reader.inline()]
    forms += [reader.style(matches(p, note.text), t) for t in own.values if (p := own.get(t, ""))]
    for name, pattern in _STYLES.items():
        is_sure = is_asked_for and name == "Q and A"
        if is_sure or ID_COMMENT.search(note.text):
            found = list(re.finditer(pattern, note.text, re.M))
            forms.append(reader.style(found, "", "" if is_sure else name))
    decks, tags = _by_folder(note, "FOLDER_DECKS"), " ".join(_by_folder(note, "FOLDER_TAGS"))
    taken: set[int] = set()
    for form in forms:
        free = [cut for cut in form if taken.isdisjoint(range(cut.first, cut.last + 1))]
        for cut in note.believed(free):
            taken.update(range(cut.first, cut.last + 1))
            yield cut._replace(tags=(*cut.tags, *tags.split()), deck=next(iter(decks), ""))


def _by_folder(note: Note, setting: str) -> list[str]:
    """What is set for the note's folders, from the nearest."""
    values = _settings(note).table(setting)
    return [v for folder in PurePosixPath(note.name).parents if (v := values.get(str(folder), ""))]


class _Reader:
    def __init__(self, note: Note) -> None:
        self._note = note
        self._starts = [0, *accumulate(len(line) + 1 for line in note.lines[1:])]
        self._fields = note.settings.file(OBSIDIAN_TO_ANKI).table("fields_dict")

    def _line(self, position: int) -> int:
        return bisect_right(self._starts, position)

    def blocks(self) -> Iterator[Cut]:
        note = self._note
        start, end = word(note, "START"), word(note, "END")
        body = rf"((?:(?!(?:{start}|{end})[ \t]*$).*\n)*+)"
        for found in re.finditer(rf"^{start}[ \t]*\n\s*+(.+)\n{body}{end}[ \t]*$", note.text, re.M):
            if self._line(found.start()) not in note.literal or ID_COMMENT.search(found[0]):
                yield from self._labelled(found, "^")

    def inline(self) -> Iterator[Cut]:
        note = self._note
        start, end = word(note, "STARTI"), word(note, "ENDI")
        for found in re.finditer(rf"{start} *\[([^\]\n]*)\]((?:(?!{start}).)*?){end}", note.text):
            line = self._line(found.start())
            if line not in note.literal and re.search(start, mask(note.lines[line])):
                yield from self._labelled(found, r"(?<!\S)")

    def style(self, found: list[re.Match[str]], note_type: str, doubt: str = "") -> Iterator[Cut]:
        """Each group of the pattern is a field."""
        note = self._note
        for match in found:
            text = match[0].strip("\n")
            start = match.start() + match[0].find(text)
            first, last = self._line(start), self._line(start + len(text))
            groups = range(1, len(match.groups()) + 1)
            fields = [Side(self._line(match.start(n)), match[n]) for n in groups if match[n]]
            last += note.lines[last + 1].startswith("Tags: ") and not _TAGS.search(text)
            tags = _TAGS.search(without_records(note.part(first, last)))
            if fields and not (first in note.literal and last in note.literal):
                fields[-1] = Side(fields[-1].line, _TAGS.sub("", without_records(fields[-1].text)))
                is_cloze = doubt == "gaps" or "cloze" in note_type.lower()
                cut = self._cut(first, note.with_record(last), note_type, fields, is_cloze)
                if (cut.answer and not is_cloze) or _HAS_GAP.search(cut.question.text):
                    # What parts the sides belongs to the form: `#fc` proves nothing of `#todo`.
                    form = doubt and doubt + note.text[
                        match.end(1) : match.start(groups[-1])
                    ].strip("-:| \n")
                    yield cut._replace(tags=tuple(tags[1].split() if tags else ()), doubt=form)

    def _labelled(self, found: re.Match[str], before: str) -> Iterator[Cut]:
        """From a note type and its fields. All but the first field need their name."""
        note_type, text, doubt = found[1].strip(), without_records(found[2]), ""
        tags = _TAGS.search(text)
        text = text[: tags.start()] if tags else text
        names = self._fields.texts(note_type)
        if not names and not re.search(f"{before}Back:", text, re.M) and not _HAS_GAP.search(text):
            # This could be pseudocode, if its note type is not Anki's.
            names = list(dict.fromkeys(_LABEL.findall(text)))
            names = names[:2] if text.lstrip().startswith(tuple(names[:1])) else ["", *names[:1]]
            doubt = "" if re.match("basic|cloze", note_type, re.I) else note_type
        names = names or list(_STOCK_FIELDS)
        labels = "|".join(re.escape(name) for name in names if name)
        pieces = re.split(f"{before}({labels or '(?!)'}): ?", text, flags=re.M)
        line, fields = self._line(found.start(2)), dict[str, list[Side]]()
        for name, piece in zip([names[0], *pieces[1::2]], pieces[::2], strict=True):
            if piece.strip():
                fields.setdefault(name, []).append(Side(line, piece))
            line += piece.count("\n")
        is_optional = _OPTIONAL.search(note_type) and _REVERSED.search(note_type)
        wants_reverse = bool(is_optional and fields.pop(names[-1], None))
        sides = [side for name in names for side in fields.get(name, ())]
        first, last = self._line(found.start()), self._line(found.end())
        if sides:
            cut = self._cut(first, last, note_type, sides, "cloze" in note_type.lower())
            reverse = cut.reverse or wants_reverse
            yield cut._replace(
                tags=tuple(tags[1].split() if tags else ()), doubt=doubt, reverse=reverse
            )

    def _cut(
        self, first: int, last: int, note_type: str, fields: Sequence[Side], is_cloze: bool
    ) -> Cut:
        line, text = fields[0]
        options = _settings(self._note).table("Defaults")
        is_only_way = not _HAS_GAP.search(text)
        if is_cloze and options.get("CurlyCloze", is_only_way):
            text = with_gaps(text, CURLY_GAP)
            if options.get("CurlyCloze - Highlights to Clozes", not _HAS_GAP.search(text)):
                text = with_gaps(text, HIGHLIGHTED_GAP)
        reverse = bool(_REVERSED.search(note_type) and not _OPTIONAL.search(note_type))
        return Cut(first, last, Side(line, text), tuple(fields[1:]), reverse)


DIALECT = Dialect(is_marked, cuts)
