"""markdown-it's inline parser, with the rules that notes need."""

import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline

from cards.render.raw_html import is_markup
from cards.syntax.cloze import HIGHLIGHT
from cards.syntax.spans import HTML_TAG, URL, WIKILINK, formula_at

Rule = Callable[[StateInline, bool], bool]

_UUID = r"\(\(([0-9a-f]{8}-[0-9a-f-]{27})\)\)"
SPECIAL = re.compile(r"[\n$\\`*_\[\]<&]|!\[|~~|==|\^\[|\(\(|\{\{|\{:|https?://")


def _token_rule(kind: str, pattern: str) -> Rule:
    """A rule that makes one token of what the pattern's group holds."""
    match = re.compile(pattern).match

    def rule(state: StateInline, silent: bool) -> bool:
        found = match(state.src, state.pos, state.posMax)
        if not found:
            return False
        if not silent:
            state.push(kind, "", 0).content = found[found.lastindex or 0]
        state.pos = found.end()
        return True

    return rule


def maths(state: StateInline, silent: bool) -> bool:
    formula = formula_at(state.src, state.pos)
    if not formula or formula.end > state.posMax:
        if not state.src.startswith("$$", state.pos, state.posMax):
            return False
        return _as_text(state, silent, state.pos + 2)
    if not silent:
        state.push("display_maths" if formula.display else "maths", "", 0).content = formula.tex
    state.pos = formula.end
    return True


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


def html_tag(state: StateInline, silent: bool) -> bool:
    found = HTML_TAG.match(state.src, state.pos, state.posMax)
    if not found or not is_markup(found):
        return False
    if not silent:
        state.push("html", found[2].lower(), 0).content = found[0]
    state.pos = found.end()
    return True


def _if_closed(rule: Rule) -> Rule:
    """markdown-it searches far for the end of a link, so it only gets those that have one."""
    label = re.compile(r"!?\[(?:[^\[\]]++|\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\])*+\]").match
    return lambda state, silent: bool(label(state.src, state.pos)) and rule(state, silent)


def _as_text(state: StateInline, silent: bool, end: int) -> bool:
    if not silent:
        state.append_pending(state.src[state.pos : end])
    state.pos = end
    return True


_RULES: dict[str, tuple[Rule, ...]] = {
    "\n": (rules_inline.newline,),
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
    "^": (_token_rule("inline_footnote", r"\^\[((?:[^\[\]]++|\[\[[^\[\]]*+\]\])++)\]"),),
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


def any_inline(state: StateInline, silent: bool) -> bool:
    """Takes a whole run of plain text, or tries the rules for the character that ends it."""
    special = SPECIAL.search(state.src, state.pos, state.posMax)
    if not special or special.start() > state.pos:
        return _as_text(state, silent, special.start() if special else state.posMax)
    for rule in _RULES.get(special[0][0], ()):  # noqa: SIM110 (a generator is slower)
        if rule(state, silent):
            return True
    return False


@cache
def inline_parser() -> MarkdownIt:
    parser = MarkdownIt("zero").enable(["emphasis", "strikethrough"])
    parser.inline.ruler.at("text", any_inline)
    parser.inline.ruler.enableOnly(["text"])
    return parser
