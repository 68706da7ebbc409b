"""A side of an Anki card as Markdown that can neither end its card nor start another."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import quote

from cards.anki.importing import blocks, code, limits
from cards.anki.importing.blocks import block
from cards.anki.importing.elements import Element, parse
from cards.anki.importing.escaping import CLOSE_GAP, OPEN_GAP, TEXT, Markup, join_gaps, tag
from cards.anki.importing.styles import styled_as
from cards.anki.importing.templates import OversizedError
from cards.anki.importing.tidying import tidy

Link = Callable[[str], str | None]
"""Where the notes find the media file that a field names, if they can."""

_SPACE = re.compile(r"[ \t\r\n]+")
_LINE = re.compile(rf"^((?:[^\S\n]|{TEXT})*+)(.*[^\s{TEXT}])", re.MULTILINE)
_PLAIN = re.compile(r"[^\W\d_](?:[^\W_]++|[,.?!';/-]| (?=[^\W_]))*+")
_BLOCKS = ("ul", "ol", "pre", "table", "blockquote", "hr")
_SYNONYMS = {"strong": "b", "em": "i", "del": "s", "strike": "s"}


def to_markdown(html: str, link: Link, gaps: bool = False) -> str:
    if not html or _PLAIN.fullmatch(html):
        return html
    markup = Markup()
    draft = _Writer(markup, link).content(parse(tidy(html, gaps)))
    return markup.finish(join_gaps(draft) if gaps else draft)


@dataclass(slots=True)
class _Writer:
    markup: Markup
    link: Link
    in_table: bool = False
    open_gaps: int = 0
    depth: int = 0

    def content(self, element: Element) -> str:
        return "".join(map(self._node, element.children))

    def _node(self, node: Element | str) -> str:
        if isinstance(node, str):
            self._count_gaps(node)
            text = TEXT + _SPACE.sub(" ", node)
            return text.replace("|", self.markup.keep("\\|")) if self.in_table else text
        match name := _SYNONYMS.get(node.name, node.name):
            case "br":
                return tag("br") if self.open_gaps else "\n"
            case "b" | "i" | "u" | "s" | "mark" | "sub" | "sup" | "kbd" | "ruby" | "rt":
                return self._tagged(node, [name])
            case "span" | "font":
                return self._tagged(node, styled_as(node))
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":  # a heading would end the card
                return block(self._tagged(node, ["b"]))
            case "hr":  # and so would a rule
                return block(tag("hr"))
            case "a":
                return self._anchor(node)
            case "img" | "audio" | "video" | "source":
                return self._media(node)
            case "tex":
                return self.markup.formula(node.text(), "display" in node.attributes)
            case "code" | "pre":
                return self._code(node)
            case "ul" | "ol" | "blockquote":
                return block(self._nested(node))
            case "table" if not (self.in_table or self.open_gaps):
                return self._table(node)
            case "td" | "th":
                return f"{self.content(node)} "
        return block(self.content(node))

    def _tagged(self, element: Element, tags: list[str]) -> str:
        closing = "".join(tag(f"/{name.split()[0]}") for name in reversed(tags))
        return self._around_lines(element, "".join(map(tag, tags)), closing)

    def _around_lines(self, element: Element, opening: str, closing: str) -> str:
        """Inline markup goes around each line's text, inside its white space."""
        text = self.content(element)
        if not opening or ("\n\n" in text and element.holds(*_BLOCKS, "code")):
            return text
        return _LINE.sub(lambda line: line[1] + opening + line[2] + closing, text)

    def _anchor(self, element: Element) -> str:
        target = element.attributes.get("href", "")
        if not target.lower().startswith(("http:", "https:", "mailto:")):
            return self.content(element)
        keep = self.markup.keep
        text = self._around_lines(element, keep("["), keep(f"]({_address(target)})"))
        return text.replace("[", keep("&#91;")).replace("]", keep("&#93;"))

    def _media(self, element: Element) -> str:
        source, width = element.attributes.get("src"), element.attributes.get("width", "")
        if not source:
            return self.content(element)
        label = " ".join(re.findall(r"[^\W_]+[.,?'-]?", element.attributes.get("alt", "")))
        if width.isdecimal():
            label += f"\\|{width}" if self.in_table else f"|{width}"
        if source.lower().startswith(("http:", "https:", "data:")):
            return self.markup.keep(f"![{label}]({_address(source)})")
        if path := self.link(source):
            readable = "".join(quote(c) if c.isascii() else c for c in path)
            return self.markup.keep(f"![{label}]({readable})")
        return self._node(f"(missing: {source})")

    def _code(self, element: Element) -> str:
        source, is_block = element.text(), code.is_block(element)
        if code.upsets_a_gap(source, self.open_gaps > 0):
            text = code.as_html(element)
        elif is_block and source.strip() and not (self.in_table or self.open_gaps):
            text = code.fence(element, self.markup.keep)
        else:
            text = code.spans(element, self.markup.keep)
        self._count_gaps(source)
        return block(text) if is_block else text

    def _count_gaps(self, text: str) -> None:
        self.open_gaps += text.count(OPEN_GAP) - text.count(CLOSE_GAP)

    def _nested(self, element: Element) -> str:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise OversizedError
        if element.name == "blockquote":
            text = blocks.quoted(blocks.trimmed(self.content(element)))
        else:
            text = self._list(element)
        self.depth -= 1
        return text

    def _list(self, element: Element) -> str:
        items = [""]
        for child in element.children:  # Anki's editor nests a list beside its item, not in it
            if isinstance(child, Element) and child.name == "li":
                items.append(self.content(child))
            else:
                items[-1] += self._node(child)
        start = _number(element, "start") if element.name == "ol" else None
        return blocks.listed(items, start)

    def _table(self, element: Element) -> str:
        writer = replace(self, in_table=True)
        rows = [row.named("td", "th") for row in element.named("tr")]
        cells = [
            [text for cell in row for text in (writer.content(cell), *_spanned(cell))]
            for row in rows
        ]
        has_header = any(cell.name == "th" for row in rows[:1] for cell in row)
        captions = "".join(map(self._node, element.named("caption")))
        return captions + block(blocks.table(cells, has_header))


def _spanned(cell: Element) -> list[str]:
    return [""] * (min(_number(cell, "colspan"), 20) - 1)


def _number(element: Element, attribute: str) -> int:
    value = element.attributes.get(attribute, "")
    return int(value) if re.fullmatch(r"[0-9]{1,6}", value) else 1


def _address(url: str) -> str:
    return quote(url, safe="%/:?#&=+@,;~!")
