"""TeX as Anki's MathJax wants it. A card is shown alone, so it brings the macros that it uses."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise

from cards.markdown.document import Document, walk
from cards.markdown.html_tags import escaped
from cards.markdown.parser import mask

_DEFINITION = re.compile(
    r"\\(?P<how>(?:re)?newcommand|g?def|DeclareMathOperator)(?P<star>\*?)\s*+\{?\\(?P<name>[a-zA-Z]++)"
    r"\}?\s*+(?:\[(?P<count>\d)\]|(?P<parameters>(?:#\d)*))\s*+(?=\{)"
)
_COMMAND = re.compile(r"\\(\\|[a-zA-Z]+)")
_BRACE = re.compile(r"\\.|[{}]")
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
_COMMENT = re.compile(r"(\\.)|%.*\n")
QUOTE_MARK = re.compile(r"(?:\\\\|^|\\begin\{\w+\*?\}(?:\{[^{}]*\})?)\s*>|>\s*\\end\{", re.M)


def standard_tex(tex: str) -> str:
    if "\n" in tex:
        tex = _COMMENT.sub(r"\1", tex).replace("\n", " ")
    if "\\" in tex and not _MACROS.keys().isdisjoint(_COMMAND.findall(tex)):
        defined = [found["name"] for found in _DEFINITION.finditer(tex)]

        def expand(found: re.Match[str]) -> str:
            if found[1] not in _MACROS or found[1] in defined:
                return found[0]
            macro = _MACROS[found[1]]
            is_argument = macro[-1] == "}" and found.string[: found.start()].endswith(("^", "_"))
            return f"{{{macro}}}" if is_argument else macro

        tex = _COMMAND.sub(expand, tex)
    tex = tex.strip()
    return f"{tex} " if tex.endswith("\\") else tex


def maths_html(tex: str, display: bool) -> str:
    tex = escaped(tex)
    return f"\\[{tex}\\]" if display else f"\\({tex}\\)"


def read_macros(document: Document) -> dict[str, str]:
    """A `\\def` for each macro that the note file defines."""
    if not _DEFINITION.search("\n".join(document.lines)):
        return {}
    blocks = walk(document.blocks)
    return _macros(mask(block.text, ("code",)) for block in blocks if block.kind != "code")


@lru_cache(maxsize=4)
def preamble_macros(preamble: str) -> Mapping[str, str]:
    return _macros([_COMMENT.sub(r"\1", f"{preamble}\n")])


def _macros(texts: Iterable[str]) -> dict[str, str]:
    macros: dict[str, str] = {}
    for text in texts:
        for found, following in pairwise([*_DEFINITION.finditer(text), None]):
            assert found
            if body := _group(text[found.end() : following.start() if following else None]):
                if found["how"] == "DeclareMathOperator":
                    body = f"{{\\operatorname{found['star']}{body}}}"
                numbered = "".join(f"#{n + 1}" for n in range(int(found["count"] or 0)))
                macros[found["name"]] = (
                    rf"\def\{found['name']}{found['parameters'] or numbered}{body}"
                )
    return macros


def with_macros(tex: str, macros: Mapping[str, str]) -> str:
    own = {found["name"] for found in _DEFINITION.finditer(tex)}
    needed: dict[str, str] = {}
    texts = [tex]
    for text in texts:  # grows, as one macro may use another
        for name in _COMMAND.findall(text):
            if name in macros and name not in needed and name not in own:
                needed[name] = macros[name]
                texts.append(macros[name])
    return "".join(needed.values()) + tex


def _group(text: str) -> str:
    depth = 0
    for brace in _BRACE.finditer(text):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return text[: brace.end()]
    return ""
