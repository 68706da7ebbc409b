"""Blocks and inline tokens to HTML."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from markdown_it.token import Token

from cards import limits
from cards.extract.cloze import CLOSE
from cards.markdown import html_tags
from cards.markdown.document import Block
from cards.markdown.html_tags import escaped
from cards.markdown.inline_rules import RULE_START, SIMPLE_SPANS
from cards.markdown.parser import PARSER, mask
from cards.render import tex

if TYPE_CHECKING:
    from pygments.formatters import HtmlFormatter
    from pygments.lexer import Lexer

WEB_IMAGE = ("http://", "https://", "data:image/")
_ALIGNMENTS = {
    (True, True): ' style="text-align:center"',
    (False, True): ' style="text-align:right"',
}
_HOLDS_BLOCK = re.compile(f"</?(?:{'|'.join(html_tags.BLOCK_TAGS)})[ >]")
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_TONES = {
    "good": "tip hint success check done idea solution answer",
    "ask": "question help faq warning caution attention important exercise",
    "bad": "failure fail missing danger error bug",
    "example": "example quote cite proof",
}
_TONE = {kind: f" {tone}" for tone, kinds in _TONES.items() for kind in kinds.split()}
# Some lexers take quadratic time on odd input.
_LONGEST_HIGHLIGHTED = 20_000


class Renderer:
    """Renders what needs no vault, as for a trail. `CardRenderer` adds embeds and footnotes."""

    typed_tags = 0
    """How many HTML tags the author typed. If there are any, the result must be sanitised."""

    def formula(self, source: str, display: bool) -> str:
        return tex.maths_html(tex.standard_tex(source), display=False)

    def embed(self, target: str, part: str, label: str) -> str:
        return ""

    def logseq_block(self, block_id: str, whole: bool) -> str:
        return "…"

    def footnote(self, name: str, text: str | None) -> str:
        return ""

    def text(self, source: str, line: int) -> str:
        """The inside of a paragraph, a heading or a cell."""
        return self.inline(source, {})

    def link(self, href: str) -> str:
        """A link to another note file leads nowhere on a card, so only its text stays."""
        return f'<a href="{escape(href)}">' if html_tags.LINK.match(href) else ""

    def code(self, source: str, language: str) -> str:
        is_plain = not language or CLOSE in source or len(source) > _LONGEST_HIGHLIGHTED
        if is_plain or not (lexer := _lexer(language.split()[0].strip("{}.").lower())):
            html = escaped(source)
        else:
            from pygments import highlight

            html = highlight(source, lexer, _formatter())
        return f"<pre><code>{html.rstrip()}</code></pre>"

    def blocks(self, blocks: Sequence[Block]) -> str:
        return "".join([self._block(block) for block in blocks])

    def item(self, blocks: Sequence[Block]) -> str:
        """The inside of a list item, whose first paragraph needs no `<p>`."""
        if blocks[0].kind != "paragraph":
            return self.blocks(blocks)
        html = self.text(_with_checkbox(blocks[0].text), blocks[0].line)
        return html + self.blocks(blocks[1:]) if len(blocks) > 1 else html

    def _block(self, block: Block) -> str:
        match block.kind:
            case "paragraph" | "title":
                html = self.text(_with_checkbox(block.text), block.line)
                if "<" not in html or not _HOLDS_BLOCK.search(html):
                    return f"<p>{html}</p>"
                return html if _HOLDS_BLOCK.match(html) else f"<div>{html}</div>"
            case "list":
                items = "".join([f"<li>{self.item(item.children)}</li>" for item in block.children])
                start = "" if block.info == "1" else f' start="{block.info}"'
                return f"<ol{start}>{items}</ol>" if block.info else f"<ul>{items}</ul>"
            case "heading":
                return f"<h{block.info}>{self.text(block.text, block.line)}</h{block.info}>"
            case "quote" if block.info:
                return self._callout(block)
            case "quote":
                return f"<blockquote>{self.blocks(block.children)}</blockquote>"
            case "code" if block.info == "math":
                return f"<p>{self.text(f'$${block.text}$$', block.line)}</p>"
            case "code":
                return self.code(block.text, block.info)
            case "table":
                return self._table(block)
        return "<hr>" if block.kind == "hr" else ""

    def _callout(self, block: Block) -> str:
        body, title = block.children, ""
        if body and body[0].kind == "title":
            body, title = body[1:], self.text(body[0].text, body[0].line)
        return (
            f'<div class="callout{_TONE.get(block.info.lower(), "")}">'
            f'<div class="callout-title">{title or escape(block.info.capitalize())}</div>'
            f"{self.blocks(body)}</div>"
        )

    def _table(self, block: Block) -> str:
        rows = block.text.split("\n")
        styles = [_ALIGNMENTS.get((c[0] == ":", c[-1] == ":"), "") for c in _cells(rows[1])]
        html = []
        for index, row in enumerate(rows):
            if index == 1 or not (index or row.strip("| ")):  # the ruler, or an empty header
                continue
            tag = "td" if index else "th"
            cells = [
                f"<{tag}{styles[column] if column < len(styles) else ''}>"
                f"{self.text(cell, block.line + index)}</{tag}>"
                for column, cell in enumerate(_cells(row))
            ]
            html.append(f"<tr>{''.join(cells)}</tr>")
        return f'<div class="table"><table>{"".join(html)}</table></div>'

    def inline(self, source: str, env: dict[str, Any]) -> str:
        parts = SIMPLE_SPANS.split(source)
        if RULE_START.search(" ".join(parts[::5])):
            return self.parsed(source, env)
        html = escaped(parts[0])
        for at in range(1, len(parts), 5):
            display, maths, code, bold, text = parts[at : at + 5]
            if display or maths:
                html += self.formula(display or maths, bool(display))
            elif code:
                html += f"<code>{escaped(code)}</code>"
            else:
                html += f"<strong>{bold}</strong>"
            html += escaped(text)
        return html

    def parsed(self, source: str, env: dict[str, Any]) -> str:
        tokens = PARSER.inline.parse(source, PARSER, env, [])
        html: list[str] = []
        open_links = []
        for index, token in enumerate(tokens):
            match token.type:
                case "text" | "text_special":
                    html.append(escaped(token.content))
                case "maths" | "display_maths":
                    html.append(self.formula(token.content, token.type == "display_maths"))
                case "softbreak" | "hardbreak":
                    beside = tokens[max(index - 1, 0) : index + 2]
                    html.append(" " if any(map(_breaks_line, beside)) else "<br>")
                case "link_open":
                    open_links.append(self.link(str(token.attrs["href"])))
                    html.append(open_links[-1])
                case "link_close":
                    html.append("</a>" if open_links.pop() else "")
                case _ if token.nesting:  # emphasis, strike-through and highlights
                    html.append(f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>")
                case "url":
                    html.append(escape(token.content) if open_links else _address(token.content))
                case "image_size":
                    width = re.search(r":width (\d+)", token.content)
                    if width and html and html[-1].startswith("<img "):
                        html[-1] = f'{html[-1][:-1]} width="{width[1]}">'
                case _:
                    html.append(self._leaf(token, env))
        return "".join(html)

    def _leaf(self, token: Token, env: dict[str, Any]) -> str:
        content = token.content
        match token.type:
            case "code_inline":
                return f"<code>{escaped(content)}</code>"
            case "wikilink":
                return self.inline(_link_label(content), env)
            case "logseq_link":
                return self.inline(content, env)
            case "logseq_highlight":
                return f"<mark>{self.inline(content, env)}</mark>"
            case "embed":
                return self.embed(*_split_link(content))
            case "image":
                return self._linked_file(str(token.attrs["src"]), content)
            case "block_reference" | "block_embed":
                return self.logseq_block(content, token.type == "block_embed")
            case "footnote_ref":
                note = env["footnotes"]["list"][token.meta["id"]]
                return self.footnote(note.get("label") or note["content"], note.get("content"))
            case "html_inline":
                return self._typed_tag(token.tag, content)
        return ""

    def _typed_tag(self, name: str, tag: str) -> str:
        if name in ("img", "audio", "video", "source") and tag[1] != "/":
            given = html_tags.attributes(tag)
            label = "|".join(filter(None, (given.get("alt"), given.get("width"))))
            return self._linked_file(given["src"], label) if given.get("src") else ""
        self.typed_tags += 1
        if self.typed_tags > limits.HTML_TAGS_PER_CARD:
            raise limits.Refused(f"the card has over {limits.HTML_TAGS_PER_CARD:,} HTML tags")
        page = name == "iframe" and html_tags.attributes(tag).get("src")
        return _address(page) if page else tag

    def _linked_file(self, url: str, label: str) -> str:
        if url.lower().startswith(WEB_IMAGE):
            return self.embed(url, "", label)
        name, _, part = url.partition("#")
        return self.embed(unquote(name), unquote(part), label)


def _breaks_line(token: Token) -> bool:
    is_block = token.type == "html_inline" and (
        token.tag in html_tags.BLOCK_TAGS or token.tag == "br"
    )
    return is_block or token.type in ("display_maths", "block_embed")


def _address(url: str) -> str:
    return f'<a href="{escape(url)}">{escape(url)}</a>'


def _split_link(link: str) -> tuple[str, str, str]:
    """The file, the part and the label of `file#part|label`."""
    target, _, label = link.replace("\\|", "|").partition("|")
    name, _, part = target.partition("#")
    return name.strip(), part.strip(), label.strip(" |")


def _link_label(link: str) -> str:
    name, part, label = _split_link(link)
    parts = [name.rpartition("/")[2] if name.startswith(".") else name, *part.split("#")]
    return label or " › ".join(p for p in parts if p and p[0] != "^") or part


def _with_checkbox(text: str) -> str:
    return _TASKS[text[:4]] + text[4:] if text[:4] in _TASKS else text


def _cells(row: str) -> list[str]:
    """A `|` in maths, code or a link does not end a cell."""
    row = row.strip()
    bars = [bar.start() for bar in re.finditer(r"\|", mask(row))]
    edges = zip([-1, *bars], [*bars, len(row)], strict=True)
    return [row[left + 1 : right].strip() for left, right in edges if right and left < len(row) - 1]


@cache
def _formatter() -> "HtmlFormatter[str]":
    from pygments.formatters import HtmlFormatter

    return HtmlFormatter(nowrap=True)


@cache
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    # Asking for an unknown name would search every installed package for plug-ins.
    known = any(language in aliases for _, aliases, *_ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language) if known else None
