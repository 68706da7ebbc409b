"""markdown-it's inline parser, with the rules that notes need."""

import re
from collections.abc import Callable
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from cards.extract.cloze import HIGHLIGHT
from cards.markdown.spans import HTML_TAG, URL, WIKILINK, formula_at
from cards.markdown.states import InlineState
from cards.render.raw_html import is_markup

Rule = Callable[[InlineState, bool], bool]

_UUID = r"\(\(([0-9a-f]{8}-[0-9a-f-]{27})\)\)"
SPECIAL = re.compile(r"[\n$\\`*_\[\]<&]|!\[|~~|==|\^\[|\^\^|\(\(|\{\{|\{:|https?://")


def _token_rule(kind: str, pattern: str) -> Rule:
    """A rule that makes one token of what the pattern's group holds."""
    match = re.compile(pattern).match

    def rule(state: InlineState, silent: bool) -> bool:
        found = match(state.src, state.pos, state.posMax)
        if not found:
            return False
        if not silent:
            state.leaf(kind, found[found.lastindex or 0])
        state.pos = found.end()
        return True

    return rule


def maths(state: InlineState, silent: bool) -> bool:
    formula = formula_at(state.src, state.pos)
    if not formula or formula.end > state.posMax:
        if not state.src.startswith("$$", state.pos, state.posMax):
            return False
        return _as_text(state, silent, state.pos + 2)
    if not silent:
        state.leaf("display_maths" if formula.display else "maths", formula.tex)
    state.pos = formula.end
    return True


def highlight(state: InlineState, silent: bool) -> bool:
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


def html_tag(state: InlineState, silent: bool) -> bool:
    found = HTML_TAG.match(state.src, state.pos, state.posMax)
    if not found or not is_markup(found):
        return False
    if not silent:
        state.leaf("html", found[0], found[2].lower())
    state.pos = found.end()
    return True


def _if_closed(rule: Rule) -> Rule:
    """markdown-it searches far for the end of a link, so it only gets those that have one."""
    label = re.compile(r"!?\[(?:[^\[\]]++|\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\])*+\]").match
    return lambda state, silent: bool(label(state.src, state.pos)) and rule(state, silent)


def _as_text(state: InlineState, silent: bool, end: int) -> bool:
    if not silent:
        state.leaf("text", state.src[state.pos : end])
    state.pos = end
    return True


_RULES: dict[str, tuple[Rule, ...]] = {
    "\n": (_token_rule("softbreak", r"\n"),),
    "$": (maths,),
    "\\": (maths, rules_inline.escape),
    "`": (rules_inline.backtick,),
    "*": (rules_inline.emphasis.tokenize,),
    "_": (rules_inline.emphasis.tokenize,),
    "~": (rules_inline.strikethrough.tokenize,),
    "=": (highlight,),
    "&": (rules_inline.entity,),
    "<": (rules_inline.autolink, html_tag),
    "h": (_token_rule("url", URL.pattern),),
    "^": (
        _token_rule("logseq_highlight", r"\^\^(?!\s)([^^]++)\^\^"),
        _token_rule("inline_footnote", r"\^\[((?:[^\[\]]++|\[\[[^\[\]]*+\]\])++)\]"),
    ),
    "(": (_token_rule("block_reference", _UUID),),
    "[": (
        _token_rule("wikilink", WIKILINK.pattern + r"(?!\(\w+://)"),
        _token_rule("footnote", r"\[\^([^\[\]\s]+)\]"),
        _token_rule("label", r"\[([^\[\]]+)\]\(\[\[[^\[\]]+\]\]\)"),
        _if_closed(rules_inline.link),
    ),
    "!": (
        _token_rule("embed", "!" + WIKILINK.pattern),
        _if_closed(rules_inline.image),
        _token_rule("embed", r"!\[[^\[\]]*\]\(([^()\n]+\.\w{3,4})\)"),  # spaces in the path
    ),
    "{": (
        _token_rule("block_embed", rf"\{{\{{embed +{_UUID} *\}}\}}"),
        _token_rule("embed", rf"\{{\{{embed +{WIKILINK.pattern} *\}}\}}"),
        _token_rule("url", r"\{\{(?:video|youtube|tweet) +(https?://[^\s{}]+) *\}\}"),
        _token_rule("size", r"(?<=\))\{(:(?:height|width) [^{}]*)\}"),
    ),
}


def any_inline(state: InlineState, silent: bool) -> bool:
    """Takes plain text up to the next special character, and tries that character's rules."""
    special = SPECIAL.search(state.src, state.pos, state.posMax)
    start = special.start() if special else state.posMax
    if start > state.pos:
        _as_text(state, silent, start)
        if silent or not special:
            return True
    for rule in _RULES.get(state.src[start], ()):
        if rule(state, silent):
            return True
    return _as_text(state, silent, start + 1)


def inline_tokens(text: str, env: dict[str, Any]) -> list[Token]:
    state = InlineState(text, _PARSER, env, [])
    while state.pos < state.posMax:
        any_inline(state, False)
    if state.delimiters or state.tokens_meta:
        rules_inline.link_pairs(state)
        rules_inline.strikethrough.postProcess(state)
        rules_inline.emphasis.postProcess(state)
    return state.tokens


def _nested(state: StateInline, silent: bool) -> bool:
    """Of a picture's description only the source is used, and it comes in a plain state."""
    return isinstance(state, InlineState) and any_inline(state, silent)


_PARSER = MarkdownIt("zero")
_PARSER.inline.ruler.at("text", _nested)
