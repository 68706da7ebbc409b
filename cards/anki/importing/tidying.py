"""A side of an Anki card as regular HTML: few elements, and none of Anki's own notations."""

import re
from html import escape, unescape
from urllib.parse import quote

import nh3
from selectolax.lexbor import LexborHTMLParser, LexborNode

from cards.anki.importing import limits
from cards.anki.importing.escaping import CLOSE_GAP, CONTROL, HINT, NUMBERED, OPEN_GAP

SVG_DATA = "data:image/svg+xml,"

_LINES = "div|dt|dd|details|summary|center|section|article|header|footer|figure|figcaption"
_CLEANER = nh3.Cleaner(
    tags={
        *("a", "b", "strong", "i", "em", "u", "s", "del", "strike", "mark", "sub", "sup", "kbd"),
        *("span", "font", "ruby", "rt", "code", "pre", "img", "audio", "video", "source", "br"),
        *("p", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "li"),
        *("table", "tr", "td", "th", "caption", *_LINES.split("|")),
    },
    clean_content_tags={"script", "style", "button", "rp", "title", "iframe", "noscript"},
    attributes={
        "*": {"style", "color", "class", "href", "src", "alt", "width", "start", "colspan"}
    },
    url_schemes={"http", "https", "mailto", "data"},
    link_rel=None,
)
_LINE_EDGE = re.compile(rf'(?:<br>\s*+)?(?:</?(?:{_LINES})\b(?:[^<>"]|"[^"]*")*+>\s*)+')
_SVG = re.compile(r"<svg\b((?:(?!</?svg\b|\{\{c\d).)*+)</svg>", re.DOTALL)
_IFRAME = re.compile(r"""<iframe\b[^<>]*?\ssrc=["'](https?://[^"'<>]+)["'][^<>]*>\s*</iframe>""")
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
_MARKS = {
    "b": re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)"),
    "i": re.compile(r"font-style\s*:\s*italic"),
    "u": re.compile(r"text-decoration[\w-]*\s*:\s*underline"),
}
_COLOUR = r"\s*:\s*(#[\da-f]{6}\b|#[\da-f]{3}\b|rgb\([\d, ]+\)|[a-z]+(?=\s*(?:;|$)))"
_INK = re.compile(rf"(?<![\w-])color{_COLOUR}")
_HIGHLIGHT = re.compile(rf"background(?:-color)?{_COLOUR}")
_NO_HUE = re.compile(
    r"black|white|gr[ae]y|silver|inherit|initial|unset|transparent|none|text|color"
)


def with_portable_embeds(field: str) -> str:
    """An inline drawing becomes a picture, and an embedded page a link."""

    def picture(svg: re.Match[str]) -> str:
        namespace = "" if "xmlns=" in svg[1] else ' xmlns="http://www.w3.org/2000/svg"'
        file = f"<svg{namespace}{svg[1]}</svg>".replace("&nbsp;", "&#160;")
        return f'<img src="{SVG_DATA}{quote(file)}">'

    return _IFRAME.sub(r'<a href="\1">\1</a>', _SVG.sub(picture, field))


def tidy(html: str, gaps: bool) -> str:
    """Maths becomes `<tex>`, a sound `<audio>`, and a gap the signs of `escaping`."""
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
    body = parse_html(_clean(html))
    for element in reversed(body.css("[style]")):  # the innermost first
        if _INVISIBLE.search(element.attributes["style"] or ""):
            element.decompose()
    return body.inner_html or ""


def parse_html(html: str) -> LexborNode:
    body = LexborHTMLParser(f"<body>{html}").body
    assert body is not None
    return body


def _clean(html: str) -> str:
    if html.count("<") > limits.SIDE_ELEMENTS:
        raise limits.OversizedError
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


def styled_as(element: LexborNode) -> list[str]:
    """What a `span` or `font` amounts to: the insides of opening tags, outermost first.

    Fonts, sizes and greys are dropped, as they mostly come from pasting.
    """
    style = f"{element.attributes.get('style', '')};color:{element.attributes.get('color', '')}"
    style = style.lower()
    tags = [name for name, pattern in _MARKS.items() if pattern.search(style)]
    if _hue(_HIGHLIGHT, style):
        tags.append("mark")
    if ink := _hue(_INK, style):
        tags.append(f'span style="color:{ink}"')
    return tags


def _hue(pattern: re.Pattern[str], style: str) -> str | None:
    """The colour, unless it is near grey, which night mode could not show. Never with a `#`."""
    if not (found := pattern.search(style)) or _NO_HUE.search(colour := found[1]):
        return None
    if colour.startswith("#"):
        digits = colour[1:] if len(colour) == 7 else "".join(digit * 2 for digit in colour[1:])
        channels = list(bytes.fromhex(digits))
    elif colour.startswith("rgb("):
        channels = [int(number) for number in re.findall(r"\d{1,3}", colour)] or [0]
    else:
        return colour
    return f"rgb{tuple(channels)}" if max(channels) - min(channels) > 40 else None
