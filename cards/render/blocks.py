"""Blocks to HTML."""

import re
from collections.abc import Callable, Sequence
from html import escape

from cards.render.code import code_html
from cards.render.raw_html import BLOCK_TAGS
from cards.syntax import table
from cards.syntax.blocks import Block

Inline = Callable[[str, int], str]
"""Renders the text that starts on a line."""

_HOLDS_BLOCK = re.compile(f"</?(?:{'|'.join(BLOCK_TAGS)})[ >]")
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_TONES = {
    "good": "tip hint success check done idea solution answer",
    "ask": "question help faq warning caution attention important exercise",
    "bad": "failure fail missing danger error bug",
    "example": "example quote cite proof",
}
_TONE = {kind: f" {tone}" for tone, kinds in _TONES.items() for kind in kinds.split()}


def blocks_html(blocks: Sequence[Block], inline: Inline) -> str:
    return "".join([_block(block, inline) for block in blocks])


def _block(block: Block, inline: Inline) -> str:
    match block.kind:
        case "paragraph" | "title":
            html = inline(block.text, block.line)
            if "<" not in html or not _HOLDS_BLOCK.search(html):
                return f"<p>{html}</p>"
            return html if _HOLDS_BLOCK.match(html) else f"<div>{html}</div>"
        case "list":
            items = "".join([_item(item.children, inline) for item in block.children])
            if not block.info:
                return f"<ul>{items}</ul>"
            return (
                f"<ol>{items}</ol>"
                if block.info == "1"
                else f'<ol start="{block.info}">{items}</ol>'
            )
        case "heading":
            return f"<h{block.info}>{inline(block.text, block.line)}</h{block.info}>"
        case "quote" if block.info:
            return _callout(block, inline)
        case "quote":
            return f"<blockquote>{blocks_html(block.children, inline)}</blockquote>"
        case "fence" if block.info == "math":
            return f"<p>{inline(f'$${block.text}$$', block.line)}</p>"
        case "fence":
            return code_html(block.text, block.info)
        case "table":
            return _table(block, inline)
        case "hr":
            return "<hr>"
    return ""


def _item(children: Sequence[Block], inline: Inline) -> str:
    first = children[0]
    if first.kind != "paragraph":
        return f"<li>{blocks_html(children, inline)}</li>"
    text = _TASKS[first.text[:4]] + first.text[4:] if first.text[:4] in _TASKS else first.text
    return f"<li>{inline(text, first.line)}{blocks_html(children[1:], inline)}</li>"


def _callout(block: Block, inline: Inline) -> str:
    body, title = block.children, ""
    if body and body[0].kind == "title":
        body, title = body[1:], inline(body[0].text, body[0].line)
    return (
        f'<div class="callout{_TONE.get(block.info.lower(), "")}">'
        f'<div class="callout-title">{title or escape(block.info.capitalize())}</div>'
        f"{blocks_html(body, inline)}</div>"
    )


def _table(block: Block, inline: Inline) -> str:
    rows = block.text.split("\n")
    styles = [align and f' style="text-align:{align}"' for align in table.alignments(rows[1])]
    html = []
    for index, row in enumerate(rows):
        if index == 1 or not (index or row.strip("| ")):  # the ruler, or an empty header
            continue
        tag = "td" if index else "th"
        cells = [
            f"<{tag}{styles[column] if column < len(styles) else ''}>"
            f"{inline(cell, block.line + index)}</{tag}>"
            for column, cell in enumerate(table.cells(row))
        ]
        html.append(f"<tr>{''.join(cells)}</tr>")
    return f'<div class="table"><table>{"".join(html)}</table></div>'
