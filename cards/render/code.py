"""Fenced code, with Pygments' classes where its language is known."""

from functools import cache
from html import escape
from typing import TYPE_CHECKING

from cards.extract.cloze import CLOSE

if TYPE_CHECKING:
    from pygments.formatters import HtmlFormatter
    from pygments.lexer import Lexer

# Some lexers take quadratic time on odd input.
_LONGEST_HIGHLIGHTED = 20_000


def code_html(code: str, info: str) -> str:
    plain = not info or CLOSE in code or len(code) > _LONGEST_HIGHLIGHTED
    if plain or not (lexer := _lexer(info.split()[0].strip("{}.").lower())):
        html = escape(code, quote=False)
    else:
        from pygments import highlight

        html = highlight(code, lexer, _formatter())
    return f"<pre><code>{html.rstrip()}</code></pre>"


@cache
def _formatter() -> "HtmlFormatter[str]":
    from pygments.formatters import HtmlFormatter

    return HtmlFormatter(nowrap=True)


@cache
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    # Asking for an unknown name would search every installed package for plug-ins.
    known = any(language in aliases for _, aliases, *_ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language) if known else None
