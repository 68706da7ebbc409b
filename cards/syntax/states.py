"""markdown-it's parser states with lighter tokens. Making full ones is a third of parsing."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Literal, cast

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token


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

    def leaf(self, kind: str, content: str, tag: str = "") -> Token:
        token = _new_token()
        token.type = kind
        token.tag = tag
        token.content = content
        self.tokens.append(token)
        return token
