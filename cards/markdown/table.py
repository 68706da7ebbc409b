"""The table rule. Unlike GitHub's, it does not split a cell at a `|` in maths, code or a link."""

import re

from markdown_it.rules_block import StateBlock

from cards.markdown.spans import mask

_RULER = re.compile(r"\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|?\s*")
_ALIGNMENT = {(True, True): "center", (False, True): "right"}


def starts_table(state: StateBlock, line: int, end: int) -> bool:
    if line + 1 >= end:
        return False
    below = state.src[state.bMarks[line + 1] + state.tShift[line + 1] : state.eMarks[line + 1]]
    return "|" in below and bool(_RULER.fullmatch(below))


def table(state: StateBlock, start: int, end: int) -> bool:
    rows = []
    for line in range(start, end):
        text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
        outside = line > start + 1 and state.sCount[line] < state.blkIndent
        if "|" not in text or outside:
            break
        rows.append(text)
    if len(rows) < 2:
        return False
    state.line = start + len(rows)
    token = state.push("table", "", 0)
    token.content, token.map = "\n".join(rows), [start, state.line]
    return True


def cells(row: str) -> list[str]:
    row = row.strip()
    bars = [bar.start() for bar in re.finditer(r"\|", mask(row))]
    edges = zip([-1, *bars], [*bars, len(row)], strict=True)
    return [row[left + 1 : right].strip() for left, right in edges if right and left < len(row) - 1]


def alignments(ruler: str) -> list[str]:
    return [_ALIGNMENT.get((cell[0] == ":", cell[-1] == ":"), "") for cell in cells(ruler)]
