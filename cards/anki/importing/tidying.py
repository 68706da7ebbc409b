"""A side of an Anki card as regular HTML: few elements, and none of Anki's own notations."""

import re
from html import escape, unescape

import nh3

from cards.anki.importing import limits
from cards.anki.importing.elements import ATTRIBUTES, TAG, VOID
from cards.anki.importing.escaping import CLOSE_GAP, CONTROL, HINT, NUMBERED, OPEN_GAP
from cards.anki.importing.templates import OversizedError

_LINES = [
    "div",
    "dt",
    "dd",
    "details",
    "summary",
    "center",
    "section",
    "article",
    "header",
    "footer",
    "figure",
    "figcaption",
]
_CLEANER = nh3.Cleaner(
    tags={
        *("a", "b", "strong", "i", "em", "u", "s", "del", "strike", "mark", "sub", "sup", "kbd"),
        *("span", "font", "ruby", "rt", "code", "pre", "img", "audio", "video", "source", "br"),
        *("p", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "li"),
        *("table", "tr", "td", "th", "caption", *_LINES),
    },
    clean_content_tags={"script", "style", "button", "rp", "title", "iframe", "noscript"},
    attributes={
        "*": {"style", "color", "class", "href", "src", "alt", "width", "start", "colspan"}
    },
    url_schemes={"http", "https", "mailto", "data"},
    link_rel=None,
)
_LINE_EDGE = re.compile(rf"(?:<br>\s*+)?(?:</?(?:{'|'.join(_LINES)})\b{ATTRIBUTES}>\s*)+")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NOTATION = re.compile(
    r"""
      (?P<code> <(?P<element>pre|code)\b .*? </(?P=element)> | <(?:[^<>"]|"[^"]*")*+> )
    | \\\(     (?P<inline>  (?:[^\\]|\\[^()])*+   ) \\\)
    | \\\[     (?P<display> (?:[^\\]|\\[^\[\]])*+ ) \\\]
    | \[(?P<kind>\$\$?|latex)\] (?P<latex> (?:(?!\[(?P=kind)\]).)*? ) \[/(?P=kind)\]
    | \[sound: (?P<sound> [^<>\n]{1,255}? ) \](?![^\[\]\s<]*\.\w+\])
    """,
    re.VERBOSE | re.DOTALL,
)
_GAP_TOKEN = re.compile(r"\{\{c\d+(?:,\d+)*::|::|\}\}")
_TAG = re.compile(r"<[^<>]*>")


def tidy(html: str, gaps: bool) -> str:
    if "<" in html.replace("<br>", "") or "&" in html:
        html = _clean(html).replace("</code><code>", "")
        html = _LINE_EDGE.sub("<br>", html)
    html = CONTROL.sub(" ", html)
    if gaps:
        html = _mark_gaps(html)
    return _NOTATION.sub(_element, html) if "\\" in html or "[" in html else html


def without_invisible(html: str) -> str:
    """What a front hides may be the answer."""
    if not _INVISIBLE.search(html):
        return html
    html = _clean(html)
    visible, position, depth = [], 0, 0
    for tag in TAG.finditer(html):
        closing, name, attributes = tag.groups()
        if not depth:
            if not _INVISIBLE.search(attributes):
                continue
            visible.append(html[position : tag.start()])
        depth += -1 if closing else name not in VOID
        position = tag.end()
    return "".join(visible) + html[position:]


def _clean(html: str) -> str:
    if html.count("<") > limits.SIDE_ELEMENTS:
        raise OversizedError
    return _CLEANER.clean(html)


def plain_text(html: str) -> str:
    return " ".join(unescape(_TAG.sub(" ", html)).split())


def _mark_gaps(html: str) -> str:
    """Pair the braces as Anki does: each `}}` closes the latest gap, whose first `::` is a hint."""
    marks: dict[int, str] = {}
    open_gaps: list[list[re.Match[str]]] = []
    for token in _GAP_TOKEN.finditer(html):
        if token[0].startswith("{"):
            open_gaps.append([token])
        elif open_gaps and token[0] == "::":
            open_gaps[-1].append(token)
        elif open_gaps:
            opening, *hints = open_gaps.pop()
            numbers = re.findall(r"\d+", opening[0])  # {{c1,2::x}} is a gap inside a gap
            marks[opening.start()] = "".join(f"{OPEN_GAP}c{n}{NUMBERED}" for n in numbers)
            marks.update({hint.start(): HINT for hint in hints[:1]})
            marks[token.start()] = CLOSE_GAP * len(numbers)
    return _GAP_TOKEN.sub(lambda token: marks.get(token.start(), token[0]), html)


def _element(match: re.Match[str]) -> str:
    if match["code"]:
        return match[0]
    if match["sound"]:
        return f'<audio src="{escape(unescape(match["sound"]))}"></audio>'
    source = match["inline"] or match["display"] or match["latex"] or ""
    tex = " ".join(unescape(_TAG.sub("", source.replace("<br>", " "))).split())
    display = match["display"] is not None or match["kind"] == "$$"
    if match["kind"] == "latex" and "$" in tex:  # prose, with its maths between dollars
        pieces = re.split(r"\$+", tex)
        return "".join(_tex(p, False) if i % 2 else escape(p) for i, p in enumerate(pieces))
    if match["kind"] == "latex":
        tex = tex.removeprefix("\\[").removesuffix("\\]")
    return _tex(tex, display)


def _tex(tex: str, display: bool) -> str:
    opening = '<tex display="">' if display else "<tex>"
    return f"{opening}{escape(tex.strip())}</tex>" if tex.strip() else ""
