"""A class's folder or zip. It is listed at once, and each student's files are read on demand."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from gradeck.classroom.platforms import names as platforms
from gradeck.classroom.platforms.attempts import Labelled
from gradeck.classroom.platforms.folders import folder_items
from gradeck.classroom.platforms.students import OTHER_ARCHIVES, Student, gather
from gradeck.classroom.platforms.versions import are_rivals
from grader.errors import GraderError, SubmissionError
from grader.submission.archives import (
    MAX_ZIP_BYTES,
    SUBMISSION_COMMENT,
    Item,
    clean_name,
    is_work,
    is_zip,
    open_zip,
    zip_items,
)
from grader.submission.files import is_code, is_ignored

_MAX_WRAPPERS = 4
_TEAM = re.compile(r"(?i)(.* |team[_-]?)\d+/")
_PLATFORM_FILES = {"index.html", "desktop.ini", "thumbs.db"}

Level = dict[str, list[Item]]
"""The entries of one folder. A sub-folder's name ends in a slash, and its items are relative."""


@dataclass(frozen=True)
class Download:
    students: list[Student]
    strays: list[str]
    """Entries that are no student's work, each with the reason."""


@contextmanager
def open_download(
    path: Path, exercises: Collection[str] = (), skip: Collection[Path] = ()
) -> Iterator[Download]:
    """`exercises` tell one student's folder from a class's; the folders in `skip` are left out."""
    if not path.exists():
        raise GraderError(f"{path} does not exist.")
    if is_code(path.name) and path.is_file():
        raise GraderError(f"{path} is one file, not a class. `gradeck check` grades one file.")
    with ExitStack() as stack:
        if path.is_dir():
            items = folder_items(str(path.resolve()), {str(folder.resolve()) for folder in skip})
        else:
            archive = stack.enter_context(open_zip(path, str(path)))
            whole = Item(f"{clean_name(path.stem)}.zip", path.stat().st_size, path.read_bytes)
            items = iter([whole]) if archive.comment == SUBMISSION_COMMENT else zip_items(archive)
        level, strays = _level(items), list[str]()
        level = _unwrapped(level, exercises, path.is_file(), strays) or level
        level = _merged(level) or level
        entries = list(_labelled(level, strays))
        if _only_look_alike([label for label, _ in entries], exercises):
            strays.clear()
            entries = list(_labelled(level, strays, recognise=False))
        yield Download(gather(entries), strays)


def _only_look_alike(labels: list[platforms.Label], exercises: Collection[str]) -> bool:
    """Whether plain names have been taken for a platform's.

    As Canvas's, `lab_1_20261234_alice.py` would make the whole class one student, `lab`.
    As ILIAS's, `alice_smith_hw_1` would give everyone the id 1.
    """
    canvas = [label for label in labels if label.platform == "Canvas"]
    own_files = any(PurePosixPath(label.file).stem in exercises for label in canvas)
    if len(canvas) > 3 and len({label.owner for label in canvas}) == 1 and not own_files:
        return True
    ilias = {label.owner: label.id for label in labels if label.platform == "ILIAS"}
    return len(set(ilias.values())) <= len(ilias) / 2 and bool(ilias)


def _level(items: Iterable[Item]) -> Level:
    level: Level = defaultdict(list)
    for item in items:
        name, slash, rest = item.path.partition("/")
        if name == ".." or not is_ignored(name):
            inside = level[name + slash]
            if rest or not slash or item.refusal:
                inside.append(replace(item, path=rest) if slash else item)
    return level


def _unwrapped(
    level: Level, exercises: Collection[str], zipped: bool, strays: list[str]
) -> Level | None:
    """The class inside a lone folder or zip, unless that is one student's work."""
    beside: list[str] = []
    for _ in range(_MAX_WRAPPERS):
        names = _with_work(level)
        if len(names) != 1 or any(map(_label, level)):
            return None
        (name,) = names
        beside += [other for other in level if other != name]
        level, zipped = _opened(name, level[name]), zipped or is_zip(name)
        if _is_class(level, exercises, zipped):
            if any(other.endswith("/") for other in beside) and not any(map(_label, level)):
                return None  # one student among others who handed in no code
            strays += [f"{other} lies outside the class's folder." for other in beside]
            return level
    return None


def _merged(level: Level) -> Level | None:
    """One class, if each entry is a platform's download: those of two sections, for example."""
    names, parts = _with_work(level), []
    for name in names:
        part = {} if _label(name) else _opened(name, level[name])
        if not (inside := _with_work(part)) or not all(map(_label, inside)):
            return None
        parts.append(part)
    if all(len({label.owner for label in map(_label, part) if label}) < 2 for part in parts):
        return None
    others = {name: items for name, items in level.items() if name not in names}
    return {name: items for part in (others, *parts) for name, items in part.items()}


def _opened(name: str, items: list[Item]) -> Level:
    return _level(items if name.endswith("/") else _inner_zip(items[0]))


def _inner_zip(item: Item) -> list[Item]:
    if is_zip(item.path) and item.size <= MAX_ZIP_BYTES and not (item.refusal or item.omission):
        with suppress(SubmissionError):  # it is refused, with the reason, as one student's
            archive = open_zip(item.read(), item.path)
            return [] if archive.comment == SUBMISSION_COMMENT else list(zip_items(archive))
    return []


def _is_class(level: Level, exercises: Collection[str], zipped: bool) -> bool:
    names = _with_work(level)
    files = [name for name in names if is_code(name)]
    if any(PurePosixPath(name).stem in exercises for name in files):
        return False
    if any(_label(name) or _team(name, level[name]) for name in names):
        return True
    if len(names) - (0 if zipped else len(files)) > 1:
        return True
    with suppress(SubmissionError, OSError):
        return are_rivals([level[name][0] for name in files])
    return False


def _with_work(level: Level) -> list[str]:
    return [
        name
        for name, items in level.items()
        if _is_inside(name) and any(is_work(item.path) for item in items)
    ]


def _is_inside(name: str) -> bool:
    return name not in ("/", "..", "../") and name[1:] != ":/"


def _label(name: str) -> platforms.Label | None:
    return platforms.recognise(name.removesuffix("/"), name.endswith("/"))


def _team(name: str, items: list[Item]) -> Level:
    """The members' folders, if this is an ILIAS team's."""
    members = _level(items) if _TEAM.fullmatch(name) else {}
    own = {name for name in members if (label := _label(name)) and label.platform == "ILIAS"}
    return members if own and own.issuperset(_with_work(members)) else {}


def _labelled(level: Level, strays: list[str], recognise: bool = True) -> Iterator[Labelled]:
    for name, items in level.items():
        is_folder = name.endswith("/")
        if not _is_inside(name):
            strays += [item.refusal for item in items]
        elif recognise and (label := _label(name)):
            own = [replace(item, path=label.file or "receipt.txt") for item in items[-1:]]
            yield label, items if is_folder else own
        elif members := _team(name, items):
            yield from _labelled(members, strays)
        elif is_folder or is_work(name):
            if not any(item.path == "pyvenv.cfg" for item in items):
                yield platforms.plain(name.removesuffix("/"), is_folder), items
        elif name.lower().endswith(OTHER_ARCHIVES):
            strays.append(f"{name} was not opened: only zip archives are read.")
        elif name.lower() not in _PLATFORM_FILES:
            strays.append(f"{name} {items[0].omission or 'is not code, a zip or a folder'}.")
