"""Renders one card, and gathers its media, its footnotes and its faults on the way."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import PurePosixPath

from cards import limits
from cards.extract import cloze
from cards.extract.questions import TEXT_KINDS
from cards.extract.tags import without_marks
from cards.markdown.blocks import Block
from cards.markdown.document import Document
from cards.markdown.macros import with_macros
from cards.model import Media
from cards.render import media, raw_html, tex
from cards.render.blocks import blocks_html
from cards.render.code import code_html
from cards.render.embeds import Library
from cards.render.markup import InlineRenderer
from cards.vault import suffixes

_ANKI_COMMAND = re.compile(r"\[(?=sound:(?![\w-]+-[0-9a-f]{12}\.)|latex\]|\$\$?\]|anki:)")
_NOT_NOTES = (".pdf", ".excalidraw", ".canvas", ".txt", ".html", ".base", ".drawio")


class CardRenderer(InlineRenderer):
    def __init__(self, library: Library, name: str, document: Document, check_maths: bool) -> None:
        self.media: dict[str, Media] = {}
        self.problems: list[tuple[int, str]] = []
        self.is_cloze = False
        self._library = library
        self._check_maths = check_maths
        self._open: list[tuple[str, str, Document]] = [(name, "", document)]
        """The note being rendered and those that embed it, each with the part shown."""
        self._footnotes: dict[tuple[str, str], str] = {}
        self._embeds = 0
        self.size = 0
        self._text, self._line = "", 0

    def side(self, blocks: Sequence[Block], footnotes: bool = False) -> str:
        html = blocks_html(blocks, self)
        if footnotes and self._footnotes:
            notes = "".join(f"<li>{note}</li>" for note in self._footnotes.values())
            html += f'<ol class="footnotes">{notes}</ol>'
        return self.finish(html)

    def finish(self, html: str) -> str:
        if self.html_tags:
            html = raw_html.sanitise(html)
        return _ANKI_COMMAND.sub("&#91;", html)

    def code(self, text: str, info: str) -> str:
        self._count(text)
        return code_html(text, info)

    def inline(self, text: str, line: int) -> str:
        self._count(text)
        if len(self._open) == 1:
            self._text, self._line = text, line
        if self._library.tag.search(text):
            text = without_marks(text, self._library.tag).strip()
        if "{{c" in text:
            text = cloze.revealed(text)
        return self.phrase(text, {"references": self._open[-1][2].references})

    def formula(self, source: str, display: bool) -> str:
        document = self._open[-1][2]
        whole = source
        if document.macros:
            self._count(whole := with_macros(source, document.macros))
        standard = tex.standard_tex(whole)
        if display and document.flattened and tex.QUOTE_MARK.search(source):
            self._report(source, "this formula holds `>` quote marks, left over from copying")
        if self._check_maths:
            from cards.render.mathml import formula_problem

            if problem := formula_problem(cloze.without_signs(standard), display):
                self._report(source, f"this formula does not parse: {problem}")
        if self.is_cloze:
            standard = re.sub(r"\}(?=\})", "} ", standard)
        return tex.maths_html(standard, display)

    def embed(self, target: str, part: str, label: str) -> str:
        if target.lower().startswith(("http://", "https://", "data:image/")):
            return media.image_html(target, label)
        asker = self._open[-1][0]
        try:
            if target.lower().endswith(".excalidraw"):
                return self._drawing(asker, target, label)
            if target.lower().endswith(suffixes.MEDIA):
                return self._media(asker, target, label)
            if target.lower().endswith(_NOT_NOTES):
                raise limits.Refused("only notes, pictures, sounds and videos can be")
            name = self._library.find("note", asker, target) if target else asker
            blocks = self._library.part(name, part)
        except limits.Refused as reason:
            return self._missing(f"{target}#{part}".rstrip("#"), reason)
        return self._enter(name, part, blocks, whole=True)

    def logseq_block(self, block_id: str, whole: bool) -> str:
        try:
            name = self._library.find("block", "", block_id)
            blocks = self._library.part(name, f"^{block_id}")
        except limits.Refused as reason:
            return self._missing(f"(({block_id}))", reason)
        return self._enter(name, f"^{block_id}", blocks, whole)

    def footnote(self, name: str, text: str | None) -> str:
        file, _, document = self._open[-1]
        if text is None and name not in document.footnotes:
            return escape(f"[^{name}]")
        if (file, name) not in self._footnotes:
            self._footnotes[file, name] = ""  # holds its place, and ends a note that cites itself
            note = Block("paragraph", self._line, text or document.footnotes[name].text)
            self._footnotes[file, name] = self._enter(file, f"[^{name}]", [note], whole=False)
        return f"<sup>{list(self._footnotes).index((file, name)) + 1}</sup>"

    def _count(self, text: str) -> None:
        self.size += len(text)
        if self.size > limits.CARD_CHARACTERS:
            raise limits.Refused(f"the card is over {limits.CARD_CHARACTERS:,} characters long")

    def _enter(self, name: str, part: str, blocks: Sequence[Block], whole: bool) -> str:
        if any((name, part) == entered[:2] for entered in self._open):
            return "…"
        self._embeds += 1
        if self._embeds > limits.EMBEDS_PER_CARD:
            raise limits.Refused(f"the card has more than {limits.EMBEDS_PER_CARD} embeds")
        if len(self._open) > limits.EMBED_DEPTH:
            raise limits.Refused(f"embeds nest more than {limits.EMBED_DEPTH} deep")
        here, _, document = self._open[-1]
        self._open.append((name, part, document if name == here else self._library.document(name)))
        if whole:
            html = f'<div class="embed">{blocks_html(blocks, self)}</div>'
        elif blocks[0].kind in TEXT_KINDS:
            html = self.inline(blocks[0].text, blocks[0].line)
        else:
            html = blocks_html(blocks[:1], self)
        self._open.pop()
        return html

    def _media(self, asker: str, target: str, label: str) -> str:
        file = self._library.media(asker, target)
        self.media[file.name] = file
        if file.name.endswith(suffixes.IMAGES):
            return media.image_html(file.name, label)
        return f"[sound:{file.name}]"

    def _drawing(self, asker: str, target: str, label: str) -> str:
        for suffix in (".svg", ".png", ".light.svg", ".light.png"):
            try:
                return self._media(asker, target + suffix, label)
            except limits.Refused:
                continue
        raise limits.Refused("export the drawing as SVG or PNG beside it")

    def _missing(self, target: str, reason: Exception) -> str:
        name = PurePosixPath(target).name
        self._report(name.split(" ")[0], f"{target} is not shown: {reason}")
        return f'<span class="missing">{escape(name)}</span>'

    def _report(self, snippet: str, message: str) -> None:
        lines_down = self._text.count("\n", 0, max(self._text.find(snippet), 0))
        self.problems.append((self._line + lines_down, message))
