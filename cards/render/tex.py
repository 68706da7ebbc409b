"""TeX as Anki's MathJax wants it."""

import re
from html import escape

from cards.markdown.macros import DEFINITION

_GREEK = "Alpha Beta Epsilon Zeta Eta Iota Kappa Mu Nu Omicron Rho Tau Chi"
# Logseq renders with KaTeX, which knows these names. MathJax does not.
_MACROS = {
    **{name: rf"\mathbb{{{name}}}" for name in "RNZQC"},
    **dict.fromkeys(("Reals", "reals"), r"\mathbb{R}"),
    **dict.fromkeys(("Complex", "cnums"), r"\mathbb{C}"),
    "natnums": r"\mathbb{N}",
    **{name: rf"\operatorname*{{arg\,{name[3:]}}}" for name in ("argmax", "argmin")},
    **{name: rf"\mathrm{{{x}}}" for name, x in zip(_GREEK.split(), "ABEZHIKMNOPTX", strict=True)},
}
_ALIASES = {
    "boldsymbol": "bm",
    "mathbf": "bold",
    "infty": "infin",
    "emptyset": "empty",
    "exists": "exist",
    "in": "isin",
    "subset": "sub",
    "subseteq": "sube",
    "supseteq": "supe",
    "pm": "plusmn",
    "cdot": "sdot",
    "bullet": "bull",
    "langle": "lang",
    "rangle": "rang",
    "aleph": "alef alefsym",
    "vartheta": "thetasym",
    "rightarrow": "rarr",
    "leftarrow": "larr",
    "uparrow": "uarr",
    "downarrow": "darr",
    "leftrightarrow": "harr lrarr",
    "Rightarrow": "rArr Rarr",
    "Leftarrow": "lArr Larr",
    "Uparrow": "uArr Uarr",
    "Downarrow": "dArr Darr",
    "Leftrightarrow": "hArr Harr lrArr Lrarr",
}
_MACROS |= {alias: f"\\{name}" for name, aliases in _ALIASES.items() for alias in aliases.split()}
_MACRO = re.compile(rf"\\\\|\\({'|'.join(_MACROS)})(?![a-zA-Z])")
_COMMENT = re.compile(r"(\\.)|%.*\n")
QUOTE_MARK = re.compile(r"(?:\\\\|^|\\begin\{\w+\*?\}(?:\{[^{}]*\})?)\s*>|>\s*\\end\{", re.M)


def standard_tex(tex: str) -> str:
    if "\n" in tex:
        tex = _COMMENT.sub(r"\1", tex).replace("\n", " ")
    if _MACRO.search(tex):
        defined = [found["name"] for found in DEFINITION.finditer(tex)]

        def expand(found: re.Match[str]) -> str:
            if not found[1] or found[1] in defined:
                return found[0]
            macro = _MACROS[found[1]]
            is_argument = macro[-1] == "}" and found.string[: found.start()].endswith(("^", "_"))
            return f"{{{macro}}}" if is_argument else macro

        tex = _MACRO.sub(expand, tex)
    tex = tex.strip()
    return f"{tex} " if tex.endswith("\\") else tex


def maths_html(tex: str, display: bool) -> str:
    tex = escape(tex, quote=False)
    return f"\\[{tex}\\]" if display else f"\\({tex}\\)"
