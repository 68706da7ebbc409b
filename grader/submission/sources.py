"""A submission's files as code, together with the course's support files."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath

from grader.errors import SubmissionError
from grader.results import Location
from grader.sandbox.worker.messages import Fault, Place, Statement
from grader.submission.cells import SourceFile, read_source
from grader.submission.files import Submission, is_code
from grader.submission.statements import statements

MAX_OPENED_FILES = 30
MAX_PARSED_CHARACTERS = 4_000_000


class Sources:
    """A submission's files. Each is parsed once, and only if it can matter."""

    def __init__(
        self, submission: Submission, support: Mapping[str, Path], starters: Iterable[str]
    ) -> None:
        """`support` and `starters` are the course's files, by their paths in a workspace."""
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
        self.modules: dict[str, str] = {}
        """The dotted name of each file whose starter lies in a package."""
        root = self._place_in_packages([*starters, *support])
        self.given: set[str] = set()
        """The paths of the support modules, whoever brought them."""
        self.course_data: dict[str, Path] = {}
        for path, source in support.items():
            uploaded = _ending_in(path, [*self.files, *self.data])
            if not path.endswith(".py"):
                self.course_data |= {} if uploaded else dict.fromkeys((path, root + path), source)
                continue
            file = _read_support(root + path, source)
            if not uploaded:
                self.files[root + path] = file
            self.given.update(
                p for p in uploaded or [root + path] if self.files[p].lines == file.lines
            )
        self.texts = {path: file.text for path, file in self.files.items()}
        self._parsed: dict[str, list[Statement]] = {}
        self._words: dict[str, set[str]] = {}
        self._room = MAX_PARSED_CHARACTERS

    def _place_in_packages(self, places: list[str]) -> str:
        """Platforms drop folders, so a file goes back to its package. Gives the folder above."""
        names = Counter(PurePosixPath(path).name for path in places)
        nested = [path for path in places if "/" in path and path.endswith(".py")]
        roots = [p.removesuffix(path) for path in nested for p in _ending_in(path, self.files)]
        root = min(roots, key=len, default="")
        for path in nested:
            loose = _ending_in(name := PurePosixPath(path).name, self.files)
            if (
                len(loose) == names[name] == 1
                and name != "__init__.py"
                and not _ending_in(path, loose)
            ):
                self.files[root + path] = self.files.pop(loose[0])
            if root + path in self.files:
                self.modules[root + path] = path.removesuffix(".py").replace("/", ".")
        return root

    def locate(self, path: str, line: int) -> Location | None:
        return self.files[path].locate(line) if path in self.files else None

    def is_searched(self, path: str) -> bool:
        """False for a file of the student's that is only there to be imported."""
        return path in self.given or self.submission.only in (None, self.files[path].path)

    def mentioning(self, names: Collection[str]) -> list[str]:
        """The files that hold one of the names, and those that they may import."""
        wanted = [p for p in self.texts if self.is_searched(p) and self._mentions(p, names)]
        wanted.sort(key=lambda path: len(self.texts[path]))
        for path in wanted:
            others = [
                p for p in self.texts if p not in wanted and module_name(p) in self.texts[path]
            ]
            found = self.statements(path) if others else ()
            imports = "\n".join(statement.text for statement in found if "import" in statement.text)
            named = {*re.findall(r"\w+", imports), *re.findall(r"'(.+?)'", imports)}
            wanted += [other for other in others if module_name(other) in named]
        return wanted

    def opened_by(self, paths: Collection[str]) -> dict[str, bytes]:
        """What their worker has on its disk: data, and code that is read as text."""
        text = "\n".join(self.texts[path] for path in paths)
        read = {
            path: content
            for path, content in self.submission.code.items()
            if any(PurePosixPath(path).name + quote in text for quote in "'\"")
            or (path in paths and "__file__" in self.texts[path])
        }
        return dict([*self.data.items(), *read.items()][:MAX_OPENED_FILES])

    def identity(self, names: Collection[str]) -> str:
        """Equal for submissions in which these names must behave and be reported alike."""
        paths, submission = self.mentioning(names), self.submission
        files = [self.files[path] for path in paths]
        facts = repr((submission.only, submission.unread, self.opened_by(paths), files))
        return hashlib.sha256(facts.encode()).hexdigest()

    def _mentions(self, path: str, names: Collection[str]) -> bool:
        """As a whole word, since a name such as `he` is inside many others."""
        inside = [name for name in names if name in self.texts[path]]
        if inside and path not in self._words:
            self._words[path] = set(re.findall(r"\w+", self.texts[path]))
        return any(name in self._words[path] or not name.isidentifier() for name in inside)

    def statements(self, path: str) -> list[Statement]:
        if path not in self._parsed:
            self._room -= len(self.texts[path])
            if self._room < 0:
                self.skipped.append(f"{path} was skipped: the submission has too much code.")
            self._parsed[path] = statements(self.files[path]) if self._room >= 0 else []
        return self._parsed[path]


@lru_cache(maxsize=1024)
def module_name(path: str) -> str:
    pure = PurePosixPath(path)
    return pure.parent.name if pure.stem == "__init__" else pure.stem


def _ending_in(ending: str, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if f"/{path}".endswith(f"/{ending}")]


@cache
def _read_support(path: str, source: Path) -> SourceFile:
    return read_source(path, source.read_bytes())
