"""A submission's code, and which file each function is taken from."""

import re
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from grader.errors import SubmissionError
from grader.results import Location
from grader.sandbox.worker.messages import Code, Statement
from grader.submission.cells import SourceFile, read_source
from grader.submission.files import Submission, is_code
from grader.submission.names import statements

MAX_PARSED_CHARACTERS = 4_000_000
MAX_OPENED_FILES = 30
_SET_ASIDE = re.compile(
    r"(?<![a-z])(backup|bak|copy|draft|old|scratch|te?mp|tests?)(?![a-z])", re.I
)
_DEFINITION = re.compile(r"^([ \t]*)def (\w+)", re.MULTILINE)


class Sources:
    """A submission's files. Each is parsed once, and only if it can matter."""

    def __init__(self, submission: Submission) -> None:
        self.submission = submission
        self.skipped: list[str] = []
        self._files: dict[str, SourceFile] = {}
        for path, content in submission.code.items():
            try:
                self._files[path] = read_source(path, content)
            except SubmissionError as error:
                self.skipped.append(f"{path} was skipped: {error}.")
        self.texts = {path: "\n".join(file.lines) for path, file in self._files.items()}
        self._parsed: dict[str, list[Statement]] = {}
        self._room = MAX_PARSED_CHARACTERS

    def locate(self, path: str, line: int) -> Location | None:
        return self._files[path].locate(line) if path in self._files else None

    @cached_property
    def definitions(self) -> dict[str, bool]:
        """The name after each `def`, and whether it is indented."""
        found = (match for text in self.texts.values() for match in _DEFINITION.findall(text))
        return {name: bool(indent) for indent, name in islice(found, 2000)}

    def mentioning(self, words: Collection[str]) -> dict[str, list[Statement]]:
        """The files that hold one of the words, and those that they may import."""
        only, texts = self.submission.only, self.texts
        wanted = [p for p in texts if only in (None, p) and any(w in texts[p] for w in words)]
        wanted.sort(key=lambda path: len(texts[path]))
        for path in wanted:
            imports = "\n".join(s.text for s in self._statements(path) if "import" in s.text)
            named = set(re.findall(r"\w+", imports))
            wanted += [p for p in texts if _module_name(p) in named and p not in wanted]
        return {path: self._parsed[path] for path in wanted}

    def _statements(self, path: str) -> list[Statement]:
        if path not in self._parsed:
            self._room -= len(self.texts[path])
            if self._room < 0:
                self.skipped.append(f"{path} was skipped: the submission has too much code.")
            self._parsed[path] = statements(self._files[path]) if self._room >= 0 else []
        return self._parsed[path]


class Program:
    """The part of a submission that one worker gets."""

    def __init__(self, sources: Sources, starters: Mapping[str, Path]) -> None:
        """`starters` gives, for each function to look for, its exercise's starter."""
        self._starters = starters
        self._only = sources.submission.only
        self._statements = sources.mentioning(starters)
        self.paths = list(self._statements)
        self.homes = {name: home for name in starters if (home := self._home(name))}
        """The file of each function that was found."""
        files = sources.submission.files
        opened = [path for path in files if not is_code(path)]
        opened += [path for path in self.paths if "__file__" in sources.texts[path]]
        self._opened = {path: files[path] for path in opened[:MAX_OPENED_FILES]}
        self.identity = self._only, {path: files[path] for path in (*self.paths, *self._opened)}
        """Equal for programs that must behave alike."""

    def is_started(self, name: str) -> bool:
        if name not in self.homes:
            return False
        definition = _last_definition(self._statements[self.homes[name]], name)
        return not (definition and _is_starter(definition, self._starters[name]))

    def uses(self, name: str, helpers: Collection[str]) -> list[str]:
        """The helpers that a function may reach, going by the names in its code."""
        everything = [s for found in self._statements.values() for s in found]
        names = {name for statement in everything for name in statement.sets}
        words, reached = {name}, [name]
        for word in reached:
            for statement in everything:
                if word in statement.sets:
                    new = set(re.findall(r"[^\W\d]\w*", statement.text)) - words
                    words |= new
                    reached += new & names
        return [helper for helper in helpers if helper in words]

    def code(self) -> Code:
        return Code(self._statements, self.homes, self._opened)

    def _home(self, name: str) -> str | None:
        ranked = []
        for path, found in self._statements.items():
            own = _module_name(path).lower() == self._starters[name].stem.lower()
            if self._only in (None, path) and (rank := self._rank(name, found, own)):
                aside = bool(_SET_ASIDE.search(path))
                functions = sum(bool(statement.defines) for statement in found)
                ranked.append((rank, not own, aside, path.count("/"), -functions, len(path), path))
        return min(ranked)[-1] if ranked else None

    def _rank(self, name: str, found: list[Statement], own: bool) -> int | None:
        """Real work, then another name for real work, then a starter, then a mere import."""
        if definition := _last_definition(found, name):
            return 3 if _is_starter(definition, self._starters[name]) else 1
        setter = next((s for s in reversed(found) if name in s.sets), None)
        if setter is None:
            return None
        if own:
            return 1
        if re.search(rf"\bas {name}\b|\A{name} *= *[A-Za-z_][\w.]*\Z", setter.text):
            return 2
        return 4 if name in setter.imports else None


def _module_name(path: str) -> str:
    pure = PurePosixPath(path)
    return pure.parent.name if pure.stem == "__init__" else pure.stem


def _last_definition(found: list[Statement], name: str) -> Statement | None:
    return next((s for s in reversed(found) if name in s.defines), None)


def _is_starter(definition: Statement, starter: Path) -> bool:
    return definition.unfinished or definition.text in _starter_texts(starter)


@cache
def _starter_texts(starter: Path) -> set[str]:
    if not starter.is_file():
        return set()
    return {s.text for s in statements(read_source(starter.name, starter.read_bytes()))}
