"""The trail: a line above the question that names its file, headings and parent items.

Each of those is a crumb.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from cards.extract.cloze import revealed
from cards.markdown.html_tags import sanitise
from cards.markdown.parser import mask
from cards.render.markup import Renderer

_LONGEST_CRUMB = 120
_LONGEST_GIVEN_AWAY = 400
_WORD = re.compile(r"\w+")
_TAG = re.compile(r"<[^>]*>|&\w+;")
_CLAUSE_END = re.compile(r"[,.;:(\n]| [-–—] ")


class Trails:
    """Renders each crumb of a note file once."""

    def __init__(self, file: str) -> None:
        self._title = unquote(PurePosixPath(file).stem).replace("___", "/")  # Logseq's namespaces
        self._crumbs: dict[str, tuple[str, frozenset[str]]] = {}

    def html(self, crumbs: Iterable[str], question: str, answers: Sequence[str]) -> str:
        """The crumbs that neither repeat each other nor give one of the answers away."""
        # A crumb whose words are nowhere in the card spares the closer look.
        opening = " ".join(
            [question[:2000], *(a[:_LONGEST_GIVEN_AWAY] for a in answers)]
        ).casefold()
        asked, spoilers = None, []
        shown: dict[frozenset[str], str] = {}
        for crumb in (self._title, *crumbs):
            html, words = self._crumbs.get(crumb) or self._render(crumb)
            if asked is None and any(map(opening.__contains__, words)):
                asked = _words(question[:2000])
                spoilers = [spoiler for answer in answers for spoiler in _spoilers(answer, asked)]
            if (
                html
                and words != asked
                and not (spoilers and any(_reveals(words, s) for s in spoilers))
            ):
                shown[words] = html
        return " › ".join(shown.values())

    def _render(self, crumb: str) -> tuple[str, frozenset[str]]:
        text = revealed(crumb)
        visible = mask(text).partition("\n")[0]
        end = visible.find(" ", _LONGEST_CRUMB)
        text = f"{text[:end]} …" if end > 0 else text[: len(visible)]
        renderer = Renderer()
        html = renderer.inline(text.rstrip(": "), {}).strip()
        html = sanitise(html) if renderer.typed_tags else html
        self._crumbs[crumb] = html, _words(_TAG.sub("", html))
        return self._crumbs[crumb]


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold().replace("_", " ")))


def _spoilers(answer: str, asked: frozenset[str]) -> list[frozenset[str]]:
    """The words that would spoil the card: all of a short answer, or how a longer one opens."""
    parts = [answer] if len(answer) <= _LONGEST_GIVEN_AWAY else []
    # Under a bare "Definition", the note's name is the question and must stay.
    if len(asked) > 2 and (end := _CLAUSE_END.search(answer, 0, _LONGEST_GIVEN_AWAY)):
        parts.append(answer[: end.start()])
    spoilers = []
    for part in parts:
        new = _words(part) - asked
        spoilers.append(frozenset(word for word in new if len(word) > 3) or new)
    return [spoiler for spoiler in spoilers if spoiler]


def _reveals(crumb: frozenset[str], spoiler: frozenset[str]) -> bool:
    return 2 * len(spoiler & crumb) > len(spoiler)
