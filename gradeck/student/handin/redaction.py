"""Keeps keys and passwords out of what is handed in, without changing what is marked.

Each file is cut into texts. patterns.py says what looks secret in them, literals.py where their
strings and comments are, and flow.py which strings must stay because the code computes with them.
"""

import ast
import codecs
import json
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from gradeck.student.handin import patterns
from gradeck.student.handin.flow import TOO_MUCH_CODE, Flow
from gradeck.student.handin.literals import Parsed, parse
from gradeck.student.handin.patterns import Span
from grader.errors import SubmissionError

MAX_PYTHON_CHARACTERS = 2_000_000
MAX_REPEATED_SECRETS = 200
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun|(write)?file.*\.py\b)")
_JSON_SETTING = re.compile(r'"([\w-]{1,60})"\s*:\s*"([^"\\]{1,500})"')
_PICTURES = ("image/png", "image/jpeg")
_PLAIN_METADATA = ("kernelspec", "language_info", "tags", "nbgrader")


@dataclass
class _Text:
    """A script, a data file, or one string of a notebook."""

    text: str
    is_python: bool
    is_data: bool
    """Data and metadata are full of random ids, so there a random word is not taken for a key."""
    secrets: list[Span] = field(default_factory=list)
    keeps_a_secret: bool = False

    @cached_property
    def parsed(self) -> Parsed:
        return parse(self.text) if self.is_python else Parsed(prose=[(0, len(self.text))])

    def find_secrets(self, flow: Flow, every_string: bool) -> None:
        spans = [*patterns.likely_secrets(self.text)]
        spans += [] if self.is_data else patterns.random_words(self.text)
        for literal in self.parsed.literals:
            value = literal.value
            if len(value) > 3 and (
                every_string
                or any(patterns.is_secret(n, value) for n in flow.names_of(literal.node))
            ):
                spans += literal.spans
        self.add_secrets(spans, flow)

    def add_secrets(self, spans: list[Span], flow: Flow) -> None:
        """Takes those spans that lie in prose, or in a string that no mark depends on."""
        places: list[tuple[int, int, ast.expr | None]] = [(*s, None) for s in self.parsed.prose]
        places += [(*s, literal.node) for literal in self.parsed.literals for s in literal.spans]
        places.sort(key=lambda place: place[0])
        for start, end in spans if places else []:
            first, last, node = places[bisect(places, start, key=lambda place: place[0]) - 1]
            if start < first or last < end:
                continue
            if isinstance(node, ast.JoinedStr) and _touches_field(self.text, first, start, end):
                continue
            if node and flow.is_computed_with(node):
                self.keeps_a_secret = True
            else:
                self.secrets.append((start, end))

    def blanked(self) -> str:
        """With the same length and lines. A number stays a number."""
        pieces, done = [], 0
        for start, end in sorted(self.secrets):
            secret = self.text[max(start, done) : end]
            filler = "9" if secret.isdigit() else "x"
            pieces += [self.text[done:start], re.sub(r"[^\r\n]", filler, secret)]
            done = max(done, end)
        return "".join(pieces) + self.text[done:]


class _PlainFile:
    def __init__(self, content: bytes, suffix: str) -> None:
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # surrogateescape gives the bytes of any other encoding back as they were.
        self._codec = ("utf-16", "replace") if is_wide else ("utf-8", "surrogateescape")
        text = "" if suffix in (".npy", ".npz") else content.decode(*self._codec)
        is_one_word = len(text.split(maxsplit=1)) == 1  # as a file that holds just a key is
        self.texts = [_Text(text, suffix == ".py", is_data=suffix != ".py" and not is_one_word)]

    def blanked(self) -> bytes:
        return self.texts[0].blanked().encode(*self._codec)


class _Notebook:
    def __init__(self, content: bytes) -> None:
        self._json = json.loads(content)
        code_cells = {id(cell) for cell in self._json["cells"] if cell.get("cell_type") == "code"}
        self.texts: list[_Text] = []
        self._code: list[_Text] = []
        self._places: list[tuple[Any, Any]] = []
        for holder, key, string in _strings(self._json):
            text = _Text(
                string, is_python=False, is_data=key not in ("source", "text", "text/plain")
            )
            if key == "source" and id(holder) in code_cells:
                text.is_python = not _OTHER_LANGUAGE.match(string)
                self._code.append(text)
            elif patterns.is_secret(str(key), string):
                text.secrets.append((0, len(string)))
            self.texts.append(text)
            self._places.append((holder, key))

    def drop_outputs(self) -> bool:
        """If the code handles a secret, it may have printed that in any form. Pictures stay."""
        if not any(cell.secrets or patterns.READS_SECRETS.search(cell.text) for cell in self._code):
            return False
        before = json.dumps(self._json)
        for part in (self._json, *self._json["cells"]):
            if isinstance(metadata := part.get("metadata"), dict):
                part["metadata"] = {
                    key: metadata[key] for key in metadata if key in _PLAIN_METADATA
                }
            if isinstance(outputs := part.get("outputs"), list):
                part["outputs"] = [
                    {"output_type": "display_data", "metadata": {}, "data": {kind: data[kind]}}
                    for data in (
                        output.get("data") for output in outputs if isinstance(output, dict)
                    )
                    for kind in _PICTURES
                    if isinstance(data, dict) and kind in data
                ]
        return json.dumps(self._json) != before

    def blanked(self) -> bytes:
        for (holder, key), text in zip(self._places, self.texts, strict=True):
            if text.secrets:
                is_lines = isinstance(holder[key], list)
                holder[key] = text.blanked().splitlines(True) if is_lines else text.blanked()
        return json.dumps(self._json, indent=1).encode()


def redact(
    contents: Mapping[str, bytes], tasks: Callable[[], Collection[str]] = tuple
) -> tuple[dict[str, bytes], list[str]]:
    """The files to hand in, and a sentence for each thing that was changed or left out."""
    files = {path: _read(path, content) for path, content in contents.items()}
    python = [text for file in files.values() for text in file.texts if text.is_python]
    if sum(len(text.text) for text in python) > MAX_PYTHON_CHARACTERS:
        raise SubmissionError(TOO_MUCH_CODE)
    texts = (text for file in files.values() for text in file.texts)
    if not any(map(patterns.is_secret_file, files)) and not any(
        text.secrets or patterns.may_hold_a_secret(text.text) for text in texts
    ):
        return dict(contents), []  # most work, which spares the server from parsing it
    modules = {part for path in files for part in PurePosixPath(path).with_suffix("").parts}
    flow = Flow((tree for text in python for tree in text.parsed.trees), modules, tasks)
    strings = defaultdict(list)
    for literal in (literal for text in python for literal in text.parsed.literals):
        strings[literal.file_name].append(literal.node)

    def is_used(word: str) -> bool:
        """Whether the code computes with a string that names this file or setting."""
        return any(map(flow.is_computed_with, strings[word]))

    notes, searched = [], []
    for path, file in list(files.items()):
        name, sounds_secret = PurePosixPath(path), patterns.is_secret_file(path)
        is_code, has_functions = name.suffix.lower() in (".py", ".ipynb"), b"def " in contents[path]
        is_marked_data = not (is_code or patterns.is_issued_file(path)) and is_used(name.name)
        is_needed = (has_functions or name.stem in flow.imported) if is_code else is_marked_data
        if sounds_secret and not is_needed:
            notes.append(f"{path} was left out: its name says that it holds a secret.")
            del files[path]
            continue
        for text in file.texts:
            text.secrets += patterns.issued_keys(text.text)
            if not is_marked_data:
                text.find_secrets(flow, every_string=sounds_secret and not has_functions)
                searched.append(text)
                continue
            # Of data that the code computes with, only settings that it never asks for can go.
            text.keeps_a_secret = sounds_secret
            for setting in _JSON_SETTING.finditer(text.text) if name.suffix == ".json" else []:
                if patterns.is_secret(setting[1], setting[2]) and not is_used(setting[1]):
                    text.secrets.append(setting.span(2))
    _find_repeats(searched, flow)

    result = {}
    for path, file in files.items():
        has_secrets = any(text.blanked() != text.text for text in file.texts)
        lost_outputs = isinstance(file, _Notebook) and file.drop_outputs()
        result[path] = file.blanked() if has_secrets or lost_outputs else contents[path]
        if has_secrets:
            notes.append(f"{path} holds a key or password, which is blanked in the copy handed in.")
        if lost_outputs:
            notes.append(f"{path} handles secrets, so it goes without printed output and metadata.")
        if any(text.keeps_a_secret for text in file.texts):
            notes.append(f"{path} may hold a secret. That stays, as your code computes with it.")
    return result, notes


def _read(path: str, content: bytes) -> _PlainFile | _Notebook:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix == ".ipynb":
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            return _Notebook(content)
    return _PlainFile(content, suffix)


def _find_repeats(texts: list[_Text], flow: Flow) -> None:
    """A secret that is known from one place goes from all others, unless it is a common word."""
    known = {text.text[start:end] for text in texts for start, end in text.secrets}
    rare = [s for s in known if len(s) >= (12 if s.isalpha() or s.isdigit() else 6)]
    if longest_first := sorted(rare, key=lambda s: (-len(s), s))[:MAX_REPEATED_SECRETS]:
        pattern = re.compile("|".join(map(re.escape, longest_first)))
        for text in texts:
            text.add_secrets([match.span() for match in pattern.finditer(text.text)], flow)


def _strings(notebook: Any) -> Iterator[tuple[Any, Any, str]]:
    """Each string but pictures, with its holder and key. Text that is stored as lines is joined."""
    holders = [notebook]
    for holder in holders:
        for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
            is_lines = isinstance(value, list) and (key in ("source", "text") or "/" in str(key))
            if key in _PICTURES:
                continue
            if isinstance(value, str) or (is_lines and all(isinstance(v, str) for v in value)):
                yield holder, key, value if isinstance(value, str) else "".join(value)
            elif isinstance(value, dict | list):
                holders.append(value)


def _touches_field(text: str, first: int, start: int, end: int) -> bool:
    """For a span of the f-string whose text begins at `first`."""
    is_inside = text.count("{", first, start) > text.count("}", first, start)
    return is_inside or "{" in text[start:end] or "}" in text[start:end]
