"""HTML that an author typed: which tags count as markup, and what of them may stay."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import nh3

HTML_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)((?:\s[^<>]*+)?/?)>")
LINK = re.compile(r"https?://|mailto:", re.I)
_BLOCK = (
    "blockquote caption center col colgroup dd details div dl dt figcaption figure h1 h2 h3 h4 h5 "
    "h6 hr li ol p pre summary table tbody td tfoot th thead tr ul"
)
_INLINE = (
    "a abbr b bdi bdo big br cite code del dfn em font i img ins kbd mark q rb rp rt ruby s samp "
    "small span strike strong sub sup tt u var wbr"
)
_ACTIVE = "iframe object embed svg form button input link meta audio video source"
BLOCK_TAGS = frozenset(_BLOCK.split())
_KEPT = BLOCK_TAGS | frozenset(_INLINE.split())
_DROPPED = frozenset(_ACTIVE.split())
_STYLES = (
    "color background-color background font-weight font-style font-size font-family text-align "
    "text-decoration vertical-align width height"
)


def is_markup(tag: re.Match[str]) -> bool:
    """False for `List<T>`, `<S-Tab>` and "the <b> element", which are text."""
    closing, name, attributes = tag[1], tag[2].lower(), tag[3]
    if name not in _KEPT and name not in _DROPPED:
        return False
    if closing or "=" in attributes or name in ("br", "hr", "wbr"):
        return True
    if attributes.strip(" /") not in ("", "open", "controls"):
        return False
    text, start = tag.string, tag.start()
    starts_line = start == 0 or text[start - 1] in "\n>"
    if name in BLOCK_TAGS and starts_line and tag[0] != text and tag[2].islower():
        return True
    spans_blocks = name in ("details", "center") or (name == "div" and starts_line)
    return spans_blocks or text.find(f"</{tag[2]}>", start, start + 20_000) > 0


def attributes(tag: str) -> dict[str, str]:
    from html.parser import HTMLParser

    found: dict[str, str] = {}

    class Reader(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            found.update((name, value or "") for name, value in attrs)

    Reader().feed(tag)
    return found


def sanitise(html: str) -> str:
    return _cleaner().clean(html)


@cache
def _cleaner() -> "nh3.Cleaner":
    import nh3

    return nh3.Cleaner(
        tags=set(_KEPT),
        attributes={
            "*": {"class", "style", "title", "lang", "dir", "align"},
            "a": {"href"},
            "img": {"src", "alt", "width", "height"},
            "font": {"color", "size"},
            "ol": {"start", "type"},
            "td": {"colspan", "rowspan"},
            "th": {"colspan", "rowspan"},
            "details": {"open"},
        },
        attribute_filter=_harmless,
        filter_style_properties=set(_STYLES.split()),
        url_schemes={"http", "https", "mailto", "data"},
        link_rel=None,
    )


def _harmless(tag: str, name: str, value: str) -> str | None:
    if name == "style" and re.search(r"url|image|\\", value, re.I):
        return None
    return None if name == "href" and not LINK.match(value) else value


def escaped(text: str) -> str:
    """For between tags. Most text has nothing to escape, which is quicker to see."""
    return escape(text, quote=False) if "<" in text or "&" in text or ">" in text else text
