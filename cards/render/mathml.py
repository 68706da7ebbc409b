"""TeX to MathML, for pages that run no script. Cards are drawn by MathJax, as in Anki."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from html import escape
from itertools import accumulate

from math_core import LatexError, LatexToMathML

_LONGEST = 20_000
_DEEPEST = 100
# What Anki's MathJax knows and math-core does not, said as nearly as math-core can.
_MACROS = {
    "mathbfcal": r"\boldsymbol{\mathcal{#1}}",
    "pmb": r"\boldsymbol{#1}",
    "mbox": r"\text{#1}",
    "hbox": r"\text{#1}",
    "displaylines": r"\begin{gathered}#1\end{gathered}",
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "LaTeX": r"\text{LaTeX}",
}


def _maths_out_of_text(found: re.Match[str]) -> str:
    parts = enumerate(found[1].split("$"))
    return "".join(f"{{{part}}}" if at % 2 else rf"\text{{{part}}}" for at, part in parts)


_REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\\(begin|end)\{(align|alignat|gather|equation|multline)\}": r"\\\1{\2*}",
    r"\\(begin|end)\{(?:split|eqnarray\*?)\}": r"\\\1{aligned}",
    r"\\(begin|end)\{smallmatrix\}": r"\\\1{matrix}",
    r"\\begin\{array\}\{\}": r"\\begin{array}{c}",
    r"\\tag\*?\{([^{}]*)\}": r"\\quad\\text{(\1)}\\quad ",
    r"\\(?:label|require)\{[^{}]*\}|\\(?:tiny|small|normalsize|[lL]arge|[hH]uge)\b": "",
    r"\\not\s*\\exists\b": r"\\nexists",
    r"\\text\{([^{}$]*+\$(?:[^{}]++|\{[^{}]*+\})*+)\}": _maths_out_of_text,
}
_NEEDS_REWRITING = re.compile("|".join(_REWRITES))
_ENCLOSURE = re.compile(r'<menclose notation="([^"]*)">')
_STROKES = {
    "updiagonalstrike": "top left",
    "downdiagonalstrike": "top right",
    "horizontalstrike": "top",
}
_STROKE = "linear-gradient(to {},#0000 calc(50% - 1px),currentColor 50%,#0000 calc(50% + 1px))"


def mathml(tex: str, display: bool) -> str:
    """A formula that does not parse is shown as its source."""
    html, problem = _convert(tex, display)
    if problem:
        return f'<code class="bad-maths" title="{escape(problem)}">{escape(tex)}</code>'
    return f'<span class="formula">{html}</span>' if display else html


@lru_cache(maxsize=4096)
def _convert(tex: str, display: bool) -> tuple[str, str]:
    if len(tex) > _LONGEST:
        return "", f"it is over {_LONGEST:,} characters long"
    if (
        tex.count("{") > _DEEPEST
        and max(accumulate((c == "{") - (c == "}") for c in tex)) > _DEEPEST
    ):
        return "", f"its braces nest more than {_DEEPEST} deep"
    if _NEEDS_REWRITING.search(tex):
        for pattern, replacement in _REWRITES.items():
            tex = re.sub(pattern, replacement, tex)
    try:
        html = _converter().convert_with_local_state(tex, displaystyle=display)
    except LatexError as error:
        return "", re.sub(r"^[\d:. ]+", "", str(error)).rstrip(".")
    return _ENCLOSURE.sub(_drawn_with_css, html).replace("</menclose>", "</mrow>"), ""


def _drawn_with_css(enclosure: re.Match[str]) -> str:
    """Chromium has no `<menclose>`, and `\\cancel{x}` without its stroke says the opposite."""
    notations = enclosure[1].split()
    strokes = [_STROKE.format(_STROKES[name]) for name in notations if name in _STROKES]
    style = f"background:{','.join(strokes)}" if strokes else "border:1px solid;padding:.2em"
    return f'<mrow style="{style}">'


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML(macros=_MACROS, allow_unreliable_rendering=True, fancy_error=False)
