"""A student's files as HTML: text and pictures only, so that nothing of theirs can run."""

import base64
import json
import keyword
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from pathlib import PurePosixPath
from typing import Any

from markupsafe import Markup

from grader.errors import SubmissionError
from grader.results import Location, Verdict
from grader.submission.cells import read_source

# For one page. Each kind has its own allowance, so that long outputs cannot push out the code.
ALLOWANCES = {"code": 400_000, "text": 200_000, "picture": 5_000_000}
MAX_OUTPUT_CHARACTERS = 2000
MAX_MARKDOWN_CHARACTERS = 10_000
_MARKUP_PER_LINE = 15
_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".svg": "svg+xml"}
_DATA = (".csv", ".json", ".tsv")
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
_LINE_BREAK = re.compile(r"\r\n?|\n")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_PASTED = re.compile(
    r"!\[[^]\[\n]{0,200}\]\((?:attachment:[^)\n]{0,200}|data:image/(png|jpeg|gif);base64,([\w+/=]*))\)"
)

# A full lexer would take several times as long as grading the class does.
_COMMENT_OR_STRING = (
    r"#.*"
    r"""|"{3}[\s\S]*?(?:"{3}|\Z)|'{3}[\s\S]*?(?:'{3}|\Z)"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
)
_TOKEN = re.compile(rf"{_COMMENT_OR_STRING}|\b(?=[A-Za-z]{{2}})(?:{'|'.join(keyword.kwlist)})\b")
_DEFINITION = re.compile(rf"{_COMMENT_OR_STRING}|^(?:def|class) +(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class _Part:
    """A script, a notebook's cell, or one of its outputs."""

    kind: str
    """`code`, `markdown`, `text`, `output`, `picture` or `notice`."""
    text: str
    cell: int | None = None


def files_html(
    files: Mapping[str, bytes],
    originals: Mapping[str, str] | None = None,
    verdicts: Sequence[Verdict] = (),
    cells: Container[int] | None = None,
) -> Markup:
    """The files, with the lines that the verdicts point at marked. `cells` picks some cells."""
    return Listing(files, originals or {}).html(verdicts, cells)


def marked_line(locations: Sequence[Location]) -> Markup:
    """The line that they share, with their spans marked."""
    return Markup(_marked(locations[0].text, locations))


def places(verdict: Verdict) -> list[Location]:
    own = [verdict.location] if verdict.location and verdict.status != "passed" else []
    return [slip.location for slip in verdict.slips] or own


class Listing:
    """`originals` has the name under which each renamed file was handed in."""

    def __init__(self, files: Mapping[str, bytes], originals: Mapping[str, str]) -> None:
        self._originals = originals
        self._parts = {path: _parts(path, content) for path, content in files.items()}

    def __bool__(self) -> bool:
        return bool(self._parts)

    def name(self, path: str) -> str:
        return self._originals.get(path, path)

    def describe(self, location: Location) -> str:
        return str(replace(location, file=self.name(location.file)))

    def renamed(self, message: str) -> str:
        """A message of the grader's, with each file under the name that the student knows."""
        if not self._originals:
            return message
        paths = "|".join(map(re.escape, sorted(self._originals, key=len, reverse=True)))
        return re.sub(rf"(?<![\w/.-])({paths})(?!\w)", lambda path: self.name(path[0]), message)

    def anchor(self, location: Location) -> str:
        """The id of a marked line or a definition, or nothing if its file is not here."""
        if location.file not in self._parts:
            return ""
        return f"line-{list(self._parts).index(location.file)}-{location.cell or 0}-{location.line}"

    @cached_property
    def definitions(self) -> dict[str, list[Location]]:
        """Where each top-level function and class is written, in order."""
        found = defaultdict(list)
        for path, parts in self._parts.items():
            for part in (part for part in parts if part.kind == "code"):
                line, position = 1, 0
                for match in (match for match in _DEFINITION.finditer(part.text) if match[1]):
                    line += part.text.count("\n", position, match.start())
                    position = match.start()
                    found[match[1]].append(Location(path, line, match[0], part.cell))
        return dict(found)

    def excerpt(self, location: Location) -> Markup:
        """The marked line, after the two that lead up to it."""
        lines = next(
            (
                part.text.split("\n")[max(location.line - 3, 0) : location.line]
                for part in self._parts.get(location.file, ())
                if part.kind == "code" and part.cell == location.cell
            ),
            [],
        )
        *above, line = lines if lines and location.text in lines[-1] else [location.text]
        while above and not above[0].strip():
            del above[0]
        shown = "".join(f"<span>{escape(text[:200])}\n</span>" for text in above)
        shown += f'<span class="marked">{_marked(line[:400], [location])}\n</span>'
        start = location.line - len(above) - 1
        return Markup(f'<pre class="source" style="counter-reset: line {start:d}">{shown}</pre>')

    def html(self, verdicts: Sequence[Verdict] = (), cells: Container[int] | None = None) -> Markup:
        marked = [location for verdict in verdicts for location in places(verdict)]
        wrong = {location.file for location in marked}
        wrong |= {task.file for task in verdicts if task.file and task.status != "passed"}
        graded = {verdict.file for verdict in verdicts}
        room, pieces = dict(ALLOWANCES), []
        for path in sorted(self._parts, key=lambda path: (path not in wrong, path not in graded)):
            is_open = path in wrong or not verdicts or len(self._parts) == 1
            pieces.append(f'<details class="file"{" open" * is_open}>')
            pieces.append(f"<summary><code>{escape(self.name(path))}</code></summary>")
            own = [location for location in marked if location.file == path]
            parts = self._parts[path]
            if cells is not None:
                parts = [part for part in parts if part.cell is None or part.cell in cells]
            pieces += self._file(path, parts, own, room)
            pieces.append("</details>")
        return Markup("".join(pieces))

    def _file(
        self, path: str, parts: list[_Part], marked: list[Location], room: dict[str, int]
    ) -> Iterator[str]:
        cell, is_cut = None, False
        for part in parts:
            allowance = part.kind if part.kind in room else "text"
            size = len(part.text) + _MARKUP_PER_LINE * (part.text.count("\n") + 3)
            if size > room[allowance]:
                is_cut = True
                continue
            room[allowance] -= size
            if part.cell != cell:
                cell = part.cell
                yield f'<p class="cell">Cell {cell}</p>'
            if part.kind == "code":
                yield self._source(path, part, [one for one in marked if one.cell == part.cell])
            elif part.kind == "markdown" and len(part.text) <= MAX_MARKDOWN_CHARACTERS:
                from gradeck.classroom.reports.prose import prose_html  # scripts never need it

                yield prose_html(part.text)
            elif part.kind == "picture":
                yield f'<img class="plot" alt="A picture in this file" src="{escape(part.text)}">'
            else:
                yield f'<pre class="{part.kind}">\n{escape(part.text)}</pre>'
        if is_cut:
            yield '<pre class="notice">Parts of this file are too long to show here.</pre>'

    def _source(self, path: str, part: _Part, marked: list[Location]) -> str:
        coloured = _TOKEN.sub(_coloured, escape(part.text, quote=False))
        lines = [f"<span>{line}\n</span>" for line in coloured.split("\n")]
        plain = part.text.split("\n")
        for index in (i for i, line in enumerate(plain) if line.startswith(("def ", "class "))):
            anchor = self.anchor(Location(path, index + 1, "", part.cell))
            lines[index] = f'<span id="{anchor}"{lines[index].removeprefix("<span")}'
        for location in (one for one in marked if 0 < one.line <= len(lines)):
            same = [one for one in marked if one.line == location.line]
            line, anchor = _marked(plain[location.line - 1], same), self.anchor(location)
            lines[location.line - 1] = f'<span class="marked" id="{anchor}">{line}\n</span>'
        return f'<pre class="source">{"".join(lines)}</pre>'


def _coloured(token: re.Match[str]) -> str:
    tag = "i" if token[0][0] == "#" else "b" if token[0][0].isalpha() else "em"
    return f"<{tag}>" + token[0].replace("\n", f"</{tag}>\n<{tag}>") + f"</{tag}>"


def _marked(line: str, locations: Sequence[Location]) -> str:
    indent, html, done = line.find(locations[0].text), "", 0
    for span in sorted(one.span for one in locations if one.span and indent >= 0):
        start, end = (max(indent + offset, done) for offset in span)  # spans may overlap
        html += f"{escape(line[done:start])}<mark>{escape(line[start:end])}</mark>"
        done = end
    return html + escape(line[done:])


def _parts(path: str, content: bytes) -> list[_Part]:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix == ".py":
        try:
            return [_Part("code", read_source(path, content).text.rstrip())]
        except SubmissionError as error:
            return [_Part("notice", f"This file cannot be shown: {error}.")]
    if suffix in _PICTURES:
        return [_picture(_PICTURES[suffix], base64.b64encode(content).decode(), None)]
    if b"\0" in content[:1000] or suffix == ".pdf":
        return [_Part("notice", "This file cannot be shown: it is not UTF-8 text.")]
    text = content.decode("utf-8-sig", "replace")
    if suffix == ".ipynb":
        with suppress(*_MALFORMED):
            return list(_cells(json.loads(text)))
        return [_Part("notice", "This file cannot be shown: it is not a valid notebook.")]
    if suffix == ".md":
        return list(_markdown(text, None))
    return [_Part("output", _shortened(text)) if suffix in _DATA else _Part("text", text)]


def _cells(notebook: Any) -> Iterator[_Part]:
    for number, cell in enumerate(notebook["cells"], 1):
        text = _LINE_BREAK.sub("\n", _text(cell.get("source"))).rstrip()
        if cell.get("cell_type") == "markdown":
            yield from _markdown(text, number)
        elif text:
            yield _Part("code" if cell.get("cell_type") == "code" else "text", text, number)
        with suppress(*_MALFORMED):  # the code was graded all the same, so it is shown
            for data in (cell.get("attachments") or {}).values():
                yield from _output({"data": data}, number)
            for output in cell.get("outputs") or ():
                yield from _output(output, number)


def _markdown(text: str, cell: int | None) -> Iterator[_Part]:
    """The text, and then the pictures that were pasted into it."""
    if words := _PASTED.sub("", text).strip():
        yield _Part("markdown", words, cell)
    yield from (_picture(kind, encoded, cell) for kind, encoded in _PASTED.findall(text) if kind)


def _output(output: Any, cell: int) -> Iterator[_Part]:
    """Of the forms that an output is stored in, HTML and JavaScript are never used."""
    data = output.get("data") or {}
    for kind in _PICTURES.values():
        if picture := _text(data.get(f"image/{kind}")):
            if kind == "svg+xml":  # the one form that a notebook stores as text
                picture = base64.b64encode(picture.encode()).decode()
            yield _picture(kind, picture, cell)
            return
    error = f"{output['ename']}: {output.get('evalue')}" if "ename" in output else ""
    if text := _text(output.get("text") or data.get("text/plain") or error).rstrip():
        yield _Part("output", _COLOUR_CODE.sub("", _shortened(text)), cell)


def _picture(kind: str, encoded: str, cell: int | None) -> _Part:
    return _Part("picture", f"data:image/{kind};base64,{encoded.strip()}", cell)


def _text(value: Any) -> str:
    """A notebook keeps text whole, or as a list of lines. Its JSON can hold lone surrogates."""
    text = value if isinstance(value, str) else "".join(value or ())
    return text.encode(errors="replace").decode()


def _shortened(text: str) -> str:
    half = MAX_OUTPUT_CHARACTERS // 2
    return f"{text[:half]}\n…\n{text[-half:]}" if len(text) > MAX_OUTPUT_CHARACTERS else text
