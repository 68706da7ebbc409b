"""The paragraph rule. Unlike CommonMark's, it keeps a formula or a comment in one piece."""

import re

from markdown_it.rules_block import StateBlock

from cards import limits
from cards.markdown.spans import spans
from cards.markdown.table import starts_table

LIST_ITEM = re.compile(r"(?:[-+*]|\d{1,3}[.)])(?:[ \t]|$)")
ID_LINE = re.compile(r"\^([\w-]+)[ \t]*$")
_HEADING_OR_FENCE = re.compile(r"#{1,6}(?:[ \t]|$)|```[^`]*$|~~~")
_BLOCK_START = re.compile(
    rf"{LIST_ITEM.pattern}|{ID_LINE.pattern}|{_HEADING_OR_FENCE.pattern}|>|#\+(?i:begin)_|\[!\w"
    r"|\[\^[^\]\s]+\]:|([-*_])(?:[ \t]*\2){2,}[ \t]*$|={3,}[ \t]*$"
)
_UNDERLINE = re.compile(r"(={3,}|-{3,})[ \t]*")
_ONE_FORMULA = re.compile(r"\$\$[^$`]*[^$`\\]\$\$")
_MAY_OPEN = re.compile(r"\$\$|\\\[|%%|<!--|<s")


def line_text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def paragraph(state: StateBlock, start: int, end: int) -> bool:
    lines: list[str] = []
    line, text = start, ""
    while line < end:
        text = line_text(state, line)
        if lines and (not text or _interrupts(state, line, end, text)):
            break
        last = _last_joined(state, line, end, text) if _MAY_OPEN.search(text) else line
        lines.append(text)
        if last > line:
            lines += [line_text(state, joined) for joined in range(line + 1, last + 1)]
        line = last + 1
    may_underline = len(lines) == 1 and line < end and text.startswith(("===", "---"))
    if may_underline and (level := _underlined(state, start, lines[0])):
        token = state.push("heading", f"h{level}", 0)
        line += 1
    else:
        token = state.push("paragraph", "", 0)
    token.content, token.map = "\n".join(lines), [start, line]
    state.line = line
    return True


def ends_quote(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Whether a line without `>` leaves the quote above it."""
    text = line_text(state, line)
    return bool(_BLOCK_START.match(text) or state.env["tag"].search(text))


def _interrupts(state: StateBlock, line: int, end: int, text: str) -> bool:
    if _BLOCK_START.match(text) or ("|" in text and starts_table(state, line, end)):
        return True
    # A question at the margin starts a new card; it does not go on with the list item above.
    return state.sCount[line] < state.blkIndent and bool(state.env["tag"].search(text))


def _underlined(state: StateBlock, line: int, text: str) -> int:
    under = _UNDERLINE.fullmatch(line_text(state, line + 1))
    if not under or state.sCount[line + 1] < state.blkIndent:
        return 0
    if under[0][0] == "=":
        return 1
    if state.env["tag"].search(text):
        return 2
    # People also put a rule right below an answer, which must not turn into a heading.
    above = line - 1
    while above > 0 and state.isEmpty(above):
        above -= 1
    answers = above >= 0 and state.env["tag"].search(line_text(state, above))
    return 0 if answers or text.rstrip()[-1] in ".!:;$" else 2


def _last_joined(state: StateBlock, line: int, end: int, text: str) -> int:
    """The line on which everything that this one opens has closed."""
    if _ONE_FORMULA.fullmatch(text):
        return line
    while opener := next((span for span in spans(text) if not span.kind.isalpha()), None):
        closer = opener.kind
        if closer in ("$$", "\\]"):
            before, after = text[: opener.start].strip(), text[opener.end :].strip()
            certain = not before or not after or "\\" in after
            closing = _formula_end(state, line, end, closer, certain)
        else:
            closing = _comment_end(state, line, end, closer)
        if closing is None:
            break
        line, text = closing, line_text(state, closing).partition(closer)[2]
    return line


def _formula_end(state: StateBlock, start: int, end: int, closer: str, certain: bool) -> int | None:
    for line in range(start + 1, min(end, start + limits.FORMULA_LINES)):
        text = line_text(state, line)
        if (
            (not text and not certain)
            or _leaves_item(state, line, text)
            or _HEADING_OR_FENCE.match(text)
            or text.startswith("\\[")
            or state.env["tag"].search(text.partition(closer)[0])
        ):
            return None
        if closer in text:
            return line if text.count(closer) % 2 else None
    return None


def _comment_end(state: StateBlock, start: int, end: int, closer: str) -> int | None:
    exhausted = state.env.setdefault("searched", {})
    if exhausted.get(closer, 0) > start:
        return None
    line = start
    for line in range(start + 1, end):
        text = line_text(state, line)
        if _leaves_item(state, line, text) and not text.endswith(closer):
            break
        if closer in text:
            return line
    exhausted[closer] = line
    return None


def _leaves_item(state: StateBlock, line: int, text: str) -> bool:
    return state.sCount[line] < state.blkIndent and bool(LIST_ITEM.match(text))
