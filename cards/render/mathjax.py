"""MathJax 3, with which Anki draws formulas: where it is, and what it is sure to refuse."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path

_FOLDER = Path(str(files("mathjax")), "static", "mathjax", "es5")
SCRIPT = _FOLDER / "tex-svg-full.js"
"""The whole of it. It draws with SVG, so it needs no fonts."""

_TOKEN = re.compile(
    r"\\verb(\W).*?\1|\\(?:begin|end)\s*\{[^{}]*\}|\\[a-zA-Z]+|\\.|%[^\n]*|[{}]", re.S
)
_TEXT = re.compile(r"\\(?:text[a-z]*|[mhf]box|tag|label|href|ce|pu)$")
_DEFINES = re.compile(r"\\(?:def|let|(?:re)?new(?:command|environment|extarrow)|Declare)")


def formula_problem(tex: str) -> str:
    """Finds unknown commands and unpaired brackets. Only the browser can find every fault."""
    if _DEFINES.search(tex):  # a macro may stand for anything, even half a pair
        tokens = [token[0] for token in _TOKEN.finditer(tex) if token[0] in "{}"]
    else:
        tokens = [token[0].replace(" ", "") for token in _TOKEN.finditer(tex)]
    opened: list[tuple[str, str]] = []
    """What is open, and what will close it."""
    text_from = None
    for before, token in zip(["", *tokens], tokens, strict=False):
        if token == "{":
            if text_from is None and _TEXT.match(before):
                text_from = len(opened)
            opened.append((f"the {{ after {before}" if before[1:].isalpha() else "a {", "}"))
        elif token != "}" and text_from is not None:
            continue
        elif token == r"\left" or token.startswith(r"\begin{"):
            opened.append((token, r"\right" if token == r"\left" else "\\end" + token[6:]))
        elif token in ("}", r"\right") or token.startswith(r"\end{"):
            if not opened:
                return f"{token} closes nothing"
            opener, closer = opened.pop()
            if token != closer:
                return f"{opener} needs {closer} before {token}"
            text_from = None if text_from == len(opened) else text_from
        elif token[1:].isalpha() and token.isascii() and token[1:] not in _names():
            return f"{token} is not a command that Anki knows"
    return "{} has no {}".format(*opened[-1]) if opened else ""


@cache
def _names() -> frozenset[str]:
    """The keys of all its tables, which hold every command and some other words."""
    source = (_FOLDER / "input" / "tex-full.js").read_text("utf-8")
    return frozenset(re.findall(r'[{,]["\\]*([a-zA-Z]+)"?:', source))
