"""The one markdown-it parser, and its rules in the order in which they are tried."""

from collections.abc import Collection

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.ruler import Ruler
from mdit_py_plugins.footnote import footnote_plugin

from cards import limits
from cards.markdown import block_rules, inline_rules


def _at(characters: str, rule: block_rules.Rule) -> block_rules.Rule:
    """The rule, for lines that start with one of these. markdown-it's own are slow to say no."""
    return lambda state, line, end, silent: (
        state.src[(start := state.bMarks[line] + state.tShift[line]) : start + 1] in characters
        and rule(state, line, end, silent)
    )


# With each rule, the blocks that it may end without a blank line between them.
_ENDS_TEXT = ["paragraph", "blockquote"]
_BLOCK_RULES: list[tuple[str, block_rules.Rule, list[str]]] = [
    ("text_break", block_rules.text_break, _ENDS_TEXT),
    ("nesting_limit", block_rules.nesting_limit, []),
    ("indented_code", block_rules.indented_code, []),
    ("plain_paragraph", block_rules.plain_paragraph, []),
    ("heading", block_rules.heading, _ENDS_TEXT),
    ("flat_list", _at("-+*", block_rules.flat_list), []),
    ("hr", block_rules.hr, [*_ENDS_TEXT, "list"]),
    ("list", rules_block.list_block, []),
    ("blockquote", _at(">", rules_block.blockquote), _ENDS_TEXT),
    ("fence", _at("`~", block_rules.fence), _ENDS_TEXT),
    ("org_block", block_rules.org_block, _ENDS_TEXT),
    ("block_id", block_rules.block_id, _ENDS_TEXT),
    ("reference", block_rules.reference, []),
    ("table", block_rules.table, ["paragraph"]),
    ("paragraph", block_rules.paragraph, []),
]
_INLINE_RULES: list[tuple[str, inline_rules.Rule]] = [
    ("text", inline_rules.text),
    ("maths", inline_rules.maths),
    ("newline", rules_inline.newline),
    ("emphasis", inline_rules.emphasis),
    ("backticks", rules_inline.backtick),
    ("escape", rules_inline.escape),
    ("wikilink", inline_rules.wikilink),
    ("embed", inline_rules.embed),
    ("comment", inline_rules.comment),
    ("strikethrough", rules_inline.strikethrough.tokenize),
    ("highlight", inline_rules.highlight),
    ("url", inline_rules.url),
    ("logseq_link", inline_rules.logseq_link),
    ("logseq_highlight", inline_rules.logseq_highlight),
    ("block_reference", inline_rules.block_reference),
    ("block_embed", inline_rules.block_embed),
    ("image_size", inline_rules.image_size),
    ("unclosed_bracket", inline_rules.unclosed_bracket),
    ("link", rules_inline.link),
    ("image", rules_inline.image),
    ("image_with_spaces", inline_rules.image_with_spaces),
    ("autolink", rules_inline.autolink),
    ("html_inline", inline_rules.html_inline),
    ("entity", rules_inline.entity),
]


def _make_parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 4 * limits.NESTING})
    # Only blocks are parsed at first. The text within them is parsed if a card shows it.
    parser.core.ruler.enableOnly("block")
    parser.block.ruler, parser.inline.ruler, parser.inline.ruler2 = Ruler(), Ruler(), Ruler()
    for name, block_rule, ends in _BLOCK_RULES:
        parser.block.ruler.push(name, block_rule, {"alt": ends})
    for name, inline_rule in _INLINE_RULES:
        parser.inline.ruler.push(name, inline_rule)
    parser.inline.ruler2.push("pairs", inline_rules.pairs)
    return parser.use(footnote_plugin, move_to_end=False, always_match_refs=True)


PARSER = _make_parser()


def mask(text: str, kinds: Collection[str] = ("code", "maths", "comment", "other")) -> str:
    """The text with its literal spans blanked out, so that a search finds only prose.

    Every character keeps its position. A wikilink keeps its first `[`, as `[[card]]` is a tag.
    """
    blanks = []
    for kind, start, end in inline_rules.literal_spans(PARSER, text):
        if kind in kinds:
            start += text[start] == "["
            blanks.append((start, end, "\0" * (end - start)))
    return edited(text, blanks)


def without_comments(text: str) -> str:
    """Their line breaks stay, so that line numbers still hold."""
    spans = (span for span in inline_rules.literal_spans(PARSER, text) if span.kind == "comment")
    return edited(
        text, [(start, end, "\n" * text.count("\n", start, end)) for _, start, end in spans]
    )


def edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    """The text with each (start, end, replacement) applied. The edits are in order."""
    pieces, done = [], 0
    for start, end, replacement in edits:
        pieces += [text[done:start], replacement]
        done = end
    return "".join(pieces) + text[done:]
