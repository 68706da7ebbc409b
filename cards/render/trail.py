"""The quiet line above a question that says where in the notes it stands."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from cards.extract.cloze import revealed
from cards.markdown.spans import mask
from cards.render.markup import InlineRenderer
from cards.render.raw_html import sanitise
from cards.render.tex import maths_html, standard_tex

_LONGEST_CRUMB = 120
_LONGEST_GIVEN_AWAY = 400
_WORD = re.compile(r"[^\W_]+")
_TAG = re.compile(r"<[^>]*>|&\w+;")
_CLAUSE_END = re.compile(r"[,.;:(\n]| [-–—] ")


class _CrumbRenderer(InlineRenderer):
    """Text and maths only."""

    def formula(self, tex: str, display: bool) -> str:
        return maths_html(standard_tex(tex), display=False)

    def embed(self, target: str, part: str, label: str) -> str:
        return ""

    def logseq_block(self, block_id: str, whole: bool) -> str:
        return "…"

    def footnote(self, name: str, text: str | None) -> str:
        return ""


def note_title(name: str) -> str:
    return unquote(PurePosixPath(name).stem).replace("___", "/")


class Trails:
    """Renders each crumb of a note once."""

    def __init__(self) -> None:
        self._crumbs: dict[str, tuple[str, frozenset[str]]] = {}

    def html(self, crumbs: Iterable[str], question: str, answers: Sequence[str]) -> str:
        """The crumbs that neither repeat each other nor give one of the answers away."""
        opening = " ".join(
            [question[:2000], *(a[:_LONGEST_GIVEN_AWAY] for a in answers)]
        ).casefold()
        asked, secrets = None, []
        shown: dict[frozenset[str], str] = {}
        for crumb in crumbs:
            html, words = self._crumbs.get(crumb) or self._render(crumb)
            if asked is None and any(map(opening.__contains__, words)):
                asked = _words(question[:2000])
                secrets = [secret for answer in answers for secret in _secrets(answer, asked)]
            if (
                html
                and words != asked
                and not (secrets and any(_reveals(words, s) for s in secrets))
            ):
                shown[words] = html
        return " › ".join(shown.values())

    def _render(self, crumb: str) -> tuple[str, frozenset[str]]:
        text = revealed(crumb)
        visible = mask(text).partition("\n")[0]
        end = visible.find(" ", _LONGEST_CRUMB)
        text = f"{text[:end]} …" if end > 0 else text[: len(visible)]
        renderer = _CrumbRenderer()
        html = renderer.phrase(text.rstrip(": "), {}).strip()
        html = sanitise(html) if renderer.html_tags else html
        self._crumbs[crumb] = html, _words(_TAG.sub("", html))
        return self._crumbs[crumb]


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold()))


def _secrets(answer: str, asked: frozenset[str]) -> list[frozenset[str]]:
    """The words that would spoil the card: all of a short answer, or how a longer one opens."""
    parts = [answer] if len(answer) <= _LONGEST_GIVEN_AWAY else []
    # Under a bare "Definition", the note's name is the question and must stay.
    if len(asked) > 2 and (end := _CLAUSE_END.search(answer, 0, _LONGEST_GIVEN_AWAY)):
        parts.append(answer[: end.start()])
    secrets = []
    for part in parts:
        new = _words(part) - asked
        secrets.append(frozenset(word for word in new if len(word) > 3) or new)
    return [secret for secret in secrets if secret]


def _reveals(crumb: frozenset[str], secret: frozenset[str]) -> bool:
    return 2 * len(secret & crumb) > len(secret)
