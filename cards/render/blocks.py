"""Blocks to HTML."""

import re
from collections.abc import Sequence
from html import escape
from typing import Protocol

from cards.markdown import table
from cards.markdown.blocks import Block
from cards.render.raw_html import BLOCK_TAGS


class Leaves(Protocol):
    def inline(self, text: str, line: int) -> str: ...

    def code(self, text: str, info: str) -> str: ...


_HOLDS_BLOCK = re.compile(f"</?(?:{'|'.join(BLOCK_TAGS)})[ >]")
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_TONES = {
    "good": "tip hint success check done idea solution answer",
    "ask": "question help faq warning caution attention important exercise",
    "bad": "failure fail missing danger error bug",
    "example": "example quote cite proof",
}
_TONE = {kind: f" {tone}" for tone, kinds in _TONES.items() for kind in kinds.split()}


def blocks_html(blocks: Sequence[Block], leaves: Leaves) -> str:
    return "".join([_block(block, leaves) for block in blocks])


def _block(block: Block, leaves: Leaves) -> str:
    match block.kind:
        case "paragraph" | "title":
            html = leaves.inline(_with_box(block.text), block.line)
            if "<" not in html or not _HOLDS_BLOCK.search(html):
                return f"<p>{html}</p>"
            return html if _HOLDS_BLOCK.match(html) else f"<div>{html}</div>"
        case "list":
            items = "".join([_item(item.children, leaves) for item in block.children])
            if not block.info:
                return f"<ul>{items}</ul>"
            return (
                f"<ol>{items}</ol>"
                if block.info == "1"
                else f'<ol start="{block.info}">{items}</ol>'
            )
        case "heading":
            return f"<h{block.info}>{leaves.inline(block.text, block.line)}</h{block.info}>"
        case "quote" if block.info:
            return _callout(block, leaves)
        case "quote":
            return f"<blockquote>{blocks_html(block.children, leaves)}</blockquote>"
        case "fence" if block.info == "math":
            return f"<p>{leaves.inline(f'$${block.text}$$', block.line)}</p>"
        case "fence":
            return leaves.code(block.text, block.info)
        case "table":
            return _table(block, leaves)
        case "hr":
            return "<hr>"
    return ""


def _item(children: Sequence[Block], leaves: Leaves) -> str:
    first = children[0]
    if first.kind != "paragraph":
        return f"<li>{blocks_html(children, leaves)}</li>"
    html = leaves.inline(_with_box(first.text), first.line)
    return f"<li>{html}{blocks_html(children[1:], leaves)}</li>"


def _with_box(text: str) -> str:
    return _TASKS[text[:4]] + text[4:] if text[:4] in _TASKS else text


def _callout(block: Block, leaves: Leaves) -> str:
    body, title = block.children, ""
    if body and body[0].kind == "title":
        body, title = body[1:], leaves.inline(body[0].text, body[0].line)
    return (
        f'<div class="callout{_TONE.get(block.info.lower(), "")}">'
        f'<div class="callout-title">{title or escape(block.info.capitalize())}</div>'
        f"{blocks_html(body, leaves)}</div>"
    )


def _table(block: Block, leaves: Leaves) -> str:
    rows = block.text.split("\n")
    styles = [align and f' style="text-align:{align}"' for align in table.alignments(rows[1])]
    html = []
    for index, row in enumerate(rows):
        if index == 1 or not (index or row.strip("| ")):  # the ruler, or an empty header
            continue
        tag = "td" if index else "th"
        cells = [
            f"<{tag}{styles[column] if column < len(styles) else ''}>"
            f"{leaves.inline(cell, block.line + index)}</{tag}>"
            for column, cell in enumerate(table.cells(row))
        ]
        html.append(f"<tr>{''.join(cells)}</tr>")
    return f'<div class="table"><table>{"".join(html)}</table></div>'
