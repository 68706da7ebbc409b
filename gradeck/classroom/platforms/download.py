"""A class's folder or zip. It is listed at once, and each student's files are read on demand."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from gradeck.classroom.platforms import blackboard, canvas, ilias
from gradeck.classroom.platforms.labels import Label, Labelled
from gradeck.classroom.platforms.recognise import label_of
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
from grader.submission.files import ENVIRONMENT_MARKERS, is_code, is_ignored

_MAX_WRAPPERS = 4
_MAX_FOLDER_DEPTH = 24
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
    path: Path,
    exercises: Collection[str] = (),
    skip: Collection[Path] = (),
    known_ids: Collection[str] = (),
) -> Iterator[Download]:
    """The folders in `skip` are left out.

    `exercises` tell one student's folder from a class's, and a gradebook's `known_ids` tell a
    user's id from other numbers in a name.
    """
    if not path.exists():
        raise GraderError(f"{path} does not exist.")
    if is_code(path.name) and path.is_file():
        raise GraderError(f"{path} is one file, not a class. `gradeck check` grades one file.")
    with ExitStack() as stack:
        if path.is_dir():
            items = _folder_items(str(path.resolve()), {str(folder.resolve()) for folder in skip})
        else:
            archive = stack.enter_context(open_zip(path, str(path)))
            whole = Item(f"{clean_name(path.stem)}.zip", path.stat().st_size, path.read_bytes)
            items = iter([whole]) if archive.comment == SUBMISSION_COMMENT else zip_items(archive)
        level, strays = _level(items), list[str]()
        level = _unwrapped(level, exercises, path.is_file(), strays) or level
        level = _merged(level) or level
        entries, others = _labelled(level, _labels(level, known_ids))
        labels = [label for label, _ in entries]
        if canvas.only_look_alike(labels, exercises) or ilias.only_look_alike(labels):
            entries, others = _labelled(level, {})
        yield Download(gather(blackboard.with_names(entries)), strays + others)


def _folder_items(folder: str, skip: set[str], prefix: str = "") -> Iterator[Item]:
    """Lists a folder as a zip is listed. Links are named, and never followed."""
    try:
        found = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        if not prefix:
            raise
        yield Item(prefix, 0, bytes, refusal=f"{prefix} cannot be read: {error.strerror}.")
        return
    if prefix.count("/") > 1 and ENVIRONMENT_MARKERS & {entry.name for entry in found}:
        return
    for entry in found:
        path = prefix + clean_name(entry.name)
        if is_ignored(entry.name) or entry.path in skip:
            continue
        if entry.is_file(follow_symlinks=False):
            yield Item(path, entry.stat().st_size, Path(entry).read_bytes)
        elif not entry.is_dir(follow_symlinks=False):
            yield Item(path, 0, bytes, omission="is a link or a special file, and was not read")
        elif path.count("/") >= _MAX_FOLDER_DEPTH:
            yield Item(path, 0, bytes, omission=f"lies {_MAX_FOLDER_DEPTH} folders deep")
        else:
            yield Item(f"{path}/", 0, bytes)
            yield from _folder_items(entry.path, skip, f"{path}/")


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
        if len(names) != 1 or any(map(label_of, level)):
            return None
        (name,) = names
        if _team(name, level[name]):
            return None
        beside += [other for other in level if other != name]
        level, zipped = _opened(name, level[name]), zipped or is_zip(name)
        if _is_class(level, exercises, zipped):
            if any(other.endswith("/") for other in beside) and not any(map(label_of, level)):
                return None  # one student among others who handed in no code
            strays += [f"{other} lies outside the class's folder." for other in beside]
            return level
    return None


def _merged(level: Level) -> Level | None:
    """One class, if each entry is a platform's download: those of two sections, for example."""
    names, parts = _with_work(level), []
    for name in names:
        part = {} if label_of(name) or _team(name, level[name]) else _opened(name, level[name])
        if not (inside := _with_work(part)) or not all(map(label_of, inside)):
            return None
        parts.append(part)
    if all(len({label.owner for label in map(label_of, part) if label}) < 2 for part in parts):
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
    """Whether these are the entries of several students, rather than one student's files."""
    names = _with_work(level)
    files = [name for name in names if is_code(name)]
    if any(PurePosixPath(name).stem in exercises for name in files):
        return False
    if any(label_of(name) or _team(name, level[name]) for name in names):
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
    """False for a zip's entry that points out of the zip."""
    return name not in ("/", "..", "../") and name[1:] != ":/"


def _labels(level: Level, known_ids: Collection[str]) -> dict[str, Label]:
    """The platforms' entries in a class. Some names are clear only beside the others."""
    labels = {name: label for name in level if (label := label_of(name))}
    own = {name.removesuffix("/"): name for name in labels if labels[name].platform == canvas.NAME}
    labels |= {own[entry]: label for entry, label in canvas.labels([*own], known_ids).items()}
    if any(label.platform == ilias.NAME for label in labels.values()):
        labels = _ilias_folders(level) | labels
    return labels


def _ilias_folders(level: Level) -> dict[str, Label]:
    folders = (name for name in level if name.endswith("/"))
    return {name: label for name in folders if (label := ilias.label(name[:-1], among_others=True))}


def _team(name: str, items: list[Item]) -> Level:
    """The members' folders, if this is an ILIAS team's."""
    inside = _level(items) if ilias.TEAM_FOLDER.fullmatch(name) else {}
    members = {member: inside[member] for member in _ilias_folders(inside)}
    is_team = any(map(label_of, members)) and members.keys() >= set(_with_work(inside))
    return members if is_team else {}


def _labelled(level: Level, labels: dict[str, Label]) -> tuple[list[Labelled], list[str]]:
    """The entries that are someone's work, and why each of the others is not."""
    entries: list[Labelled] = []
    strays = []
    for name, items in level.items():
        is_folder, label = name.endswith("/"), labels.get(name)
        if not _is_inside(name):
            strays += [item.refusal for item in items]
        elif label and label.platform == ilias.NAME:
            entries += ilias.by_lateness(label, items)
        elif label:
            own = [replace(item, path=label.file or "receipt.txt") for item in items[-1:]]
            entries.append((label, items if is_folder else own))
        elif members := _team(name, items):
            work = ilias.team_work(members)
            for member in _ilias_folders(members).values():
                entries += ilias.by_lateness(member, work)
        elif is_folder:
            if not any(item.path == "pyvenv.cfg" for item in items):
                entries.append((Label("", name[:-1], name[:-1]), items))
        elif is_work(name):
            entries.append((Label("", name, PurePosixPath(name).stem, file=name), items))
        elif name.lower().endswith(OTHER_ARCHIVES):
            strays.append(f"{name} was not opened: only zip archives are read.")
        elif name.lower() not in _PLATFORM_FILES:
            strays.append(f"{name} {items[0].omission or 'is not code, a zip or a folder'}.")
    return entries, strays
