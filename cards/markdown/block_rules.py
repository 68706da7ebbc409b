"""markdown-it's block parser, with the rules that notes need."""

import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock

from cards import limits
from cards.markdown.paragraph import ID_LINE, LIST_ITEM, ends_quote, line_text, paragraph
from cards.markdown.table import starts_table, table

Rule = Callable[[StateBlock, int, int, bool], bool]

_ORG_BEGIN = re.compile(r"#\+begin_(\w+)[ \t]*(.*)", re.I)
_HEADING = re.compile(r"(#{1,6})(?:[ \t]+(.*))?")


def _leaf(state: StateBlock, kind: str, start: int, end: int, content: str, tag: str = "") -> bool:
    token = state.push(kind, tag, 0)
    token.content, token.map = content, [start, end]
    state.line = end
    return True


def heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = _HEADING.fullmatch(line_text(state, start))
    if not found:
        return False
    text = (found[2] or "").rstrip()
    text = bare if (bare := text.rstrip("#")).endswith(" ") else text
    return _leaf(state, "heading", start, start + 1, text, f"h{len(found[1])}")


def fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Notes where one that is never closed swallows cards."""
    if not rules_block.fence(state, start, end, silent):
        return False
    token = state.tokens[-1]
    is_closed = state.line > start + 1 and line_text(state, state.line - 1).startswith(token.markup)
    if not is_closed and state.env["tag"].search(token.content):
        state.env["open_fences"].append(start + 1)
    return True


def block_id(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = ID_LINE.match(line_text(state, start))
    return bool(found and _leaf(state, "id", start, start + 1, found[1]))


def indented_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only at the top level and after a blank line: elsewhere people indent to show structure."""
    text = line_text(state, start)
    if state.level or (start and not state.isEmpty(start - 1)):
        return False
    if LIST_ITEM.match(text) or text.startswith(("$", "\\[", "```", ">", "![")):
        return False
    last = line = start
    while line < end and (state.isEmpty(line) or state.sCount[line] >= 4):
        last = last if state.isEmpty(line) else line
        line += 1
    return _leaf(state, "fence", start, last + 1, state.getLines(start, last + 1, 4, True))


def org_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Logseq's `#+BEGIN_TIP` ... `#+END_TIP`."""
    found = _ORG_BEGIN.match(line_text(state, start))
    if not found:
        return False
    kind = found[1].lower()
    for last in range(start + 1, end):
        text = line_text(state, last).lower()
        if text.startswith(("#+end_", "#+begin_")):
            break
    else:
        return False
    if not text.startswith(f"#+end_{kind}"):
        return False
    if kind in ("src", "example", "export"):
        _leaf(state, "fence", start, last, state.getLines(start + 1, last, state.blkIndent, True))
        state.tokens[-1].info = found[2]
    elif kind not in ("query", "comment"):
        token = state.push("blockquote_open", "", 1)
        token.info, token.map = "" if kind == "quote" else kind, [start, last]
        state.md.block.tokenize(state, start + 1, last)
        state.push("blockquote_close", "", -1)
    state.line = last + 1
    return True


def reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    text = line_text(state, start)
    if "]:" not in text or text.startswith(("[^", "[!")) or state.env["tag"].search(text):
        return False
    return rules_block.reference(state, start, start + 1, silent)


def rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Most lines that start like a rule are list items, as their last character shows."""
    return state.src[state.eMarks[start] - 1] in "-*_ \t" and rules_block.hr(
        state, start, end, silent
    )


def any_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Tries only the rules that can start with the line's first character."""
    if state.level > 2 * limits.NESTING:
        raise limits.Refused(f"lists and quotes nest more than {limits.NESTING} deep", start + 1)
    if state.sCount[start] >= 4 and indented_code(state, start, end, silent):
        return True
    for candidate in _RULES.get(state.src[state.bMarks[start] + state.tShift[start]], ()):
        if candidate(state, start, end, silent):
            return True
    if starts_table(state, start, end) and table(state, start, end):
        return True
    return paragraph(state, start, end)


_RULES: dict[str, tuple[Rule, ...]] = {
    "#": (heading, org_block),
    "`": (fence,),
    "~": (fence,),
    ">": (rules_block.blockquote,),
    "^": (block_id,),
    "[": (reference,),
    "_": (rules_block.hr,),
    **dict.fromkeys("-*", (rule, rules_block.list_block)),
    **dict.fromkeys("+0123456789", (rules_block.list_block,)),
}


@cache
def block_parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 4 * limits.NESTING})
    ruler = parser.block.ruler
    ruler.enableOnly([])
    ruler.push("any_block", any_block)
    ruler.push("ends_quote", ends_quote, {"alt": ["blockquote"]})
    ruler.push("ends_list", rule, {"alt": ["list"]})
    return parser
