"""Keeping a field's text as text, whatever it looks like to Markdown or to the card syntax.

What needs escaping depends on its neighbours, so that is done last, line by line. Until then
control characters stand in for the markup. A field's own are removed first.
"""

import re

from cards.markdown.inline_rules import URL

CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x85\u2028\u2029]")
OPEN_GAP, NUMBERED, HINT, CLOSE_GAP = "\x0e\x01\x02\x03"
TEXT = "\x04"
"""Goes before each run of text. Whatever precedes a line's first one is markup."""
_OPEN_TAG, _CLOSE_TAG, _OPEN_KEPT, _CLOSE_KEPT = "\x05\x06\x07\x08"

_SPECIAL = re.compile(
    rf"""
      (?P<address> https?:(?=//)\S*+ )
    | [\\*`$] | \{{(?=[{{:{_OPEN_KEPT}])
    | (?<![^\W_])_ | _(?![^\W_])                   # inside a word it is no emphasis
    | \#(?!\s|$)                                   # a tag
    | <(?![\s=]|$)
    | &(?=\#?\w+;)
    | \[(?=[\[^!{_OPEN_KEPT}]|sound:) | \](?=[(:])
    | \((?=\([\da-f]{{8}}-)                        # a block reference
    | ([=~%:])(?=\1) | (?<==)= | (?<=~)~ | (?<=%)% | (?<=:):
    | :(?={HINT}) | (?<={NUMBERED}):
    | (?<=^SCHEDULED): | (?<=^DEADLINE): | (?<=^CLOCK):   # lines that Logseq hides
    | (?<!\w)\^ | \^(?=\[)                         # a block id or a footnote
    | !(?={_OPEN_KEPT})                            # would turn a link into an image
    | (?<={_CLOSE_KEPT})!                          # or into a callout
    """,
    re.VERBOSE,
)
_SPECIAL_AMONG_GAPS = re.compile(f"{_SPECIAL.pattern}|[{{}}]", re.VERBOSE)  # braces are counted
_BLOCK_START = re.compile(r"\d+[.)](?=\s|$)|[-+>#|\[•:=]")
# A backslash before a bracket would open maths, and one before a bullet would be shown.
_ENTITIES = {"[": "&#91;", "(": "&#40;", "•": "&#8226;"}
_PLAIN_EMPHASIS = re.compile(
    rf"(?<![^\s({NUMBERED}]){_OPEN_TAG}([bis]){_CLOSE_TAG}(?![\s=~*])([^{_OPEN_TAG}\n]*[^\s*~])"
    rf"{_OPEN_TAG}/\1{_CLOSE_TAG}(?=[\s.,;:?!){HINT}{CLOSE_GAP}]|$)"
)
_NO_ADDRESS = re.compile(rf"{CONTROL.pattern}|[\\\\{{}}|]|::")
_DELIMITERS = {"b": "**", "i": "*", "s": "~~"}
_HINTS = re.compile(f"{HINT}[^{CLOSE_GAP}]*")
_KEPT = re.compile(rf"{_OPEN_KEPT}(\d+){_CLOSE_KEPT}")
_CROWDS_A_DOLLAR = re.compile(rf"[\w$\\{_OPEN_KEPT}{_CLOSE_KEPT}]")
_STAND_INS = str.maketrans(
    {OPEN_GAP: "{{", NUMBERED: "::", HINT: "::", CLOSE_GAP: "}}"}
    | {_OPEN_TAG: "<", _CLOSE_TAG: ">", TEXT: ""}
)


def tag(name: str) -> str:
    return f"{_OPEN_TAG}{name}{_CLOSE_TAG}"


def join_gaps(marked: str) -> str:
    """A gap cannot reach across paragraphs, so its line breaks are written as elements."""
    pieces, depth = re.split(f"([{OPEN_GAP}{CLOSE_GAP}])", marked), 0
    for index, piece in enumerate(pieces):
        depth += (piece == OPEN_GAP) - (piece == CLOSE_GAP)
        if depth > 0:
            pieces[index] = re.sub("\n{3,}", "\n\n", piece).replace("\n", tag("br"))
    return "".join(pieces)


class Escaper:
    """Holds finished Markdown, such as code and links, out of the way of the escaping."""

    def __init__(self) -> None:
        self._kept: list[str] = []
        self._formulas: set[int] = set()

    def keep(self, markdown: str) -> str:
        self._kept.append(_HINTS.sub("", markdown))  # code and maths cannot hold a hint
        return f"{_OPEN_KEPT}{len(self._kept) - 1}{_CLOSE_KEPT}"

    def formula(self, tex: str, display: bool) -> str:
        self._formulas.add(len(self._kept))
        return self.keep(f"\\[{tex}\\]" if display else f"\\({tex}\\)")

    def finish(self, marked: str) -> str:
        special = _SPECIAL_AMONG_GAPS if OPEN_GAP in marked + "".join(self._kept) else _SPECIAL
        text = "\n".join(_escape_line(line, special) for line in marked.split("\n"))
        text = re.sub(r"\n{3,}", "\n\n", text).strip("\n")
        text = _PLAIN_EMPHASIS.sub(lambda m: m[2].join([_DELIMITERS[m[1]]] * 2), text)
        return _KEPT.sub(self._restore, text).translate(_STAND_INS)

    def _restore(self, match: re.Match[str]) -> str:
        kept = self._kept[index := int(match[1])]
        following = _KEPT.match(match.string, match.end())
        if kept.endswith("`") and following and self._kept[int(following[1])].startswith("`"):
            return f"{kept}<wbr>"  # two code spans would run into one
        if index not in self._formulas or "$" in kept or kept[:-2].endswith("\\"):
            return kept
        # Dollars are what editors render, but they are not maths beside a word or another dollar.
        before = match.string[max(match.start() - 1, 0) : match.start()]
        if _CROWDS_A_DOLLAR.search(before + match.string[match.end() : match.end() + 1]):
            return kept
        dollars = "$" if kept[1] == "(" else "$$"
        return f"{dollars}{kept[2:-2]}{dollars}"


def _escape_line(line: str, special: re.Pattern[str]) -> str:
    markup, _, text = line.partition(TEXT)
    if not text:
        return markup.rstrip()
    text = re.sub(r" {2,}", " ", text.replace(TEXT, "")).rstrip()
    text = special.sub(_escape_match, text)
    if _CLOSE_TAG not in markup and _CLOSE_KEPT not in markup:
        text = text.lstrip(" ")
        indent = len(text) - len(text := text.lstrip())
        if start := _BLOCK_START.match(text):
            text = text[: start.end() - 1] + _escape(start[0][-1]) + text[start.end() :]
        text = "&nbsp;" * indent + text
    return (markup + text.replace("\xa0", " ")).rstrip()


def _escape_match(match: re.Match[str]) -> str:
    if not (address := match["address"]):
        return _escape(match[0])
    # An address is read as it stands, backslashes and all, up to the next space.
    if URL.fullmatch(address.rstrip(".,;?)")) and not _NO_ADDRESS.search(address):
        return address
    broken = match.re.sub(_escape_match, address.replace("://", f"{TEXT}://"))
    return broken.replace(f"{TEXT}:", "\\:")


def _escape(character: str) -> str:
    return _ENTITIES.get(character, f"\\{character}")
