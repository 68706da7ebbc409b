"""Anki's card templates: `{{Field}}`, `{{filter:Field}}`, `{{#Field}}` and `{{^Field}}`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from cards.anki.importing import limits
from cards.anki.importing.collection import NoteType

_HANDLEBAR = re.compile(r"\{\{+([^{}]*)\}\}")
_CODE = re.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)", re.I | re.DOTALL)
_BLANK = re.compile(r"(?:\s|</?(?:br|div) ?/?>)*+", re.IGNORECASE)
_ANSWER_RULE = re.compile(r"""<hr\s[^<>]*?\bid=["']?answer\b[^<>]*>""", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_READING = re.compile(r" ?(?<![^ >\]])([^ >\[\]]++)\[(?!sound:)([^\[\]]+)\]")
_READING_FILTERS = {"furigana": r"<ruby>\1<rt>\2</rt></ruby>", "kanji": r"\1", "kana": r"\2"}


@dataclass(frozen=True, slots=True)
class Placeholder:
    field: str
    filters: tuple[str, ...]
    """In the order in which they apply."""


@dataclass(frozen=True, slots=True)
class Section:
    sign: str
    """`#` opens if the field has text, `^` if it has none, and `/` closes."""
    field: str


Part = str | Placeholder | Section


@dataclass(frozen=True, slots=True)
class Sides:
    question: str
    answer: str
    """Without the question, which Anki's backs repeat."""
    fields: frozenset[str]
    """Those that either side shows."""


@lru_cache(maxsize=256)
def parse(template: str) -> tuple[Part, ...]:
    """Scripts go at once: in popular note types they are far longer than any card."""
    pieces = _HANDLEBAR.split(_CODE.sub("", template))
    return tuple(_handlebar(p.strip()) if i % 2 else p for i, p in enumerate(pieces) if p)


def all_parts(kind: NoteType) -> list[Part]:
    return [part for t in kind.templates for side in (t.front, t.back) for part in parse(side)]


@lru_cache(maxsize=256)
def switches(kind: NoteType) -> frozenset[str]:
    """The fields that only turn a part of a template on or off, like "Add Reverse"."""
    parts = all_parts(kind)
    shown = {part.field for part in parts if isinstance(part, Placeholder)}
    return frozenset(part.field for part in parts if isinstance(part, Section)) - shown


def _handlebar(text: str) -> Placeholder | Section:
    if text.startswith(("#", "^", "/")):
        return Section(text[0], text[1:].strip())
    *filters, field = text.split(":")
    return Placeholder(field.strip(), tuple(name.partition(" ")[0] for name in reversed(filters)))


def _has_text(value: str) -> bool:
    return not _BLANK.fullmatch(value)


def render(front: str, back: str, fields: Mapping[str, str]) -> Sides:
    asked = list(_active(front, fields))
    hints = [p for p in asked if isinstance(p, Placeholder) and "hint" in p.filters]
    visible = [p for p in asked if not (isinstance(p, Placeholder) and _is_withheld(p))]
    answer = _without_question(list(_active(back, fields)), visible)
    answered = {part.field for part in answer if isinstance(part, Placeholder)}
    for hint in hints:
        if hint.field not in answered:
            answer += ["<br>", hint]
    shown = frozenset(p.field for p in (*visible, *answer) if isinstance(p, Placeholder))
    return Sides(_fill(visible, fields), _fill(answer, fields), shown)


def _is_withheld(placeholder: Placeholder) -> bool:
    return "type" in placeholder.filters or "hint" in placeholder.filters


def _active(template: str, fields: Mapping[str, str]) -> Iterator[str | Placeholder]:
    """The parts that this note's sections let through."""
    shown = [True]
    if len(parts := parse(template)) > 2 * limits.TEMPLATE_FIELDS:
        raise limits.OversizedError
    for part in parts:
        if not isinstance(part, Section):
            if shown[-1]:
                yield part
        elif part.sign != "/":
            shown.append(shown[-1] and _has_text(fields.get(part.field, "")) == (part.sign == "#"))
        elif len(shown) > 1:
            shown.pop()


def _without_question(
    back: list[str | Placeholder], front: list[str | Placeholder]
) -> list[str | Placeholder]:
    """Backs repeat the front as `{{FrontSide}}`, above `<hr id=answer>`, or word for word."""
    asked = {part for part in front if isinstance(part, Placeholder)}
    gaps = {part.field for part in asked if "cloze" in part.filters}

    def is_new(part: str | Placeholder) -> bool:
        return isinstance(part, Placeholder) and part not in asked and part.field != "FrontSide"

    for index, part in enumerate(back):
        if isinstance(part, str) and (rule := _ANSWER_RULE.search(part)):
            above = [piece for new in filter(is_new, back[:index]) for piece in (new, "<br>")]
            back = [*above, part[rule.end() :], *back[index + 1 :]]
            break
    else:
        back = _without_prefix(back, front)
    return [
        part
        for part in back
        if isinstance(part, str)
        or not (part.field in gaps and {"cloze", "cloze-only"} & set(part.filters))
    ]


def _without_prefix(
    back: list[str | Placeholder], front: list[str | Placeholder]
) -> list[str | Placeholder]:
    """Drop the back's opening if it is the same as the front up to the front's last field."""
    end = max((i + 1 for i, part in enumerate(front) if isinstance(part, Placeholder)), default=0)
    if not end or back[:end] != front[:end]:
        return back
    rest, closing = back[end:], "".join(map(str, front[end:])).rstrip()
    if rest and isinstance(rest[0], str):
        rest[0] = rest[0].removeprefix(closing)
    return rest


def _fill(parts: list[str | Placeholder], fields: Mapping[str, str]) -> str:
    pieces, size = [], 0
    for part in parts:
        pieces.append(part if isinstance(part, str) else _value(part, fields))
        size += len(pieces[-1])
        if size > limits.SIDE_CHARACTERS:
            raise limits.OversizedError
    return "".join(pieces)


def _value(placeholder: Placeholder, fields: Mapping[str, str]) -> str:
    value = fields.get(placeholder.field, "")
    for name in dict.fromkeys(placeholder.filters):
        if name == "text":
            value = _TAG.sub("", value)
        elif name in _READING_FILTERS:
            value = _READING.sub(_READING_FILTERS[name], value.replace("&nbsp;", " "))
        elif name.startswith("tts"):
            return ""
    return value
