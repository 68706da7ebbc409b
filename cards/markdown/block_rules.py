"""The block rules in which notes differ from CommonMark. `state.env["tag"]` finds card tags."""

import re
from collections.abc import Callable

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from cards import limits
from cards.markdown.inline_rules import CLOSERS, literal_spans

Rule = Callable[[StateBlock, int, int, bool], bool]

_LIST_ITEM = re.compile(r"(?:[-+*]|\d{1,3}[.)])(?:[ \t]|$)")
_PLAIN_ITEM = re.compile(r"[-+*] (?:[^-#*_+0-9>`~^\[\s]|`[^`]|\*\*\w|\[\[(?!.*\]:))")
_HEADING = re.compile(r"(#{1,6})((?:[ \t].*)?)$")
_TEXT_BREAK = re.compile(rf"{_LIST_ITEM.pattern}|\[!\w|\[\^[^\]\s]+\]:|={{3,}}[ \t]*$")
_BLOCK_ID = re.compile(r"\^([\w-]+)[ \t]*$")
_ORG_BEGIN = re.compile(r"#\+begin_(\w+)[ \t]*(.*)", re.I)
_TABLE_RULER = re.compile(r"\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|?\s*")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})[ \t]*")
_ENDS_FORMULA = re.compile(r"#{1,6}(?:[ \t]|$)|```[^`]*$|~~~|\\\[")
_ONE_FORMULA = re.compile(r"\$\$[^$`]*[^$`\\]\$\$")
_OPENER = re.compile("|".join(map(re.escape, CLOSERS)))


def _text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _push(state: StateBlock, kind: str, start: int, end: int, content: str) -> Token:
    token = state.push(kind, "", 0)
    token.content, token.map = content, [start, end]
    state.line = end
    return token


def nesting_limit(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it would drop what is nested too deep, without a word."""
    if state.level > 2 * limits.NESTING:  # a list and its item are a level each
        raise limits.Refused(f"lists and quotes nest more than {limits.NESTING} deep", start + 1)
    return False


def indented_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only at the top level and after a blank line: elsewhere people indent to show structure."""
    if state.sCount[start] < 4 or state.level or (start and not state.isEmpty(start - 1)):
        return False
    text = _text(state, start)
    if _LIST_ITEM.match(text) or text.startswith(("$", "\\[", "```", ">", "![")):
        return False
    last = line = start
    while line < end and (state.isEmpty(line) or state.sCount[line] >= 4):
        last = last if state.isEmpty(line) else line
        line += 1
    _push(state, "code_block", start, last + 1, state.getLines(start, last + 1, 4, True))
    return True


def plain_paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A shortcut past the other rules for most lines, as they start with no marker."""
    if state.src[state.bMarks[start] + state.tShift[start]] in "#-*_+0123456789>`~^[":
        return False
    return table(state, start, end, silent) or paragraph(state, start, end, silent)


def flat_list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A shortcut for bullets of one plain line each: one token, with a line for each item."""
    items: list[str] = []
    line, indent, bullet = start, state.sCount[start], _text(state, start)[0]
    while line < end and state.sCount[line] == indent:
        text = _text(state, line)
        if text[:1] != bullet or not _PLAIN_ITEM.match(text) or _OPENER.search(text):
            break
        items.append(text[2:])
        line += 1
    if not items or indent - state.blkIndent > 3:
        return False
    following = state.skipEmptyLines(line)
    if following < end:
        text = _text(state, following)
        is_left = state.sCount[following] < state.blkIndent and _LIST_ITEM.match(text)
        is_ended = following > line and state.sCount[following] <= indent and text[:1] != bullet
        if not (is_left or is_ended):
            return False
    _push(state, "flat_list", start, line, "\n".join(items))
    return True


def heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One token, where markdown-it's rule makes three."""
    found = _HEADING.match(_text(state, start))
    if not found:
        return False
    if not silent:
        text = found[2].rstrip(" \t")
        bare = text.rstrip("#")
        text = bare if bare[-1:] in " \t" else text
        _push(state, "heading", start, start + 1, text.strip()).info = str(len(found[1]))
    return True


def hr(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Most lines that start like a rule are list items, as their last character shows."""
    may_be_rule = state.src[state.eMarks[start] - 1] in "-*_ \t"
    return may_be_rule and rules_block.hr(state, start, end, silent)


def fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Also ends at a closing fence with a card tag after it, which is where Logseq puts the tag."""
    if not rules_block.fence(state, start, end, silent):
        return False
    if not silent and state.env["tag"].search((token := state.tokens[-1]).content):
        for line in range(start + 1, state.line):
            after = (text := _text(state, line)).lstrip(token.markup[0])
            if text.startswith(token.markup) and state.env["tag"].match(after.lstrip()):
                token.content = state.getLines(start + 1, line, state.sCount[start], True)
                token.map = [start, line + 1]
                _push(state, "paragraph", line, line + 1, after)
                break
    return True


def org_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Logseq's `#+BEGIN_TIP` ... `#+END_TIP`, as a callout, a quote or code."""
    found = _ORG_BEGIN.match(_text(state, start))
    if silent or not found:
        return bool(found)
    kind = found[1].lower()
    for last in range(start + 1, end):
        text = _text(state, last).lower()
        if text.startswith(("#+end_", "#+begin_")):
            break
    else:
        return False
    if not text.startswith(f"#+end_{kind}"):
        return False
    if kind in ("src", "example", "export"):
        code = state.getLines(start + 1, last, state.blkIndent, True)
        _push(state, "code_block", start, last, code).info = found[2]
    elif kind not in ("query", "comment"):
        token = state.push("blockquote_open", "blockquote", 1)
        token.info, token.map = "" if kind == "quote" else kind, [start, last]
        state.md.block.tokenize(state, start + 1, last)
        state.push("blockquote_close", "blockquote", -1)
    state.line = last + 1
    return True


def block_id(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A line that holds only `^an-id`."""
    found = _BLOCK_ID.match(_text(state, start))
    if found and not silent:
        _push(state, "id", start, start + 1, found[1])
    return bool(found)


def reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A link's definition on one line, unless that line opens a callout or is a question."""
    text = _text(state, start)
    if "]:" not in text or text.startswith(("[^", "[!")) or state.env["tag"].search(text):
        return False
    return rules_block.reference(state, start, start + 1, silent)


def table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One token of whole rows. markdown-it's rule would split cells at a `|` in maths or code."""
    if start + 1 >= end or state.src.find("|", state.bMarks[start], state.eMarks[start]) < 0:
        return False
    ruler = _text(state, start + 1)
    if "|" not in ruler or not _TABLE_RULER.fullmatch(ruler):
        return False
    if not silent:
        line = start + 2
        while line < end and "|" in _text(state, line) and state.sCount[line] >= state.blkIndent:
            line += 1
        _push(state, "table", start, line, "\n".join(_text(state, n) for n in range(start, line)))
    return True


def text_break(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Makes no block, but ends the text above: at any list item, and at an outdented question."""
    if not silent:
        return False
    text = _text(state, line)
    is_outdented = state.sCount[line] < state.blkIndent or state.parentType == "blockquote"
    return bool(_TEXT_BREAK.match(text) or (is_outdented and state.env["tag"].search(text)))


def paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps a formula or a comment in one piece. One underlined line is a heading."""
    lines: list[str] = []
    line, text = start, ""
    while line < end and (text := _text(state, line)):
        if lines and _ends_paragraph(state, line, end):
            break
        lines.append(text)
        if _OPENER.search(text) and not _ONE_FORMULA.fullmatch(text):
            lines += [_text(state, n + 1) for n in range(line, _last_joined(state, line, end))]
        line = start + len(lines)
    content = "\n".join(lines)
    may_be_heading = len(lines) == 1 and line < end and _UNDERLINE.fullmatch(text)
    if may_be_heading and (level := _underlined(state, start)):
        _push(state, "heading", start, line + 1, content).info = str(level)
    else:
        _push(state, "paragraph", start, line, content)
    return True


def _ends_paragraph(state: StateBlock, line: int, end: int) -> bool:
    parent, state.parentType = state.parentType, "paragraph"
    rules = state.md.block.ruler.getRules("paragraph")
    ends = any(rule(state, line, end, True) for rule in rules)
    state.parentType = parent
    return ends


def _underlined(state: StateBlock, line: int) -> int:
    """The level of the heading that this line makes with its underline, or 0."""
    if state.sCount[line + 1] < state.blkIndent:
        return 0
    if _text(state, line + 1)[0] == "=":
        return 1
    text = _text(state, line)
    if state.env["tag"].search(text):
        return 2
    # People also put a rule right below an answer, which must not turn into a heading.
    above = line - 1
    while above > 0 and state.isEmpty(above):
        above -= 1
    is_answer = above >= 0 and state.env["tag"].search(_text(state, above))
    return 0 if is_answer or text.rstrip().endswith((".", "!", ":", ";", "$")) else 2


def _last_joined(state: StateBlock, line: int, end: int) -> int:
    """The line by which every formula and comment that this line opens has closed."""
    text = _text(state, line)
    while opener := next((s for s in literal_spans(state.md, text) if s.kind == "unclosed"), None):
        closer = CLOSERS[text[opener.start : opener.end]]
        if closer in ("$$", "\\]"):
            before, after = text[: opener.start].strip(), text[opener.end :].strip()
            is_surely_maths = not before or not after or "\\" in after
            closing = _formula_end(state, line, end, closer, is_surely_maths)
        else:
            closing = _comment_end(state, line, end, closer)
        if closing is None:
            break
        line, text = closing, _text(state, closing).partition(closer)[2]
    return line


def _formula_end(
    state: StateBlock, start: int, end: int, closer: str, past_blank_lines: bool
) -> int | None:
    for line in range(start + 1, min(end, start + limits.FORMULA_LINES)):
        text = _text(state, line)
        if (
            not (text or past_blank_lines)
            or _starts_outer_item(state, line)
            or _ENDS_FORMULA.match(text)
            or state.env["tag"].search(text.partition(closer)[0])
        ):
            return None
        if closer in text:
            return line if text.count(closer) % 2 else None
    return None


def _comment_end(state: StateBlock, start: int, end: int, closer: str) -> int | None:
    # Remembering how far a search has failed keeps many unclosed comments from taking long.
    searched = state.env.setdefault("searched", {})
    if searched.get(closer, 0) > start:
        return None
    for line in range(start + 1, end):
        searched[closer] = line
        text = _text(state, line)
        if _starts_outer_item(state, line) and not text.endswith(closer):
            break
        if closer in text:
            return line
    return None


def _starts_outer_item(state: StateBlock, line: int) -> bool:
    return state.sCount[line] < state.blkIndent and bool(_LIST_ITEM.match(_text(state, line)))
