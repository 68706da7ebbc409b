"""A tree of the HTML that nh3 writes, which is regular enough to split at its tags."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape

ATTRIBUTES = r'(?:[^<>"]|"[^"]*")*+'
TAG = re.compile(rf"<(/?)(\w+)({ATTRIBUTES})>")
VOID = {"br", "hr", "img", "source"}
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')


@dataclass(slots=True)
class Element:
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element | str"] = field(default_factory=list)

    def named(self, *names: str) -> list["Element"]:
        return [c for c in self.children if isinstance(c, Element) and c.name in names]

    def descendants(self) -> Iterator["Element | str"]:
        for child in self.children:
            yield child
            if isinstance(child, Element):
                yield from child.descendants()

    def holds(self, *names: str) -> bool:
        return any(isinstance(node, Element) and node.name in names for node in self.descendants())

    def text(self) -> str:
        pieces = (n if isinstance(n, str) else "\n" * (n.name == "br") for n in self.descendants())
        return "".join(pieces).replace("\xa0", " ")


def parse(html: str) -> Element:
    first, *rest = TAG.split(html)
    path = [Element("", {}, [unescape(first)])]
    for closing, name, attributes, text in zip(*[iter(rest)] * 4, strict=True):
        if not closing:
            element = Element(name, {k: unescape(v) for k, v in _ATTRIBUTE.findall(attributes)})
            path[-1].children.append(element)
            if name not in VOID:
                path.append(element)
        elif path[-1].name == name:
            path.pop()
        if text:
            path[-1].children.append(unescape(text))
    return path[0]
