"""The TeX macros that a note defines. A card is shown alone, so it must bring those it uses."""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise

from cards.markdown.blocks import Block, walk
from cards.markdown.spans import mask

DEFINITION = re.compile(
    r"\\(?P<how>(?:re)?newcommand|g?def|DeclareMathOperator)(?P<star>\*?)\s*+\{?\\(?P<name>[a-zA-Z]++)"
    r"\}?\s*+(?:\[(?P<count>\d)\]|(?P<parameters>(?:#\d)*))\s*+(?=\{)"
)
_COMMAND = re.compile(r"\\([a-zA-Z]+)")
_BRACE = re.compile(r"\\.|[{}]")


def read_macros(blocks: Iterable[Block]) -> dict[str, str]:
    """A `\\def` for each name."""
    macros = {}
    for block in walk(blocks):
        text = "" if block.kind == "fence" else mask(block.text, ("code",))
        for found, following in pairwise([*DEFINITION.finditer(text), None]):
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
    own = {found["name"] for found in DEFINITION.finditer(tex)}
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
