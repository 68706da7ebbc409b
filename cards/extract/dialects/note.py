"""What the dialects share. Their tools read a note line by line, and not as Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from cards.extract.records import has_record, without_records
from cards.markdown.document import normalised
from cards.markdown.front_matter import FrontMatter, read_front_matter, split_front_matter
from cards.markdown.parser import edited, mask
from cards.vault.settings import Settings

_FENCE = re.compile(r"[ \t>]*+(?:[-+*] +|\w[\w ]{0,20}: *)?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_LINE_MARKERS = re.compile(r"[ \t>]*+(?:(?:[-+*]|\d{1,3}[.)]|#{1,6})[ \t]++)*+")
_FIELD = re.compile(r"[*_]*[\w-]+[*_]*::(?: |$)")
_NO_SEPARATOR = re.compile(
    r"\[\[[^\[\]]*+\]\]|\]\([^()]*+\)|\\:"  # links, and an escape
    r"|\[[\w -]+::[^\[\]]*\]|\([\w -]+:: [^()]*\)"  # Dataview's fields
    r"|\bstd(?:::\w+)+|\{\{c\d+::[^{}]*+"
)
_PROPERTY = re.compile(r"(?:deck|tags|id|cards?-[a-z-]+)::", re.I)
CURLY_GAP = re.compile(
    r"(?<![{)])\{(?![{:])(?:c?(?P<number>\d{1,3})[:|] *)?(?P<answer>[^{}]++)\}(?!\})"
)
HIGHLIGHTED_GAP = re.compile(r"==(?![\s=])(?P<answer>(?:[^=\n]++|=(?!=))++)==")


class Side(NamedTuple):
    line: int
    text: str


class Cut(NamedTuple):
    """A card as Markdown text, with each gap as `{{c1::…}}`. One with no number has 0."""

    first: int
    last: int
    """Its lines, with the record that the tool wrote."""
    question: Side
    answer: tuple[Side, ...] = ()
    reverse: bool = False
    tags: tuple[str, ...] = ()
    deck: str = ""
    doubt: str = ""
    """Names a form that prose can have too. See `Note.believed`."""
    is_inline: bool = False
    """Its sides are parts of a line, so `-` or `1.` starts no list in them."""


class Note:
    """A note file's text. Lines count from 1."""

    def __init__(self, name: str, text: str, settings: Settings) -> None:
        self.name, self.settings = name, settings
        self.yaml, self.text = split_front_matter(normalised(text))
        self.claimed: set[int] = set()
        """The first and last lines of tagged cards. A record there proves nothing else."""

    @cached_property
    def front_matter(self) -> FrontMatter:
        return read_front_matter(self.yaml)

    @cached_property
    def lines(self) -> list[str]:
        return ["", *self.text.split("\n"), ""]

    @cached_property
    def literal(self) -> set[int]:
        """The lines of code blocks, and those that go on with a formula."""
        literal, fence, in_formula = set(), "", False
        for number, line in enumerate(self.lines):
            found = _FENCE.match(line)
            if fence or found:
                if fence or not line[:1].isalnum():  # a label such as `A:` is no code
                    literal.add(number)
                if found and not fence:
                    fence = found[1]
                elif found and found[1].startswith(fence) and not found[2][:1].isalpha():
                    fence = ""
            elif line.count("$$") % 2:
                in_formula = not in_formula
            elif in_formula and line.strip():
                literal.add(number)
            else:
                in_formula = False
        return literal

    def prose(self) -> Iterator[tuple[int, str]]:
        return ((n, line) for n, line in enumerate(self.lines) if n not in self.literal)

    def part(self, first: int, last: int) -> str:
        return "\n".join(self.lines[first : last + 1])

    def side(self, first: int, last: int) -> Side:
        return Side(first, self.part(first, last))

    def with_record(self, last: int) -> int:
        """The last line of a card, counting the lines below it that hold only its record."""
        below = last + 1 + self.part(last + 1, last + 1).startswith("> [!sr|")
        line = self.part(below, below)
        return below if has_record(line) and not without_records(line).strip("> \t") else last

    def is_recorded(self, cut: Cut) -> bool:
        return cut.last not in self.claimed and has_record(self.part(cut.first, cut.last))

    def believed(self, cuts: Iterable[Cut]) -> list[Cut]:
        """A doubtful form makes cards only where the tool has made one of that form."""
        cuts = list(cuts)
        proven = {"", *(cut.doubt for cut in cuts if cut.doubt and self.is_recorded(cut))}
        return [cut for cut in cuts if cut.doubt in proven]

    def one_line(self, number: int, forward: str, both: str) -> Cut | None:
        """`Question::answer`, with these separators. It is in doubt if it looks like a field."""
        if not any(sign and sign in self.lines[number] for sign in (forward, both)):
            return None
        line = without_markers(without_records(self.lines[number]))
        visible = mask(line, ("code", "maths", "comment"))
        visible = _NO_SEPARATOR.sub(lambda found: "\0" * len(found[0]), visible)
        signs = "|".join(map(re.escape, sorted(filter(None, (forward, both)), key=len)[::-1]))
        # In `What is Vec::new?::A constructor`, the sign between two words is part of a name.
        found = min(
            re.finditer(signs, visible),
            key=lambda sign: (line[: sign.start()][-1:] + line[sign.end() :][:1]).isalnum(),
            default=None,
        )
        if not found or _PROPERTY.match(line):
            return None
        question, answer = line[: found.start()], line[found.end() :]
        if not (question.strip() and answer.strip()):
            return None
        field = _FIELD.match(line)
        return Cut(
            number,
            self.with_record(number),
            Side(number, question),
            (Side(number, answer),),
            reverse=found[0] == both,
            doubt="field" if field and field.end() > found.start() else "",
            is_inline=True,
        )


class Dialect(NamedTuple):
    """Another tool's syntax."""

    is_marked: Callable[[Note], bool]
    """Whether the note shows the tool's own marks."""
    cuts: Callable[[Note, bool], Iterable[Cut]]
    """The cards. The second argument says that the user asked for this syntax."""


def without_markers(line: str) -> str:
    """Without what makes it a list item, a heading or a quote."""
    found = _LINE_MARKERS.match(line)
    return line[found.end() if found else 0 :]


def gap(number: int, text: str, hint: str = "") -> str:
    return f"{{{{c{number}::{text}{f'::{hint}' if hint else ''}}}}}"


def with_gaps(text: str, pattern: re.Pattern[str], unnumbered: int = 0) -> str:
    """Rewrites the pattern's gaps, outside code and maths. Its groups: number, answer, hint."""
    edits = []
    for found in pattern.finditer(mask(text)):
        groups = {name: text[slice(*found.span(name))] for name in pattern.groupindex}
        number = int(groups.get("number") or unnumbered)
        edits.append((*found.span(), gap(number, groups["answer"], groups.get("hint", ""))))
    return edited(text, edits)
