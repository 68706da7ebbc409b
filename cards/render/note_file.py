"""From one note's text to its rendered cards."""

import pickle
import posixpath
from collections.abc import Iterable
from functools import partial

from cards import limits
from cards.draft import Draft, Drafted
from cards.extract import cloze
from cards.extract.boundaries import Cut, Cutter
from cards.extract.card import Sides, sides_of
from cards.extract.tags import tag_pattern
from cards.markdown.document import Document, parse
from cards.markdown.front_matter import read_front_matter
from cards.model import Media
from cards.render.card import CardRenderer
from cards.render.embeds import Library
from cards.render.trail import Trails, note_title
from cards.text import digest, nfc, plain
from cards.vault.contents import Vault

_HEAD, _TAIL = 160, 80


def draft_files(
    vault: Vault, tag: str | None, check_maths: bool, texts: Iterable[tuple[str, str]]
) -> list[tuple[str, bytes]]:
    """Pickled, as both the cache and the way back from another process need it."""
    library = Library(vault, tag_pattern(tag))
    return [
        (name, pickle.dumps(draft_file(library, name, text, check_maths))) for name, text in texts
    ]


def draft_file(library: Library, name: str, text: str, check_maths: bool = False) -> Drafted:
    try:
        document = parse(text, library.tag)
    except limits.Refused as reason:
        return Drafted([], [(reason.line, str(reason))], refused=True)
    library.asked = {}
    drafter = Drafter(library, name, document, check_maths)
    cutter = Cutter(document, library.tag)
    drafts, refused = [], False
    for cut in cutter.cuts():
        try:
            if draft := drafter.draft(cut):
                drafts.append(draft)
        except limits.Refused as reason:
            drafter.problems.append((cut.line, f"no card: {reason}"))
            refused = True
        if drafter.size > limits.ALL_CARDS_CHARACTERS:
            limit = f"{limits.ALL_CARDS_CHARACTERS:,} characters"
            return Drafted([], [(cut.line, f"the note's cards come to over {limit}")], refused=True)
    problems = drafter.problems
    problems += [(line, "no card: the tag is in a table") for line in cutter.table_lines]
    problems += [(n, "no cards below: this code block never closes") for n in document.open_fences]
    front_matter = read_front_matter(document.front_matter if drafts else "")
    if front_matter.problem:
        problems.append((front_matter.line, front_matter.problem))
    asked = tuple(library.asked.items())
    return Drafted(drafts, sorted(set(problems)), front_matter.deck, asked, refused)


class Drafter:
    def __init__(self, library: Library, name: str, document: Document, check_maths: bool) -> None:
        self.problems: list[tuple[int, str]] = []
        self.size = 0
        """Of all the text rendered so far, which embeds and shared setups multiply."""
        self._renderer = partial(CardRenderer, library, name, document, check_maths)
        self._file = library.vault.place(name)
        self._source = posixpath.basename(self._file)
        self._title = note_title(self._file)
        self._trails = Trails()

    def draft(self, cut: Cut) -> Draft | None:
        sides, problem = sides_of(cut)
        if problem:
            self.problems.append((cut.line, problem))
        if not sides:
            return None
        crumbs = [crumb.text for crumb in cut.trail]
        fields, media = self._render(sides, [self._title, *crumbs])
        under, question, answer = map(_one_line, (" > ".join(crumbs), sides.question, sides.answer))
        tags = tuple(dict.fromkeys(cut.mark.tags))
        numbers = str([gap.number for gap in sides.gaps])
        return Draft(
            sides.kind,
            *fields,
            tags,
            media,
            tuple(sides.gaps),
            cut.line,
            cut.extent(),
            plain(cut.block_id),
            self._file,
            _shorten(under),
            _shorten(question),
            _shorten(answer),
            digest(str(bool(sides.gaps)), question, size=5) + digest(answer, size=5),
            digest(sides.kind, *fields, self._source, numbers, *tags, size=6),
        )

    def _render(
        self, sides: Sides, crumbs: list[str]
    ) -> tuple[tuple[str, str, str], tuple[Media, ...]]:
        """The front, the back and the trail, and the media that they show."""
        renderer = self._renderer()
        renderer.is_cloze = bool(sides.gaps)
        try:
            front, back = renderer.side(sides.front), renderer.side(sides.back, footnotes=True)
        finally:
            self.size += renderer.size
        self.problems += renderer.problems
        if sides.kind == "basic":
            trail = self._trails.html(crumbs, sides.question, [sides.answer])
        elif sides.kind == "reversed":
            trail = self._trails.html(crumbs, "", [sides.question, sides.answer])
        elif cloze.CLOSE in front:
            trail = cloze.inert(self._trails.html(crumbs, "", [gap.text for gap in sides.gaps]))
            front, back = cloze.to_anki(front), cloze.inert(back)
        else:
            raise limits.Refused("its gaps are in a footnote or a link, which cannot hide them")
        return (front, back, trail), tuple(renderer.media.values())


def _one_line(text: str) -> str:
    return nfc(" ".join(text.split()))


def _shorten(text: str) -> str:
    if len(text) <= _HEAD + _TAIL:
        return text
    head, tail = text[:_HEAD], text[-_TAIL:]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"
