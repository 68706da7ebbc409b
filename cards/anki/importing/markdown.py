"""A side of an Anki card as Markdown that can neither end its card nor start another."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import quote

from selectolax.lexbor import LexborNode as Element

from cards.anki.importing import limits
from cards.anki.importing.escaping import CLOSE_GAP, OPEN_GAP, TEXT, Escaper, join_gaps, tag
from cards.anki.importing.tidying import SVG_DATA, parse_html, styled_as, tidy

Link = Callable[[str], str | None]
"""Where the notes find the media file that a field names, if they can."""

_SPACE = re.compile(r"[ \t\r\n]+")
_LINE = re.compile(rf"^((?:[^\S\n]|{TEXT})*+)(.*[^\s{TEXT}])", re.MULTILINE)
_PLAIN = re.compile(r"[^\W\d_](?:[^\W_]++|[,.?!';/-]| (?=[^\W_]))*+")
_BLOCKS = "ul, ol, pre, table, blockquote, hr, code"
_BLANK = re.compile(rf"[\s{TEXT}]*")
_GAP = re.compile(f"{OPEN_GAP}([^{OPEN_GAP}{CLOSE_GAP}]*){CLOSE_GAP}")
_SYNONYMS = {"strong": "b", "em": "i", "del": "s", "strike": "s"}


def to_markdown(html: str, link: Link, gaps: bool = False) -> str:
    if not html or _PLAIN.fullmatch(html):
        return html
    escaper, html = Escaper(), tidy(html, gaps)
    marked = TEXT + _Writer(escaper, link).content(parse_html(html))
    return escaper.finish(join_gaps(marked) if gaps else marked)


@dataclass(slots=True)
class _Writer:
    escaper: Escaper
    link: Link
    in_table: bool = False
    open_gaps: int = 0
    depth: int = 0

    def content(self, element: Element) -> str:
        return "".join(map(self._node, element.iter(include_text=True)))

    def _text(self, text: str) -> str:
        self._count_gaps(text)
        text = TEXT + _SPACE.sub(" ", text)
        return text.replace("|", self.escaper.keep("\\|")) if self.in_table else text

    def _node(self, node: Element) -> str:
        match name := _SYNONYMS.get(node.tag or "", node.tag):
            case "-text":
                return self._text(node.text())
            case "br":
                return tag("br") if self.open_gaps else "\n"
            case "b" | "i" | "u" | "s" | "mark" | "sub" | "sup" | "kbd" | "ruby" | "rt":
                return self._tagged(node, [name])
            case "span" | "font":
                return self._tagged(node, styled_as(node))
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":  # a heading would end the card
                return _block(self._tagged(node, ["b"]))
            case "hr":  # and so would a rule
                return _block(tag("hr"))
            case "a":
                return self._anchor(node)
            case "img" | "audio" | "video" | "source":
                return self._media(node)
            case "tex":
                return self.escaper.formula(_plain(node), "display" in node.attributes)
            case "code" | "pre":
                return self._code(node)
            case "ul" | "ol" | "blockquote":
                return _block(self._nested(node))
            case "table" if not (self.in_table or self.open_gaps):
                return self._table(node)
            case "td" | "th":
                return f"{self.content(node)} "
        return _block(self.content(node))

    def _tagged(self, element: Element, tags: list[str]) -> str:
        closing = "".join(tag(f"/{name.split()[0]}") for name in reversed(tags))
        return self._around_lines(element, "".join(map(tag, tags)), closing)

    def _around_lines(self, element: Element, opening: str, closing: str) -> str:
        """Inline markup goes around each line's text, inside its white space."""
        text = self.content(element)
        if not opening or ("\n\n" in text and element.css_first(_BLOCKS)):
            return text
        return _LINE.sub(lambda line: line[1] + opening + line[2] + closing, text)

    def _anchor(self, element: Element) -> str:
        target = element.attributes.get("href") or ""
        if not target.lower().startswith(("http:", "https:", "mailto:")):
            return self.content(element)
        keep = self.escaper.keep
        text = self._around_lines(element, keep("["), keep(f"]({_address(target)})"))
        return text.replace("[", keep("&#91;")).replace("]", keep("&#93;"))

    def _media(self, element: Element) -> str:
        source, width = element.attributes.get("src"), element.attributes.get("width") or ""
        if not source:
            return self.content(element)
        label = " ".join(re.findall(r"[^\W_]+[.,?'-]?", element.attributes.get("alt") or ""))
        if width.isdecimal():
            label += f"\\|{width}" if self.in_table else f"|{width}"
        is_address = source.lower().startswith(("http:", "https:", "data:"))
        if is_address and not source.startswith(SVG_DATA):
            return self.escaper.keep(f"![{label}]({_address(source)})")
        if path := self.link(source):
            readable = "".join(quote(c) if c.isascii() else c for c in path)
            return self.escaper.keep(f"![{label}]({readable})")
        return self._text(f"(missing: {source})")

    def _code(self, element: Element) -> str:
        source, keep = _plain(element), self.escaper.keep
        is_block = element.tag == "pre" or element.css_first("br") is not None
        lines = (
            source.rstrip().lstrip("\n").split("\n") if is_block else [source.replace("\n", " ")]
        )
        # The card syntax finds a gap's end by counting braces, and Anki does not.
        if not all(map(_is_balanced, [source] if self.open_gaps > 0 else _GAP.findall(source))):
            # HTML is the one form of code in which a brace can be escaped.
            lines = [
                TEXT + tag("code") + line.replace(" ", "\xa0") + tag("/code") for line in lines
            ]
        elif is_block and source.strip() and not (self.in_table or self.open_gaps):
            classes = " ".join(c.attributes.get("class") or "" for c in _children(element, "code"))
            language = "".join(re.findall(r"language-([\w+-]+)", classes)[:1])
            ticks = _ticks(source).ljust(3, "`")
            lines = [keep(line) for line in (ticks + language, *lines, ticks)]
        else:
            lines = [_code_span(line, keep) for line in lines]
        text = "\n".join(lines)
        self._count_gaps(source)
        return _block(text) if is_block else text

    def _count_gaps(self, text: str) -> None:
        self.open_gaps += text.count(OPEN_GAP) - text.count(CLOSE_GAP)

    def _nested(self, element: Element) -> str:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise limits.OversizedError
        if element.tag == "blockquote":
            text = quoted(_trimmed(self.content(element)))
        else:
            text = self._list(element)
        self.depth -= 1
        return text

    def _list(self, element: Element) -> str:
        items = [""]
        for child in element.iter(include_text=True):
            if child.tag == "li":
                items.append(self.content(child))
            else:  # Anki's editor nests a list beside its item, not in it
                items[-1] += self._node(child)
        start = _number(element, "start") if element.tag == "ol" else None
        lines = []
        for index, item in enumerate(filter(None, map(_trimmed, items))):
            bullet = "- " if start is None else f"{start + index}. "
            first, *rest = re.sub(r"(?<!\|)\n\n(?=- |1\. )", "\n", item).split("\n")
            lines += [bullet + first, *(" " * len(bullet) + line if line else "" for line in rest)]
        return "\n".join(lines)

    def _table(self, element: Element) -> str:
        """Markdown has no table without a header, and drops the cells beyond the header's."""
        writer = replace(self, in_table=True)
        rows: list[list[str]] = []
        has_header = False
        for row in (row for body in _children(element, "tbody") for row in _children(body, "tr")):
            texts = []
            for cell in _children(row, "td", "th"):
                has_header |= cell.tag == "th" and not rows
                texts.append(_trimmed(writer.content(cell)).replace("\n", tag("br")))
                texts += [""] * (min(_number(cell, "colspan"), 20) - 1)
            rows += [texts] if texts else []
        if rows:
            width = max(map(len, rows))
            header = rows.pop(0) if has_header else []
            rows = [header + [""] * (width - len(header)), ["---"] * width, *rows]
        captions = "".join(map(self._node, _children(element, "caption")))
        return captions + _block("\n".join(f"| {' | '.join(row)} |" for row in rows))


def _children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element.iter() if child.tag in tags]


def _plain(element: Element) -> str:
    nodes = element.traverse(include_text=True)
    return "".join(n.text_content or "\n" * (n.tag == "br") for n in nodes).replace("\xa0", " ")


def _number(element: Element, attribute: str) -> int:
    value = element.attributes.get(attribute) or ""
    return int(value) if re.fullmatch(r"[0-9]{1,6}", value) else 1


def _address(url: str) -> str:
    return quote(url, safe="%/:?#&=+@,;~!")


def _block(text: str) -> str:
    return f"\n\n{text}\n\n"


def _trimmed(text: str) -> str:
    """Without blank lines at either end, and never two in a row."""
    lines = ("" if _BLANK.fullmatch(line) else line for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))


def _is_balanced(text: str) -> bool:
    depth = 0
    for brace in re.findall(r"\\.|[{}]", text):
        depth += (brace == "{") - (brace == "}")
        if depth < 0:
            break
    return depth == 0


def _code_span(line: str, keep: Callable[[str], str]) -> str:
    before, code, after = line.partition(line.strip() or " ")
    if code.strip():
        ticks = _ticks(code)
        padding = " " * (len(ticks) > 1)
        code = keep(f"{ticks}{padding}{code}{padding}{ticks}")
    return f"{TEXT}{before}{code}{after}"


def _ticks(code: str) -> str:
    return "`" * (1 + max(map(len, re.findall("`+", code)), default=0))
