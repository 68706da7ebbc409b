"""One parsed note."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cards.markdown import flattened
from cards.markdown.block_rules import block_parser
from cards.markdown.blocks import Block, TreeBuilder
from cards.markdown.front_matter import split_front_matter
from cards.markdown.macros import DEFINITION, read_macros
from cards.markdown.states import BlockState

# Control characters, and the signs that stand for cloze gaps while a card is rendered.
_RESERVED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff\u2e00-\u2e03]")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f]")


class Document(NamedTuple):
    blocks: Sequence[Block]
    lines: Sequence[str]
    front_matter: str
    footnotes: Mapping[str, Block]
    references: Mapping[str, Any]
    macros: Mapping[str, str]
    flattened: bool
    open_fences: Sequence[int]
    """The lines of code blocks that never close, and hold a tag."""

    def follows_directly(self, block: Block) -> bool:
        """Whether no blank line stands above the block."""
        return block.line > 1 and bool(self.lines[block.line - 2].strip("> \t"))


def parse(text: str, tag: re.Pattern[str]) -> Document:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    front_matter, text = split_front_matter(_ODD_SPACE.sub(" ", _RESERVED.sub("", text)))
    text = flattened.with_markdown_bullets(text)
    parser = block_parser()
    env: dict[str, Any] = {"tag": tag, "references": {}, "open_fences": []}
    state = BlockState(text, parser, env, [])
    parser.block.tokenize(state, 0, state.lineMax)
    lines = text.split("\n")
    builder = TreeBuilder(lines, tag)
    blocks = builder.build(iter(state.tokens))
    if is_flattened := flattened.is_flattened(blocks):
        blocks = flattened.restore(blocks, tag)
    return Document(
        blocks,
        lines,
        front_matter,
        builder.footnotes,
        env["references"],
        read_macros(blocks) if DEFINITION.search(text) else {},
        is_flattened,
        env["open_fences"],
    )
