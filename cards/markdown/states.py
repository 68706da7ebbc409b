"""markdown-it's parser states with lighter tokens. Making full ones is a third of parsing."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Literal, cast

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Scanned
from markdown_it.token import Token

from cards.text import is_wide


class _LightToken:
    """What the rules read of a token without having set it."""

    tag = content = info = markup = ""
    nesting = level = 0
    attrs: Mapping[str, object] = MappingProxyType({})


_new_token = cast(Callable[[], Token], _LightToken)


class BlockState(StateBlock):
    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        token = _new_token()
        token.type = ttype
        token.tag = tag
        token.nesting = nesting
        token.level = self.level
        self.level += nesting
        self.tokens.append(token)
        return token


class InlineState(StateInline):
    """Text becomes a token at once, so none is ever pending."""

    pending = ""

    def append_pending(self, text: str) -> None:
        self.leaf("text", text)

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        return super().push(ttype, tag, nesting) if nesting else self.leaf(ttype, "", tag)

    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        """Stars as their author means them, where CommonMark reads them otherwise."""
        opens, closes, length = super().scanDelims(start, canSplitWord)
        if self.src[start] == "*":
            end = start + length
            before, after = self.src[start - 1 : start], self.src[end : end + 1]
            if before.isascii() and before.isalnum() and after.isdigit():  # 2*3*4, x**2
                opens = False
            elif before.strip() and after.strip():  # no spaces stand around **词（注）**
                opens = opens or is_wide(before)
                closes = closes or is_wide(after) or (before == ":" and length == 2)
        return Scanned(opens, closes, length)

    def leaf(self, kind: str, content: str, tag: str = "") -> Token:
        token = _new_token()
        token.type = kind
        token.tag = tag
        token.content = content
        self.tokens.append(token)
        return token
