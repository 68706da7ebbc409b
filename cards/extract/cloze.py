"""Finds cloze gaps and puts signs in their place, which pass through Markdown and TeX unharmed."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cards import limits
from cards.markdown.document import Block
from cards.markdown.inline_rules import HIGHLIGHT
from cards.markdown.parser import edited, mask
from cards.model import Gap

# Punctuation, so that emphasis beside a sign works as it does beside a brace.
OPEN, NUMBERED, HINT, CLOSE = "\u2e00\u2e01\u2e02\u2e03"

_BRACES = re.compile(r"\{\{(?:c(\d{1,9})(?:::| +)|cloze +)|\\.|[{}]|::")
_NUMBERED_BRACES = re.compile(r"(?<!\{)\{(\d{1,3}): *+([^{}]++)\}")
_LOGSEQ_HINT = re.compile(r" ?\\\\ ?")
_SIGNS = re.compile(f"{OPEN}(\\d+){NUMBERED}|{HINT}|{CLOSE}")
_LOOKS_LIKE_GAP = re.compile(r"\{(?=\{c\d)")
_WORD = re.compile(r"(?<!\{)\b\w+")
_ARGUMENT_GAP = re.compile(
    rf"([\^_] *|\\(?!left|right|[bB]ig)[a-zA-Z]+|(?<=[}}{CLOSE}]))({OPEN}[^{OPEN}{CLOSE}]*{CLOSE})"
)
_HINTS = re.compile(f"{HINT}[^{CLOSE}]*")


class GapFinder:
    """Collects one card's gaps. Each sign holds its gap's place in `gaps`."""

    def __init__(self, *, highlights: bool, in_code: bool) -> None:
        self.gaps: list[Gap] = []
        self._highlights = highlights
        self._skipped = ("other",) if in_code else ("other", "code")

    def mark(self, blocks: Sequence[Block]) -> list[Block]:
        marked = []
        for block in blocks:
            if block.children:
                block = replace(block, children=self.mark(block.children))
            elif block.kind != "code" or "code" not in self._skipped:
                text = block.text
                if self._highlights and "{" in text and block.kind != "code":
                    text = _with_double_braces(text)
                if "{{c" in text:
                    text = self._mark_braces(replace(block, text=text))
                if self._highlights and "==" in text and block.kind != "code":
                    text = self._mark_highlights(text)
                if text != block.text:
                    block = replace(block, text=text)
            marked.append(block)
        return marked

    def _add_gap(self, number: int, inside: str, text: str, start: int, end: int) -> str:
        """Records the gap at `text[start:end]`, and returns the signs that open it."""
        if number > limits.CLOZE_NUMBER or len(self.gaps) >= limits.CLOZE_NUMBER:
            raise limits.Refused(f"Anki takes at most {limits.CLOZE_NUMBER} gaps in a note")
        before, after = (
            _WORD.findall(text[max(start - 60, 0) : start]),
            _WORD.findall(text[end : end + 60]),
        )
        spot = " ".join([*before[-2:], "…", *after[:2]])
        self.gaps.append(Gap(number, " ".join(without_signs(inside).split())[:200], spot))
        return f"{OPEN}{len(self.gaps) - 1}{NUMBERED}"

    def _mark_highlights(self, text: str) -> str:
        edits = []
        for found in HIGHLIGHT.finditer(mask(text)):
            start, end = found.span(1)
            opener = self._add_gap(0, text[start:end], text, start, end)
            edits += [(start - 2, start, opener), (end, end + 2, CLOSE)]
        return edited(text, edits)

    def _mark_braces(self, block: Block) -> str:
        """All braces are paired, so that those of TeX or code do not end a gap early."""
        text = visible = prose = no_code = block.text
        if block.kind != "code":
            visible, prose, no_code = mask(text, self._skipped), mask(text), mask(text, ("code",))
        opened: list[tuple[re.Match[str], list[int]]] = []
        edits = []
        position = 0
        while found := _BRACES.search(visible, position):
            position = found.end()
            if found[0][0] == "{":
                opened.append((found, []))
            elif found[0] == "::" and opened and _starts_hint(prose, no_code, opened[-1][0], found):
                opened[-1][1].append(found.start())
            elif found[0] == "}" and opened:
                opener, colons = opened.pop()
                if opener[0] != "{" and visible.startswith("}", position):
                    position += 1
                    hints = [(colon, colon + 2) for colon in colons]
                    hints = hints or _logseq_hint(text, opener, found.start())
                    inside = text[opener.end() : hints[0][0] if hints else found.start()]
                    sign = self._add_gap(
                        int(opener[1] or 0), inside, text, opener.start(), position
                    )
                    edits.append((*opener.span(), sign))
                    edits += [(*hint, HINT) for hint in hints[:1]]
                    edits.append((found.start(), position, CLOSE))
        return edited(text, sorted(edits))


def _with_double_braces(text: str) -> str:
    """`{1: gap}` as `{{c1::gap}}`."""
    found = _NUMBERED_BRACES.finditer(mask(text))
    return edited(text, [(*f.span(), f"{{{{c{f[1]}::{text[slice(*f.span(2))]}}}}}") for f in found])


def _logseq_hint(text: str, opener: re.Match[str], end: int) -> list[tuple[int, int]]:
    """Where `\\\\` parts a gap from its hint. In maths it is a new line."""
    if not opener[0].startswith("{{cloze") or "\\\\" not in text:
        return []
    found = _LOGSEQ_HINT.search(mask(text, ("code", "maths")), opener.end(), end)
    return [found.span()] if found else []


def _starts_hint(prose: str, no_code: str, opener: re.Match[str], colons: re.Match[str]) -> bool:
    """Not in `std::vector`, nor in a formula that the gap holds whole."""
    opened_in_prose = prose[opener.start()] == "{"
    return (prose if opened_in_prose else no_code)[colons.start()] == ":"


def as_arguments(tex: str) -> str:
    """Braces a gap that is an exponent or an argument, as Anki fills it in with none."""
    return _ARGUMENT_GAP.sub(r"\1{\2 }", tex)


def without_signs(text: str) -> str:
    return _SIGNS.sub("", _HINTS.sub("", text)) if CLOSE in text else text


def revealed(text: str) -> str:
    """The text with its gaps filled in. Outside a question they hide nothing."""
    if OPEN in text:
        return text
    [block] = GapFinder(highlights=False, in_code=False).mark([Block("paragraph", 0, text)])
    return without_signs(block.text)


def without_gaps(html: str) -> str:
    """For a cloze note's other fields, since Anki makes a card of a gap in any of them."""
    return _LOOKS_LIKE_GAP.sub("&#123;", without_signs(html))


def to_anki(html: str) -> str:
    """Anki's cloze markup, with each gap's place (from 1) as its number."""
    html = _LOOKS_LIKE_GAP.sub("&#123;", html)
    html = re.sub(r"\}(?=\})", "&#125;", html)
    html = re.sub(f"::|:(?={HINT})", lambda found: "&#58;" * len(found[0]), html)
    html = re.sub(f"{NUMBERED}:", f"{NUMBERED}&#58;", html).replace("}" + CLOSE, "} " + CLOSE)
    signs = {HINT: "::", CLOSE: "}}"}
    return _SIGNS.sub(lambda sign: signs.get(sign[0]) or f"{{{{c{int(sign[1]) + 1}::", html)
