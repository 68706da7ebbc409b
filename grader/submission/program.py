"""The code that one worker gets: which file each task is taken from, and what that task needs."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path, PurePosixPath

from grader.sandbox.worker.messages import Code, Place, Statement
from grader.submission.cells import is_notebook, read_source
from grader.submission.sources import Sources, module_name
from grader.submission.statements import statements

_SET_ASIDE = re.compile(
    r"(?<![a-z])(backup|bak|copy|draft|old|scratch|te?mp|tests?)(?![a-z])", re.I
)
_REMARK = re.compile(r'#.*|(?<=:\n)\s*"""(?s:.*?)"""')
_EXITS = {"exit", "quit", "SystemExit"}
_REFLECTION = {"eval", "exec", "getattr", "globals", "locals", "setattr", "vars", "__import__"}
_REFLECTION |= {"modules", "import_module", "__code__", "__defaults__", "__dict__", "__globals__"}
"""With these, code can reach a name without naming it."""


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
        self,
        sources: Sources,
        tasks: Iterable[str],
        starter: Callable[[str], Path | None],
        companions: Callable[[str], tuple[str, ...]],
        places: Callable[[str], Mapping[str, tuple[str, ...]]],
        before_each_cell: Mapping[str, str],
        tests_text: Callable[[str], str],
    ) -> None:
        """`starter` gives a task's starter, `companions` the other names that its checks use, and
        `places` those that its tests use at each place in a notebook. `tests_text` is their code.
        """
        self._places, self._before_each_cell = places, before_each_cell
        self._tests_text = tests_text
        self.sources, self.tasks = sources, tuple(dict.fromkeys(tasks))
        self._starter, self._companions = starter, companions
        # A companion that is no task is looked for beside the task that uses it.
        beside = {name: task for task in self.tasks for name in companions(task)}
        paths = sources.mentioning([*self.tasks, *beside])
        self.files = {path: sources.statements(path) for path in paths}
        self.homes: dict[str, str] = {}
        """The file of each name that was found."""
        tested = [task for task in self.tasks if places(task)]
        for task in tested:
            alike = (other for other in tested if starter(other) == starter(task))
            if home := self._notebook(task, {n for t in alike for n in (t, *companions(t))}):
                self.homes |= dict.fromkeys((task, *companions(task)), home)
        for name in (*self.tasks, *beside):
            if name in self.homes or name in tested or beside.get(name) in tested:
                continue
            if home := self._home(name, self.homes.get(beside.get(name, ""))):
                self.homes[name] = home

    def including(self, tasks: Iterable[str]) -> "Program":
        return Program(
            self.sources,
            (*self.tasks, *tasks),
            self._starter,
            self._companions,
            self._places,
            self._before_each_cell,
            self._tests_text,
        )

    def is_started(self, name: str) -> bool:
        last = self._last_word(name, self.homes[name]) if name in self.homes else None
        return name in self.homes and not (last and last.is_placeholder)

    def is_untouched(self, task: str) -> bool:
        """Whether all that the task reads in its own file is as the starter has it."""
        needed = self.needs([task]).statements.items()
        own = (s for (path, _), s in needed if path == self.homes[task] and not s.is_import)
        last = self._places(task) or self._last_word(task, self.homes[task])
        return bool(last) and all(_is_from(self._starter(task), s) for s in own)

    def is_given(self, task: str, path: str, statement: Statement) -> bool:
        return path in self.sources.given or _is_from(self._starter(task), statement)

    @cached_property
    def course_data(self) -> dict[str, Path]:
        """The course's data files that the code may open: it or a test names them or a folder."""
        data = self.sources.course_data
        chosen = self.code().statements.values() if data else ()
        text = "\n".join(statement.text for found in chosen for statement in found.values())
        text += "".join({self._tests_text(task) for task in self.tasks if data})
        return {
            path: source
            for path, source in data.items()
            if any(PurePosixPath(part).stem in text for part in path.split("/"))
        }

    def code(self, everything: bool = False) -> Code:
        """Where the tasks have no state, the statements that they do not need are left out."""
        needs = self._needs
        everything = everything or needs.has_state
        chosen = {
            path: {i: s for i, s in enumerate(found) if everything or (path, i) in needs.statements}
            for path, found in self.files.items()
        }
        fatal = {place: fault.text for place, fault in self.sources.fatal.items()}
        needed, modules = set(needs.statements), self.sources.modules
        starters = {self.homes[t]: self._starter(t) for t in self.tasks if t in self.homes}
        seeding = {p: self._before_each_cell.get(s.stem, "") for p, s in starters.items() if s}
        places, opened = self._lines_of_places, self.sources.opened_by(self.files)
        return Code(
            chosen, self.homes, opened, needs.names, needed, fatal, modules, places, seeding
        )

    @cached_property
    def _lines_of_places(self) -> dict[str, dict[str, tuple[int, tuple[str, ...]]]]:
        found: dict[str, dict[str, tuple[int, tuple[str, ...]]]] = {}
        for task in (task for task in self.tasks if task in self.homes and self._places(task)):
            lines, own = (
                self.sources.files[self.homes[task]].places(),
                found.setdefault(self.homes[task], {}),
            )
            for place, names in self._places(task).items():
                if place in lines:
                    own[place] = lines[place], (*own.get(place, (0, ()))[1], *names)
        return found

    @cached_property
    def _needs(self) -> Needs:
        return self.needs(self.tasks)

    @property
    def has_state(self) -> bool:
        return self._needs.has_state

    def leaves_out_code(self) -> bool:
        return not self.has_state and any(
            not statement.is_plain and (path, index) not in self._needs.statements
            for path, found in self.files.items()
            for index, statement in enumerate(found)
        )

    def needs(
        self, tasks: Collection[str], final: bool = False, without: Collection[str] = ()
    ) -> Needs:
        """With `final`, a definition that a later one simply replaces is left out.

        So are the names in `without`, and all that only they need.
        """
        needs, modules, attributes = Needs(), set[str](), set[str]()
        roots = [*tasks, *(name for task in tasks for name in self._companions(task))]
        wanted = {(self.homes[name], name) for name in roots if name in self.homes}
        while wanted := wanted - needs.names:
            needs.names |= wanted
            for path, name in list(wanted):
                for index, statement in () if name in without else self.setters(path, name):
                    if final and self._is_replaced(path, index, name):
                        continue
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

    def _is_replaced(self, path: str, index: int, name: str) -> bool:
        for later in self.files[path][index + 1 :]:
            if later.is_definition and name in later.sets and not later.in_main:
                return self.files[path][index].is_definition
            if name in later.reads and later.is_plain and not later.is_definition:
                return False  # another name has taken it
        return False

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
                elif _may_stop(statement, is_notebook(path)):
                    busy_cells.add(statement.cell)
        return False

    def _home(self, name: str, near: str | None) -> str | None:
        starter, ranked = self._starter(name), []
        for path, found in self.files.items():
            own = module_name(path).lower() == starter.stem.lower() if starter else path == near
            is_given = path in self.sources.given
            is_candidate = self.sources.is_searched(path) and not (starter and is_given)
            if is_candidate and (rank := self._rank(name, path, own)):
                aside = is_given or bool(_SET_ASIDE.search(path))
                written = sum(s.is_definition and not _is_from(starter, s) for s in found)
                # Code that the starter gave counts in the file that has the student's work.
                is_idle = rank == 3 and not written
                ranked.append(
                    (rank, is_idle, not own, aside, path.count("/"), -written, len(path), path)
                )
        return min(ranked)[-1] if ranked else None

    def _notebook(self, task: str, names: set[str]) -> str | None:
        """The one file for all of an exercise's tests, which use these names."""
        starter, ranked = self._starter(task), []
        expected = names & _starter_names(starter)
        for path, found in self.files.items():
            own = bool(starter) and module_name(path).lower() == starter.stem.lower()  # type: ignore[union-attr]
            count = len(names & self._setters[path].keys())
            is_candidate = self.sources.is_searched(path) and path not in self.sources.given
            if is_candidate and (own or count):
                is_alike = own or 2 * count > len(expected)  # and not another exercise's file
                is_idle = all(_is_from(starter, s) for s in found if s.sets & names)
                aside = bool(_SET_ASIDE.search(path))
                ranked.append((not is_alike, is_idle, not own, -count, aside, len(path), path))
        return min(ranked)[-1] if ranked else None

    def _rank(self, name: str, path: str, own: bool) -> int:
        """Real work, then any other value, then a starter, then a name that may come from afar."""
        setters = [s for _, s in self.setters(path, name) if name in s.sets]
        if not setters:
            found, text = self.files[path], self.sources.texts[path]
            unseen = any(
                s.is_star or name in s.changes or s.reads & {"exec", "globals", "setattr"}
                for s in found
            )
            return 5 if unseen and re.search(rf"\b{name}\b", text) else 0
        last, starter = self._last_word(name, path), self._starter(name)
        if last and starter and (last.is_placeholder or _is_from(starter, last)):
            return 3
        if own or any(s.is_definition for s in setters):
            return 1
        return 4 if any(member == name for _, member in setters[-1].imports) else 2

    def _last_word(self, name: str, path: str) -> Statement | None:
        """The statement that gives the name its value, if one alone does."""
        last = [statement for _, statement in self.setters(path, name)][-1:]
        return last[0] if last and name in last[0].sets else None


def _may_stop(statement: Statement, in_notebook: bool) -> bool:
    """Whether the rest of its cell, or of its script, may never run."""
    if statement.is_import or (statement.is_definition and statement.is_plain):
        return False
    return in_notebook or bool(_EXITS & (statement.reads | statement.attributes))


def _is_from(starter: Path | None, statement: Statement) -> bool:
    return _without_remarks(statement.text) in _starter_texts(starter)


@lru_cache(maxsize=512)
def _without_remarks(text: str) -> str:
    """Without comments, docstrings, blank lines and spaces at the ends of lines."""
    lines = _REMARK.sub("", text).splitlines()
    return "\n".join(line.rstrip() for line in lines if line.strip())


@cache
def _starter_texts(starter: Path | None) -> set[str]:
    return {_without_remarks(s.text) for s in _starter_statements(starter)}


@cache
def _starter_names(starter: Path | None) -> set[str]:
    return {name for s in _starter_statements(starter) for name in s.sets}


def _starter_statements(starter: Path | None) -> list[Statement]:
    if not (starter and starter.is_file()):
        return []
    return statements(read_source(starter.name, starter.read_bytes()))
