"""Code from a field as a fence or as spans."""

import re
from collections.abc import Callable

from cards.anki.importing.elements import Element
from cards.anki.importing.escaping import CLOSE_GAP, OPEN_GAP, TEXT, tag

Keep = Callable[[str], str]

_GAP = re.compile(f"{OPEN_GAP}([^{OPEN_GAP}{CLOSE_GAP}]*){CLOSE_GAP}")


def is_block(element: Element) -> bool:
    return element.name == "pre" or element.holds("br")


def fence(element: Element, keep: Keep) -> str:
    classes = " ".join(inner.attributes.get("class", "") for inner in element.named("code"))
    language = "".join(re.findall(r"language-([\w+-]+)", classes)[:1])
    ticks = _ticks(element.text()).ljust(3, "`")
    return "\n".join(map(keep, [ticks + language, *_lines(element), ticks]))


def spans(element: Element, keep: Keep) -> str:
    return "\n".join(_span(line, keep) for line in _lines(element))


def as_html(element: Element) -> str:
    """The one form of code in which a character can be escaped."""
    lines = (line.replace(" ", "\xa0") for line in _lines(element))
    return "\n".join(f"{TEXT}{tag('code')}{line}{tag('/code')}" for line in lines)


def upsets_a_gap(code: str, in_gap: bool) -> bool:
    """The card syntax finds a gap's end by counting braces, and Anki does not."""
    return not all(map(_is_balanced, [code] if in_gap else _GAP.findall(code)))


def _is_balanced(text: str) -> bool:
    depth = 0
    for brace in re.findall(r"\\.|[{}]", text):
        depth += (brace == "{") - (brace == "}")
        if depth < 0:
            break
    return depth == 0


def _lines(element: Element) -> list[str]:
    code = element.text()
    if is_block(element):
        return code.rstrip().lstrip("\n").split("\n")
    return [code.replace("\n", " ")]


def _span(line: str, keep: Keep) -> str:
    before, code, after = line.partition(line.strip() or " ")
    if code.strip():
        ticks = _ticks(code)
        padding = " " * (len(ticks) > 1)
        code = keep(f"{ticks}{padding}{code}{padding}{ticks}")
    return f"{TEXT}{before}{code}{after}"


def _ticks(code: str) -> str:
    return "`" * (1 + max(map(len, re.findall("`+", code)), default=0))
