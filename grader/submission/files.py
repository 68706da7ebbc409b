"""Which of a student's files make up a submission. It is held in memory, wherever it came from."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from grader.errors import SubmissionError

CODE_SUFFIXES = (".py", ".ipynb")
DATA_SUFFIXES = (".csv", ".json", ".npy", ".npz", ".tsv", ".txt")
DOCUMENT_SUFFIXES = (".doc", ".docx", ".htm", ".html", ".odt", ".pages", ".pdf", ".rtf")
IGNORED_FOLDERS = {"__macosx", "__pycache__", "drills", "node_modules", "site-packages", "venv"}
ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}
MAX_CODE_FILES = 500
MAX_CODE_BYTES = 100 * 2**20
MAX_DATA_BYTES = 8 * 2**20
_MAY_IMPORT = re.compile(rb"^[^#]*(\bimport|%run|sys\.path)(\b|_)")


@dataclass(frozen=True)
class Entry:
    """A file that may be part of a submission, not yet read."""

    path: str
    """Relative, with forward slashes."""
    size: int
    read: Callable[[], bytes]


@dataclass(frozen=True)
class Submission:
    files: Mapping[str, bytes]
    """Code, and the small data files that the code names, by relative path."""
    only: str | None = None
    """The one file to grade; the others are there for it to import."""
    unread: tuple[str, ...] = ()
    """What was handed in and left out: documents, and data past the limit."""

    @property
    def code(self) -> dict[str, bytes]:
        return {path: content for path, content in self.files.items() if is_code(path)}

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.only, self.unread)).encode())
        for path, content in sorted(self.files.items()):
            digest.update(repr((path, len(content))).encode() + content)
        return digest.hexdigest()


def is_code(path: str) -> bool:
    return path.lower().endswith(CODE_SUFFIXES)


def is_ignored(name: str) -> bool:
    """Whether a file or folder of this name is never the student's work."""
    return name.startswith(".") or name.lower() in IGNORED_FOLDERS


def collect(entries: Iterable[Entry], only: str | None = None) -> Submission:
    entries = sorted(entries, key=lambda entry: entry.path)
    environments = tuple(
        entry.path.removesuffix("pyvenv.cfg")
        for entry in entries
        if entry.path.endswith("/pyvenv.cfg")
    )
    kept = [
        entry
        for entry in entries
        if not any(map(is_ignored, entry.path.split("/")))
        and not entry.path.startswith(environments)
    ]
    code = [entry for entry in kept if is_code(entry.path)]
    if len(code) > MAX_CODE_FILES or sum(entry.size for entry in code) > MAX_CODE_BYTES:
        raise SubmissionError(
            f"A submission may hold {MAX_CODE_FILES} scripts and notebooks, of "
            f"{MAX_CODE_BYTES >> 20} MB together. Name the folder that holds just the work."
        )
    files = {entry.path: entry.read() for entry in code}
    unread = [entry.path for entry in kept if entry.path.lower().endswith(DOCUMENT_SUFFIXES)]
    room = MAX_DATA_BYTES
    for entry in _named_data(kept, list(files.values())):
        if entry.size <= room:
            files[entry.path], room = entry.read(), room - entry.size
        else:
            unread.append(entry.path)
    return Submission(files, only, tuple(unread))


def _named_data(entries: list[Entry], code: list[bytes]) -> Iterator[Entry]:
    for entry in [e for e in entries if e.path.endswith(DATA_SUFFIXES)][:MAX_CODE_FILES]:
        name = os.fsencode(PurePosixPath(entry.path).name)
        if any(name in source for source in code):
            yield entry


def folder_entries(folder: Path, prefix: str = "", depth: int = 20) -> Iterator[Entry]:
    """The regular files below a folder. Links are not followed."""
    found = list(os.scandir(folder))
    if prefix and ENVIRONMENT_MARKERS & {item.name for item in found}:
        return
    for item in found:
        yield from _entries(item, prefix, depth)


def _entries(item: os.DirEntry[str], prefix: str, depth: int) -> Iterator[Entry]:
    if item.is_file(follow_symlinks=False):
        yield Entry(prefix + item.name, item.stat().st_size, Path(item).read_bytes)
    elif depth and item.is_dir(follow_symlinks=False) and not is_ignored(item.name):
        yield from folder_entries(Path(item), f"{prefix}{item.name}/", depth - 1)


def read_work(path: Path) -> Submission:
    """A folder, or one file together with the scripts beside it that it may import."""
    if path.is_dir():
        return collect(folder_entries(path))
    if not path.is_file():
        raise SubmissionError(f"{path} does not exist.")
    if not is_code(path.name):
        raise SubmissionError(f"{path} is not a .py file, a notebook or a folder.")
    return beside(path.resolve().parent, path.name, path.read_bytes())


def beside(folder: Path, name: str, content: bytes) -> Submission:
    """One file as if it lay in `folder`, with the code there that it names, directly or not."""
    entries, code = [Entry(name, len(content), lambda: content)], [content]
    others = {item.name: item for item in os.scandir(folder) if item.name != name}
    for source in code:
        lines = b"\n".join(line for line in source.splitlines() if _MAY_IMPORT.search(line))
        words = set(re.findall(r"\w+", lines.decode(errors="replace")))
        for other in [other for other in others if PurePosixPath(other).stem in words]:
            found = [e for e in _entries(others.pop(other), "", depth=5) if is_code(e.path)]
            entries += found
            code += [e.read() for e in found[:MAX_CODE_FILES] if e.size <= MAX_CODE_BYTES]
    data = [e for e in folder_entries(folder, depth=0) if e.path.endswith(DATA_SUFFIXES)]
    return collect([*entries, *data], only=name)
