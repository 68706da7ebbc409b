"""The stretches of a paragraph in which nothing else has a meaning: code, maths, URLs, comments.

Every pattern stops at the next opener of its kind, so unmatched openers cost linear time.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

WIKILINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
URL = re.compile(r"https?://[^\s<>`]*[^\s<>`.,;:!?'\")\]*_~=}]")
HTML_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)((?:\s[^<>]*+)?/?)>")

_ENVIRONMENT = (
    r"(?:equation|align(?:ed)?(?:at)?|gather(?:ed)?|multline|(?:eqn)?array|split|[dr]?cases"
    r"|[pbvBV]?matrix)\*?"
)
_DELIMITED = re.compile(
    r"\$\$(?P<dollars>(?:[^$\\]++|\\.|\$(?!\$))++)\$\$"
    r"|\\\[(?P<brackets>(?:[^\\]++|\\[^\[\]])++)\\\]"
    r"|\\\((?P<inline>(?:[^\\]++|\\[^()])++)\\\)"
    rf"|(?P<bare>\\begin(?P<name>\{{{_ENVIRONMENT}\}})"
    r"(?:[^\\]++|(?!\\(?:begin|end)(?P=name))\\)*+\\end(?P=name))",
    re.S,
)
_DOLLARS = re.compile(r"\$((?:\\text\w*\{[^{}]*+\}|[^$\\`]++|\\.)++)\$", re.S)
_CERTAINLY_TEX = re.compile(r"\\[a-zA-Z{|]|[\^_]\{|\w\^\w")
_SPACED_TEX = re.compile(r" (?:\S+|[^\n]*[=<>^_+][^\n]*) ")
_SHELL_VARIABLE = re.compile(r"(?:[A-Z_]{2,}|\{\w+\})[/:;,.-][\w/.:-]*")

_CLOSERS = {"%%": "%%", "<!--": "-->", "<script": "</script>", "<style": "</style>"}
_START = re.compile(r"[\\$]|`+|%%|<!--|<(?:script|style)\b|<[a-z]|\[\[|\]\(|https?://|www\.|\{\{")
_OTHER = re.compile(
    rf"\\[^\w\s]|{WIKILINK.pattern}|{URL.pattern}|www\.[\w-]+\.[\w./#-]*\w|{HTML_TAG.pattern}"
    r"|\]\((?:[^()\n]++|\([^()\n]*+\))*+\)|\{\{(?:cards|query|renderer)\b[^{}]*+\}\}"
)


class Formula(NamedTuple):
    tex: str
    display: bool
    end: int


class Span(NamedTuple):
    kind: str
    """code, maths, hidden or other; for an opener that nothing closes, its closer."""
    start: int
    end: int


def formula_at(text: str, start: int) -> Formula | None:
    if found := _DELIMITED.match(text, start):
        return Formula(found[found.lastgroup or 0], found.lastgroup != "inline", found.end())
    found = _DOLLARS.match(text, start)
    if found and not _is_money(found[1], text[found.end() : found.end() + 1]):
        return Formula(found[1], False, found.end())
    return None


def _is_money(inside: str, after: str) -> bool:
    if inside[0].isspace() or inside[-1].isspace() or "\n" in inside:
        if after.isalnum() and inside[-1].isspace():
            return True
        return not (_CERTAINLY_TEX.search(inside) or _SPACED_TEX.fullmatch(inside))
    if after.isdigit():
        return inside[0].isdigit() and not _CERTAINLY_TEX.search(inside)
    return (after.isalpha() or after == "{") and bool(_SHELL_VARIABLE.fullmatch(inside))


def spans(text: str) -> Iterator[Span]:
    position = 0
    missing = set()
    while found := _START.search(text, position):
        opener, start, position = found[0], found.start(), found.end()
        if opener[0] == "`" or opener in _CLOSERS:
            end = -1 if opener in missing else _closed_at(text, opener, position)
            if end >= 0:
                yield Span("code" if opener[0] == "`" else "hidden", start, position := end)
                continue
            missing.add(opener)
            if opener in _CLOSERS:
                yield Span(_CLOSERS[opener], start, position)
        elif opener in "\\$" and (formula := formula_at(text, start)):
            yield Span("maths", start, position := formula.end)
        elif text.startswith(("$$", "\\["), start):
            yield Span("$$" if opener == "$" else "\\]", start, position := start + 2)
        elif other := _OTHER.match(text, start):
            yield Span("hidden" if opener == "{{" else "other", start, position := other.end())


def _closed_at(text: str, opener: str, start: int) -> int:
    pattern = re.escape(_CLOSERS[opener]) if opener in _CLOSERS else f"(?<!`){opener}(?!`)"
    closer = re.compile(pattern).search(text, start)
    return closer.end() if closer else -1


def mask(text: str, kinds: tuple[str, ...] = ("code", "maths", "hidden", "other")) -> str:
    """The text with those spans blanked out, character for character. A link keeps its `[`."""
    pieces, done = [], 0
    for kind, start, end in spans(text):
        if kind in kinds:
            start += text[start] == "["
            pieces += [text[done:start], "\0" * (end - start)]
            done = end
    return "".join(pieces) + text[done:]


def without_comments(text: str) -> str:
    """Line breaks stay, so that lines can still be counted."""
    pieces, done = [], 0
    for kind, start, end in spans(text):
        if kind == "hidden":
            pieces += [text[done:start], "\n" * text.count("\n", start, end)]
            done = end
    return "".join(pieces) + text[done:]
