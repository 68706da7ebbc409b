"""From one note's text to its rendered cards."""

import pickle
import posixpath
from collections.abc import Iterable, Sequence
from functools import partial

from cards import limits
from cards.draft import Draft, Drafted, Gap
from cards.model import Kind
from cards.render.card import CardRenderer
from cards.render.links import Library
from cards.render.trail import Trails, note_title
from cards.syntax import cloze
from cards.syntax.blocks import Block, walk
from cards.syntax.cut import Cut, Cutter
from cards.syntax.document import Document, parse
from cards.syntax.front_matter import read_front_matter
from cards.syntax.tags import tag_pattern
from cards.vault import Vault, digest, nfc, plain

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
        modes = cut.mark.modes
        if not cut.question:
            self.problems.append((cut.line, "no card: the tag has no question"))
            return None
        question = source_text(cut.question)
        front, back, gaps = _find_gaps(cut, question)
        if "spaced" in modes:
            back = []
        elif not back and not gaps:
            self.problems.append((cut.line, "no card: the question has no answer"))
            return None
        kind: Kind = "cloze" if gaps else "reversed" if "reverse" in modes and back else "basic"
        question = cloze.without_signs(source_text(front)) if gaps else question
        answer = source_text(back)
        if "cloze" in modes and not gaps:
            self.problems.append((cut.line, "the cloze card has no ==gap==, so it is a plain card"))
        if answer.rstrip("*_").endswith(":"):
            self.problems.append((cut.line, "the answer ends in a colon: is a picture missing?"))

        renderer = self._renderer()
        renderer.is_cloze = bool(gaps)
        if len(front) == 1 and front[0].kind == "heading":
            front = [Block("paragraph", front[0].line, front[0].text)]
        try:
            front_html, back_html = renderer.side(front), renderer.side(back, footnotes=True)
        finally:
            self.size += renderer.size
        self.problems += renderer.problems
        crumbs = [crumb.text for crumb in cut.trail]
        if gaps:
            if cloze.CLOSE not in front_html:
                raise limits.Refused("its gaps are in a footnote or a link, which cannot hide them")
            front_html, back_html = cloze.to_anki(front_html), cloze.inert(back_html)
            trail = cloze.inert(
                self._trails.html([self._title, *crumbs], "", [g.text for g in gaps])
            )
            answer = " | ".join(gap.text for gap in gaps)
        elif kind == "reversed":
            trail = self._trails.html([self._title, *crumbs], "", [question, answer])
        else:
            trail = self._trails.html([self._title, *crumbs], question, [answer])
        question, answer = " ".join(question.split()), " ".join(answer.split())
        tags = tuple(dict.fromkeys(cut.mark.tags))
        return Draft(
            kind,
            front_html,
            back_html,
            trail,
            tags,
            tuple(renderer.media.values()),
            tuple(gaps),
            cut.line,
            cut.extent(),
            plain(cut.block_id),
            self._file,
            _shorten(nfc(" ".join(" > ".join(crumbs).split()))),
            _shorten(nfc(question)),
            _shorten(nfc(answer)),
            digest(str(bool(gaps)), nfc(question), size=5) + digest(nfc(answer), size=5),
            digest(
                kind,
                front_html,
                back_html,
                trail,
                self._source,
                str([g.number for g in gaps]),
                *tags,
                size=6,
            ),
        )


def source_text(blocks: Sequence[Block]) -> str:
    return "\n".join([b.text for b in walk(blocks) if b.kind not in ("id", "quote") and b.text])


def _find_gaps(cut: Cut, text: str) -> tuple[Sequence[Block], Sequence[Block], list[Gap]]:
    wanted = "cloze" in cut.mark.modes
    if not wanted and "{{c" not in text and "==" not in text:
        return cut.question, cut.answer, []
    highlights = wanted or not (cut.answer or "spaced" in cut.mark.modes)
    finder = cloze.GapFinder(highlights=highlights, in_code=wanted)
    front = finder.mark(cut.question)
    if wanted and not finder.gaps:
        # The tag is on a title, and the gaps are in the text below it.
        below = finder.mark(cut.answer)
        if finder.gaps:
            return [*front, *below], [], finder.gaps
    return front, cut.answer, finder.gaps


def _shorten(text: str) -> str:
    if len(text) <= _HEAD + _TAIL:
        return text
    head, tail = text[:_HEAD], text[-_TAIL:]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"
