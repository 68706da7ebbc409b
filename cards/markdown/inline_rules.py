"""The inline rules that notes add to CommonMark.

Each pattern stops at the next opener of its kind, so that unmatched openers take linear time.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline

from cards.markdown.html_tags import HTML_TAG, is_markup
from cards.text import is_wide

Rule = Callable[[StateInline, bool], bool]

RULE_START = re.compile(r"\n|\$|\\|`|\*|_|\[|\]|<|&|!\[|~~|==|%%|\^[\[^]|\(\(|\{[{:]|https?://")
"""Wherever a rule other than `text` may apply. With no leading `[...]`, the search is faster."""
URL = re.compile(r"https?://[^\s<>`]*[^\s<>`.,;:!?'\")\]*_~=}]")
HIGHLIGHT = re.compile(r"(?<!=)==(?![\s=])((?:[^=]++|=(?!=))++)(?<!\s)==")
_COMMENTS = {"%%": "%%", "<!--": "-->", "<script": "</script>", "<style": "</style>"}
CLOSERS = {"$$": "$$", "\\[": "\\]", **_COMMENTS}
"""Of all that may run over several lines."""

_WIKILINK = r"\[\[([^\[\]\n]+)\]\]"
_UUID = r"\(\(([0-9a-f]{8}-[0-9a-f-]{27})\)\)"
_COMMENT = re.compile(r"%%|<!--|<(?:script|style)\b|\{\{(?:cards|query|renderer)\b[^{}]*+\}\}")
_UNCLOSED_BRACKET = re.compile(r"[!^]?\[(?!(?:[^\[\]]++|\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\])*+\])")
_ENVIRONMENT = (
    r"(?:equation|align(?:ed)?(?:at)?|gather(?:ed)?|multline|(?:eqn)?array|split|[dr]?cases"
    r"|[pbvBV]?matrix)\*?"
)
_FORMULA = re.compile(
    r"\$\$(?P<dollars>(?:[^$\\]++|\\.|\$(?!\$))++)\$\$"
    r"|\$(?P<dollar>(?:\\text\w*\{[^{}]*+\}|[^$\\`]++|\\.)++)\$"
    r"|\\\[(?P<brackets>(?:[^\\]++|\\[^\[\]])++)\\\]"
    r"|\\\((?P<parentheses>(?:[^\\]++|\\[^()])++)\\\)"
    rf"|(?P<bare>\\begin(?P<name>\{{{_ENVIRONMENT}\}})"
    r"(?:[^\\]++|(?!\\(?:begin|end)(?P=name))\\)*+\\end(?P=name))",
    re.S,
)
_CERTAINLY_TEX = re.compile(r"\\[a-zA-Z{|]|[\^_]\{|\w\^\w")
_SPACED_TEX = re.compile(r" (?:\S+|[^\n]*[=<>^_+][^\n]*) ")
_SHELL_VARIABLE = re.compile(r"(?:[A-Z_]{2,}|\{\w+\})[/:;,.-][\w/.:-]*")


SIMPLE_SPANS = re.compile(
    r"\$\$((?:[^$\\]++|\\[^$])++)\$\$"
    r"|\$(?!\s)((?:[^$\\`\n]++|\\text\w*\{[^{}$\n]*+\}|\\(?!text)[^$\n])++)(?<!\s)\$(?![\w{$])"
    r"|`(?! )([^`\n]++)`(?!`)"
    r"|\*(?<![^\s(]\*)\*([^\W_](?:[^\W_]++|[ ,'-])*+)(?<![ ,'-])\*\*(?![^\s.,:;?)])"
)
"""Display maths, maths, code and bold words, in forms that can mean nothing else.

Text with no other markup needs no parser, which is most text and a third of a build's time.
"""


def _take(state: StateInline, silent: bool, end: int, kind: str, content: str) -> bool:
    if not silent:
        state.push(kind, "", 0).content = content
    state.pos = end
    return True


def _pattern_rule(kind: str, pattern: str) -> Rule:
    """A rule whose token holds the pattern's group, or the whole match if it has none."""
    match = re.compile(pattern).match

    def rule(state: StateInline, silent: bool) -> bool:
        if found := match(state.src, state.pos, state.posMax):
            return _take(state, silent, found.end(), kind, found[found.lastindex or 0])
        return False

    return rule


wikilink = _pattern_rule("wikilink", _WIKILINK + r"(?!\(\w+://)")
embed = _pattern_rule("embed", rf"!{_WIKILINK}|\{{\{{embed +{_WIKILINK} *\}}\}}")
url = _pattern_rule("url", URL.pattern + r"|\{\{(?:video|youtube|tweet) +(https?://[^\s{}]+) *\}\}")
logseq_link = _pattern_rule("logseq_link", r"\[([^\[\]]+)\]\(\[\[[^\[\]]+\]\]\)")
logseq_highlight = _pattern_rule("logseq_highlight", r"\^\^(?!\s)([^^]++)\^\^")
block_reference = _pattern_rule("block_reference", _UUID)
block_embed = _pattern_rule("block_embed", rf"\{{\{{embed +{_UUID} *\}}\}}")
image_size = _pattern_rule("image_size", r"(?<=\))\{(:(?:height|width) [^{}]*)\}")
image_with_spaces = _pattern_rule("embed", r"!\[[^\[\]]*\]\(([^()\n]+\.\w{3,4})\)")


def text(state: StateInline, silent: bool) -> bool:
    """Stops less often than markdown-it's rule, and also before a URL."""
    found = RULE_START.search(state.src, state.pos, state.posMax)
    end = found.start() if found else state.posMax
    return end > state.pos and _take(state, silent, end, "text", state.src[state.pos : end])


def maths(state: StateInline, silent: bool) -> bool:
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if not found:
        is_unclosed = state.src.startswith("$$", state.pos, state.posMax)
        return is_unclosed and _take(state, silent, state.pos + 2, "text", "$$")
    form, end = found.lastgroup or "", found.end()
    if form == "dollar" and _is_money(found[form], state.src[end : end + 1]):
        return False
    kind = "maths" if form in ("dollar", "parentheses") else "display_maths"
    return _take(state, silent, end, kind, found[form])


def _is_money(inside: str, after: str) -> bool:
    """Whether two dollar signs are those of prices or shell variables, as in `$3 and $5`."""
    if inside[0].isspace() or inside[-1].isspace() or "\n" in inside:
        if after.isalnum() and inside[-1].isspace():
            return True
        return not (_CERTAINLY_TEX.search(inside) or _SPACED_TEX.fullmatch(inside))
    if after.isdigit():
        return inside[0].isdigit() and not _CERTAINLY_TEX.search(inside)
    return (after.isalpha() or after == "{") and bool(_SHELL_VARIABLE.fullmatch(inside))


def emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark's rule, corrected for arithmetic and for scripts that use no spaces."""
    start = state.pos
    if state.src[start] not in "*_" or not rules_inline.emphasis.tokenize(state, silent):
        return False
    length = state.pos - start
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*" and before.strip() and after.strip():
        for star in state.delimiters[-length:]:
            if before.isascii() and before.isalnum() and after.isdigit():  # 2*3*4, x**2
                star.open = False
            else:  # **词（注）**是, **Note:**text
                star.open |= is_wide(before)
                star.close |= is_wide(after) or (before == ":" and length == 2)
    return True


def pairs(state: StateInline) -> None:
    """Turns the `*`, `_` and `~~` that pair up into tags. Most text has none to look at."""
    if state.delimiters or any(state.tokens_meta):
        rules_inline.link_pairs(state)
        rules_inline.emphasis.postProcess(state)
        if "~~" in state.src:
            rules_inline.strikethrough.postProcess(state)


def highlight(state: StateInline, silent: bool) -> bool:
    found = HIGHLIGHT.match(state.src, state.pos, state.posMax)
    if not found or silent or found[1].count("`") % 2:
        return False
    outer_end = state.posMax
    state.pos, state.posMax = found.span(1)
    state.push("mark_open", "mark", 1)
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = found.end(), outer_end
    return True


def comment(state: StateInline, silent: bool) -> bool:
    """What no reader sees: comments, scripts, style sheets and Logseq's queries."""
    found = _COMMENT.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    closer = _COMMENTS.get(found[0], "")
    if state.html_terminator_last(closer) < found.end():
        return False
    end = state.src.find(closer, found.end(), state.posMax)
    return end >= 0 and _take(state, silent, end + len(closer), "comment", "")


def unclosed_bracket(state: StateInline, silent: bool) -> bool:
    """Is text. The rules for links and footnotes would search far for the end of each one."""
    found = _UNCLOSED_BRACKET.match(state.src, state.pos)
    return found is not None and _take(state, silent, state.pos + 1, "text", found[0][0])


def html_inline(state: StateInline, silent: bool) -> bool:
    found = HTML_TAG.match(state.src, state.pos, state.posMax)
    if not found or not is_markup(found):
        return False
    _take(state, silent, found.end(), "html_inline", found[0])
    if not silent:
        state.tokens[-1].tag = found[2].lower()
    return True


class Span(NamedTuple):
    kind: str
    """code, maths, comment or other. An opener from `CLOSERS` that stays open is "unclosed"."""
    start: int
    end: int


_LITERAL_START = re.compile(
    r"\$\$?|\\[\[(]|\\begin|``*|%%|<!--|<script\b|<style\b|<[a-z]|\[\[|https?://"
    r"|\{\{(?=cards|query|renderer)"
    # No rule takes these alone: an escape, a link's target, and an address with no scheme.
    r"|\\([^\w\s])|\](\((?:[^()\n]++|\([^()\n]*+\))*+\))|www(\.[\w-]+\.[\w./#-]*\w)"
)
_LITERAL_KINDS = {"$": "maths", "\\": "maths", "`": "code", "{": "comment"}


def literal_spans(parser: MarkdownIt, source: str) -> Iterator[Span]:
    """Where card syntax is plain text: in code, maths, comments, URLs, wikilinks and HTML tags.

    Inline tokens carry no positions, so this asks the parser how far each such token reaches.
    """
    state, position = None, 0
    while found := _LITERAL_START.search(source, position):
        opener, (start, position) = found[0], found.span()
        if found.lastindex:
            yield Span("other", start, position)
            continue
        state = state or StateInline(source, parser, {}, [])
        state.pos = start
        parser.inline.skipToken(state)
        if state.pos > position:
            kind = "comment" if opener in _COMMENTS else _LITERAL_KINDS.get(opener[0], "other")
            yield Span(kind, start, position := state.pos)
        elif opener in CLOSERS:
            yield Span("unclosed", start, position)
