"""Renders one card, and gathers its media, its footnotes and its reports on the way."""

import re
from collections.abc import Callable, Sequence
from html import escape
from pathlib import PurePosixPath

from cards import limits
from cards.extract import cloze
from cards.extract.card import ParsedCard
from cards.extract.questions import without_tags
from cards.markdown.document import TEXT_KINDS, Block, has_tag
from cards.markdown.html_tags import sanitise
from cards.model import Media
from cards.render import tex
from cards.render.embeds import Embeds, NoteFile
from cards.render.markup import WEB_IMAGE, Renderer
from cards.vault import suffixes

# What Anki would act on if a note's text held it. Only the sounds that are embedded here may play.
_ANKI_COMMAND = re.compile(r"\[(?=sound:(?![\w-]+-[0-9a-f]{12}\.)|latex\]|\$\$?\]|anki:)")
_LINE_END = re.compile(r"(?<! ) *+\n\s*")
_NOT_NOTES = (".pdf", ".excalidraw", ".canvas", ".txt", ".html", ".base", ".drawio")
_SIZE = re.compile(r"(?:^|\|)\s*(\d{1,4})(?:x\d+)?\s*$")


class CardRenderer(Renderer):
    def __init__(self, embeds: Embeds, file: NoteFile, check_maths: bool = False) -> None:
        self.media: dict[str, Media] = {}
        self.reports: list[tuple[int, str]] = []
        self.sources: list[str] = []
        """All the Markdown rendered. Unlike the HTML, it changes only if the author edits it."""
        self.size = 0
        self._embeds, self._check_maths, self._is_cloze = embeds, check_maths, False
        self._file = file
        """The card's own note file, or the embedded one that is being rendered."""
        self._open = [(file.name, "")]
        """The files and parts that have led to it."""
        self._embed_count = 0
        self._footnotes: dict[tuple[str, str], str] = {}
        self._text, self._line = "", 0
        """The card's own text that is being rendered, by which a problem finds its line."""

    def sides(self, card: ParsedCard) -> tuple[str, str]:
        """The front and the back, as Anki's fields hold them."""
        self._is_cloze = bool(card.gaps)
        asked = card.question
        if len(asked) == 1 and asked[0].kind == "heading":
            asked = [Block("paragraph", asked[0].line, asked[0].text)]
        front = self.side(asked)
        for hint in card.hint:
            title = hint.children[0] if hint.children[0].kind == "title" else None
            summary = self.side([title]) if title and title.text else "<p>Hint</p>"
            body = self.side(hint.children[1:] if title else hint.children)
            front += f'<details class="hint"><summary>{summary}</summary>{body}</details>'
        back = self.side(card.answer, footnotes=True)
        if not card.gaps:
            return front, back
        if cloze.CLOSE not in front:
            raise limits.Refused("its gaps are in a footnote or a link, which cannot hide them")
        return cloze.to_anki(front), cloze.without_gaps(back)

    def side(self, blocks: Sequence[Block], footnotes: bool = False) -> str:
        html = self.blocks(blocks)
        if footnotes and self._footnotes:
            notes = "".join(f"<li>{note}</li>" for note in self._footnotes.values())
            html += f'<ol class="footnotes">{notes}</ol>'
        return _ANKI_COMMAND.sub("&#91;", sanitise(html) if self.typed_tags else html)

    def blocks(self, blocks: Sequence[Block]) -> str:
        self.sources.append(" ".join([b.kind + b.info for b in blocks if b.kind != "id"]))
        return super().blocks(blocks)

    def link(self, href: str) -> str:
        self.sources.append(href)  # it may be defined elsewhere in the file
        return super().link(href)

    def code(self, source: str, language: str) -> str:
        self._record(source)
        return super().code(source, language)

    def text(self, source: str, line: int) -> str:
        if len(self._open) == 1:
            self._text, self._line = source, line
        if has_tag(self._embeds.tag, source):
            source = without_tags(source, self._embeds.tag).strip()
        if "\n" in source:  # spaces at a line's end, and the lines that comments left empty
            source = _LINE_END.sub("\n", source)
        self._record(source)
        if "{{c" in source:
            source = cloze.revealed(source)
        return self.inline(source, {"references": self._file.document.references})

    def formula(self, source: str, display: bool) -> str:
        whole = tex.with_macros(source, self._file.macros) if self._file.macros else source
        if whole != source:
            self._record(whole)
        standard = tex.standard_tex(whole)
        if display and self._file.document.is_copied and tex.QUOTE_MARK.search(source):
            self._report(source, "this formula holds `>` quote marks, left over from copying")
        if self._check_maths:
            from cards.render.mathjax import formula_problem

            if problem := formula_problem(cloze.without_signs(standard)):
                self._report(source, f"this formula does not parse: {problem}")
        if self._is_cloze:  # Anki would take `}}` for the end of a gap
            standard = re.sub(r"\}(?=\})", "} ", cloze.as_arguments(standard))
        return tex.maths_html(standard, display)

    def embed(self, target: str, part: str, label: str) -> str:
        if target.lower().startswith(WEB_IMAGE):
            return _image(target, label)
        asker = self._file.name
        try:
            if target.lower().endswith(".excalidraw"):
                return self._drawing(target, label)
            if target.lower().endswith(suffixes.MEDIA):
                return self._media(target, label)
            if target.lower().endswith(_NOT_NOTES):
                raise limits.Refused("only notes, pictures, sounds and videos can be")
            name = self._embeds.find("note", asker, target) if target else asker
            blocks = self._embeds.part(name, part)
        except limits.Refused as reason:
            return self._missing(f"{target}#{part}".rstrip("#"), reason)
        return self._enter(name, part, blocks, self._boxed)

    def logseq_block(self, block_id: str, whole: bool) -> str:
        try:
            name = self._embeds.find("block", "", block_id)
            blocks = self._embeds.part(name, f"^{block_id}")
        except limits.Refused as reason:
            return self._missing(f"(({block_id}))", reason)
        return self._enter(name, f"^{block_id}", blocks, self._boxed if whole else self._first)

    def footnote(self, name: str, text: str | None) -> str:
        """`text` is given for a footnote that is written in place, as `^[text]`."""
        blocks = [Block("paragraph", 0, text)] if text else self._file.document.footnotes.get(name)
        if not blocks:
            return escape(f"[^{name}]" if text is None else "^[]")
        key = self._file.name, name
        if key not in self._footnotes:
            self._footnotes[key] = ""  # holds its place, and ends a footnote that cites itself
            self._footnotes[key] = self._enter(self._file.name, f"[^{name}]", blocks, self.item)
        return f"<sup>{list(self._footnotes).index(key) + 1}</sup>"

    def _record(self, text: str) -> None:
        self.sources.append(text)
        self.size += len(text)
        if self.size > limits.CARD_CHARACTERS:
            raise limits.Refused(f"the card is over {limits.CARD_CHARACTERS:,} characters long")

    def _enter(
        self,
        name: str,
        part: str,
        blocks: Sequence[Block],
        render: Callable[[Sequence[Block]], str],
    ) -> str:
        """Renders blocks from elsewhere, with the macros, footnotes and links of their file."""
        if (name, part) in self._open:
            return "…"
        self._embed_count += 1
        if self._embed_count > limits.EMBEDS_PER_CARD:
            raise limits.Refused(f"the card has more than {limits.EMBEDS_PER_CARD} embeds")
        if len(self._open) > limits.EMBED_DEPTH:
            raise limits.Refused(f"embeds nest more than {limits.EMBED_DEPTH} deep")
        outer = self._file
        self._file = outer if name == outer.name else self._embeds.note_file(name)
        self._open.append((name, part))
        html = render(blocks)
        self._open.pop()
        self._file = outer
        return html

    def _boxed(self, blocks: Sequence[Block]) -> str:
        return f'<div class="embed">{self.blocks(blocks)}</div>'

    def _first(self, blocks: Sequence[Block]) -> str:
        first = blocks[0]
        return (
            self.text(first.text, first.line) if first.kind in TEXT_KINDS else self.blocks([first])
        )

    def _media(self, target: str, label: str) -> str:
        file = self._embeds.media(self._file.name, target)
        self.media[file.name] = file
        if file.name.endswith(suffixes.IMAGES):
            return _image(file.name, label)
        return f"[sound:{file.name}]"

    def _drawing(self, target: str, label: str) -> str:
        for suffix in (".svg", ".png", ".light.svg", ".light.png"):
            try:
                return self._media(target + suffix, label)
            except limits.Refused:
                continue
        raise limits.Refused("export the drawing as SVG or PNG beside it")

    def _missing(self, target: str, reason: Exception) -> str:
        name = PurePosixPath(target).name
        self._report(name.split(" ")[0], f"{target} is not shown: {reason}")
        return f'<span class="missing">{escape(name)}</span>'

    def _report(self, snippet: str, message: str) -> None:
        lines_down = self._text.count("\n", 0, max(self._text.find(snippet), 0))
        self.reports.append((self._line + lines_down, message))


def _image(source: str, label: str) -> str:
    size = _SIZE.search(label)
    alt = label[: size.start()] if size else label
    width = f' width="{size[1]}"' if size else ""
    return f'<img src="{escape(source)}" alt="{escape(alt)}"{width}>'
