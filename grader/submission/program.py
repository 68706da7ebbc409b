"""The code that one worker gets: which file each task is taken from, and what that task needs."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path, PurePosixPath

from grader.errors import SubmissionError
from grader.results import Location
from grader.sandbox.worker.messages import Code, Fault, Place, Statement
from grader.submission.cells import SourceFile, is_notebook, read_source
from grader.submission.files import Submission, is_code
from grader.submission.statements import statements

MAX_PARSED_CHARACTERS = 4_000_000
MAX_OPENED_FILES = 30
_SET_ASIDE = re.compile(
    r"(?<![a-z])(backup|bak|copy|draft|old|scratch|te?mp|tests?)(?![a-z])", re.I
)
_REFLECTION = {"eval", "exec", "getattr", "globals", "locals", "setattr", "vars", "__import__"}
_REFLECTION |= {"modules", "import_module", "__code__", "__defaults__", "__dict__", "__globals__"}
"""With these, code can reach a name without naming it."""


class Sources:
    """A submission's files. Each is parsed once, and only if it can matter."""

    def __init__(self, submission: Submission) -> None:
        self.submission = submission
        self.skipped: list[str] = []
        self.files: dict[str, SourceFile] = {}
        self.data = {path: data for path, data in submission.files.items() if not is_code(path)}
        self.fatal: dict[Place, Fault] = {}
        """The top-level statements that ended a worker. No later worker runs them."""
        for path, content in submission.code.items():
            try:
                self.files[path] = read_source(path, content)
            except SubmissionError as error:
                self.skipped.append(f"{path} was skipped: {error}.")
        for file in list(self.files.values()):
            self.files.update(file.written)
            self.data.update(file.written_data)
        self.texts = {path: file.text for path, file in self.files.items()}
        self._parsed: dict[str, list[Statement]] = {}
        self._room = MAX_PARSED_CHARACTERS

    def locate(self, path: str, line: int) -> Location | None:
        return self.files[path].locate(line) if path in self.files else None

    def is_graded(self, path: str) -> bool:
        """False for a file that is only there to be imported."""
        return self.submission.only in (None, self.files[path].path)

    def mentioning(self, words: Collection[str]) -> dict[str, list[Statement]]:
        """The files that hold one of the words, and those that they may import."""
        texts = self.texts
        wanted = [p for p in texts if self.is_graded(p) and any(w in texts[p] for w in words)]
        wanted.sort(key=lambda path: len(texts[path]))
        for path in wanted:
            imports = "\n".join(s.text for s in self._statements(path) if "import" in s.text)
            named = set(re.findall(r"\w+", imports))
            wanted += [p for p in texts if module_name(p) in named and p not in wanted]
        return {path: self._parsed[path] for path in wanted}

    def _statements(self, path: str) -> list[Statement]:
        if path not in self._parsed:
            self._room -= len(self.texts[path])
            if self._room < 0:
                self.skipped.append(f"{path} was skipped: the submission has too much code.")
            self._parsed[path] = statements(self.files[path]) if self._room >= 0 else []
        return self._parsed[path]


@dataclass
class Needs:
    """The global names that some tasks read, directly or not, and the statements that set them."""

    names: set[tuple[str, str]] = field(default_factory=set)
    """Each with its file."""
    statements: dict[Place, Statement] = field(default_factory=dict)
    has_state: bool = False
    """Whether any other statement could change what the tasks do."""


class Program:
    def __init__(
        self, sources: Sources, tasks: Iterable[str], starter: Callable[[str], Path]
    ) -> None:
        """`starter` gives the starter of a task's exercise."""
        self.sources, self.tasks, self._starter = sources, tuple(tasks), starter
        self.files = sources.mentioning(self.tasks)
        self.homes = {name: home for name in self.tasks if (home := self._home(name))}
        """The file of each task that was found."""

    def including(self, tasks: Iterable[str]) -> "Program":
        return Program(self.sources, dict.fromkeys((*self.tasks, *tasks)), self._starter)

    def is_started(self, name: str) -> bool:
        return name in self.homes and not self._is_starter(name, self.files[self.homes[name]])

    def code(self, everything: bool = False) -> Code:
        """Where the tasks have no state, the statements that they do not need are left out."""
        needs = self._needs
        everything = everything or needs.has_state
        chosen = {
            path: {i: s for i, s in enumerate(found) if everything or (path, i) in needs.statements}
            for path, found in self.files.items()
        }
        fatal = {place: fault.text for place, fault in self.sources.fatal.items()}
        return Code(chosen, self.homes, self._opened, needs.names, set(needs.statements), fatal)

    @cached_property
    def _needs(self) -> Needs:
        return self.needs(self.homes)

    @property
    def has_state(self) -> bool:
        return self._needs.has_state

    def leaves_out_code(self) -> bool:
        return not self.has_state and any(
            not statement.is_plain and (path, index) not in self._needs.statements
            for path, found in self.files.items()
            for index, statement in enumerate(found)
        )

    @property
    def identity(self) -> object:
        """Equal for programs that must behave and be reported alike."""
        submission = self.sources.submission
        return (
            submission.only,
            submission.unread,
            self._opened,
            [*map(self.sources.files.get, self.files)],
        )

    def needs(self, tasks: Iterable[str]) -> Needs:
        needs, modules, attributes = Needs(), set[str](), set[str]()
        wanted = {(self.homes[name], name) for name in tasks if name in self.homes}
        while wanted := wanted - needs.names:
            needs.names |= wanted
            for path, name in list(wanted):
                for index, statement in self.setters(path, name):
                    is_new = (path, index) not in needs.statements
                    needs.statements[path, index] = statement
                    if is_new:
                        wanted.update((path, read) for read in statement.reads)
                        attributes |= statement.attributes
                    for other, member in self._imports(statement):
                        if member:
                            wanted.add((other, name if member == "*" else member))
                        else:
                            modules.add(other)
            wanted.update((module, attribute) for module in modules for attribute in attributes)
        needs.has_state = self._has_state(needs)
        return needs

    def setters(self, path: str, name: str) -> list[tuple[int, Statement]]:
        """The statements that may set or change a global name, in order, each with its index."""
        by_name = self._setters[path]
        named = by_name.get(name, [])
        if not is_notebook(path):  # a script's main block only fills in what is missing
            named = [pair for pair in named if not pair[1].in_main] or named
        return sorted([*named, *by_name.get("*", [])], key=lambda pair: pair[0])

    @cached_property
    def _setters(self) -> dict[str, dict[str, list[tuple[int, Statement]]]]:
        found: dict[str, dict[str, list[tuple[int, Statement]]]] = {p: {} for p in self.files}
        for path, in_file in self.files.items():
            for index, statement in enumerate(in_file):
                for name in (
                    statement.sets | statement.changes | ({"*"} if statement.is_star else set())
                ):
                    found[path].setdefault(name, []).append((index, statement))
        return found

    def _imports(self, statement: Statement) -> Iterator[tuple[str, str]]:
        """Each of the student's files that it imports, with the name it takes, or "" for all."""
        for module, member in statement.imports:
            for path in self.files:
                if module_name(path) == member:
                    yield path, ""
                if module_name(path) in module.split("."):
                    yield path, member

    def _has_state(self, needs: Needs) -> bool:
        if not all(statement.is_plain for statement in needs.statements.values()):
            return True
        for path, found in self.files.items():
            imported = {name for s in found if s.is_import for name in s.sets}
            busy_cells = set()
            for index, statement in enumerate(found):
                if (
                    not _REFLECTION.isdisjoint(statement.reads | statement.attributes)
                    or statement.changes & imported
                    or any(not member for _, member in self._imports(statement))
                ):
                    return True
                # Whether a cell gets as far as to set a name again depends on what comes before.
                if statement.cell in busy_cells and (path, index) in needs.statements:
                    if statement.is_star or any(
                        len(self.setters(path, n)) > 1 for n in statement.sets
                    ):
                        return True
                elif is_notebook(path) and not statement.is_plain:
                    busy_cells.add(statement.cell)
        return False

    @cached_property
    def _opened(self) -> dict[str, bytes]:
        """The files on the worker's disk: data, and code that is read as text."""
        sources = self.sources
        text = "\n".join(sources.texts[path] for path in self.files)
        read = {
            path: content
            for path, content in sources.submission.code.items()
            if re.search(rf"""{re.escape(PurePosixPath(path).name)}['"]""", text)
            or (path in self.files and "__file__" in sources.texts[path])
        }
        return dict([*sources.data.items(), *read.items()][:MAX_OPENED_FILES])

    def _home(self, name: str) -> str | None:
        ranked = []
        for path, found in self.files.items():
            own = module_name(path).lower() == self._starter(name).stem.lower()
            if self.sources.is_graded(path) and (rank := self._rank(name, path, own)):
                aside = bool(_SET_ASIDE.search(path))
                definitions = sum(statement.is_definition for statement in found)
                ranked.append(
                    (rank, not own, aside, path.count("/"), -definitions, len(path), path)
                )
        return min(ranked)[-1] if ranked else None

    def _rank(self, name: str, path: str, own: bool) -> int | None:
        """Real work, then any other value, then a starter, then a name that may come from afar."""
        found = self.files[path]
        setters = [s for _, s in self.setters(path, name) if name in s.sets]
        if not setters:
            unseen = (
                s.is_star or s.changes & {name} or s.reads & {"exec", "globals"} for s in found
            )
            return (
                5 if any(unseen) and re.search(rf"\b{name}\b", self.sources.texts[path]) else None
            )
        if self._is_starter(name, found):
            return 3
        if own or any(s.is_definition for s in setters):
            return 1
        return 4 if any(member == name for _, member in setters[-1].imports) else 2

    def _is_starter(self, name: str, found: list[Statement]) -> bool:
        """Whether the last word on the name is an unwritten definition."""
        given = _starter_texts(self._starter(name))
        touching = [s for s in found if name in s.sets | s.changes and not s.in_main]
        if not touching or any(s.is_star and s.line > touching[-1].line for s in found):
            return False
        return touching[-1].is_definition and (
            touching[-1].is_placeholder or touching[-1].text in given
        )


@lru_cache(maxsize=1024)
def module_name(path: str) -> str:
    pure = PurePosixPath(path)
    return pure.parent.name if pure.stem == "__init__" else pure.stem


@cache
def _starter_texts(starter: Path) -> set[str]:
    if not starter.is_file():
        return set()
    return {s.text for s in statements(read_source(starter.name, starter.read_bytes()))}
