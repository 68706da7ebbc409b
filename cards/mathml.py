"""TeX to MathML, which browsers draw with no script and no network."""

import re
from functools import cache, lru_cache
from html import escape

from math_core import LatexError, LatexToMathML

_LONGEST = 20_000
_NUMBERED = re.compile(r"(\\(?:begin|end)\{(?:align|alignat|gather|equation|multline))\}")


def mathml(tex: str, display: bool) -> str:
    """A formula that does not parse is shown as its source."""
    html, problem = _convert(tex, display)
    if problem:
        return f'<code class="bad-maths" title="{escape(problem)}">{escape(tex)}</code>'
    return f'<span class="formula">{html}</span>' if display else html


def formula_problem(tex: str, display: bool) -> str:
    return _convert(tex, display)[1]


@lru_cache(maxsize=4096)
def _convert(tex: str, display: bool) -> tuple[str, str]:
    if len(tex) > _LONGEST:
        return "", f"it is over {_LONGEST:,} characters long"
    try:
        tex = _NUMBERED.sub(r"\1*}", tex)  # Anki numbers no equations
        return _converter().convert_with_local_state(tex, displaystyle=display), ""
    except LatexError as error:
        return "", re.sub(r"^[\d:. ]+", "", str(error)).rstrip(".")


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
