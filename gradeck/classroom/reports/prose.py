"""A student's Markdown. Its HTML and links stay text, and it fetches nothing."""

from functools import cache, lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from cards.render.mathml import mathml

MAX_FORMULA_CHARACTERS = 1000


@lru_cache(maxsize=1024)  # most of a notebook's text is the same for the whole class
def prose_html(markdown: str) -> str:
    return f'<div class="prose">{_parser().render(markdown)}</div>'


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])
    parser.use(amsmath_plugin, renderer=lambda tex: _formula(tex, {"display_mode": True}))
    return parser.use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_formula)


def _formula(tex: str, options: dict[str, Any]) -> str:
    if len(tex) > MAX_FORMULA_CHARACTERS:
        return escape(tex)
    return mathml(tex, display=options["display_mode"])
