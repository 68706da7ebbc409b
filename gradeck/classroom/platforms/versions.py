"""Files that were uploaded twice, and the names that platforms and browsers then give them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from grader.submission.archives import Item, collected, is_zip
from grader.submission.files import (
    DOCUMENT_SUFFIXES,
    MAX_CODE_BYTES,
    MAX_CODE_FILES,
    Submission,
    is_code,
)

_COPY_NUMBER = re.compile(r"(?:-\d{1,3}| ?\(\d{1,3}\)|-\w{8}(?:-\w{4}){3}-\w{12})+(?=\.\w+$)")
_ADDED_SUFFIX = re.compile(r"(?i)(\.py|\.ipynb)\.(txt|json)$")

Wants = Callable[[str], bool]
"""Whether the file at a path answers a written question."""


def no_answers(path: str) -> bool:
    return False


@dataclass(frozen=True)
class Upload:
    item: Item
    serial: int = 0
    late: bool = False

    @property
    def order(self) -> tuple[int, list[int]]:
        """Greater for a later upload."""
        suffix = "".join(_COPY_NUMBER.findall(self.item.path))
        return self.serial, [int(number) for number in re.findall(r"\d+", suffix)]

    @property
    def original_name(self) -> str:
        """Its path before it was numbered as a copy."""
        path = self.item.path
        return path if "/" in path else _COPY_NUMBER.sub("", path)

    def moved(self, path: str) -> "Upload":
        return replace(self, item=self.item.moved(path))


def newest_files(
    uploads: Iterable[Upload],
    exercises: Collection[str],
    notes: list[str],
    wants: Wants,
) -> list[Upload]:
    """The last version of each file, under the name that the student's imports use."""
    versions = defaultdict(list)
    for upload in uploads:
        name = upload.original_name
        versions[name.lower() if is_code(name) else name].append(upload)
    kept = []
    for group in versions.values():
        *older, newest = sorted(group, key=lambda upload: upload.order)
        name = newest.original_name
        renamed = newest.moved(name)
        # `figure-1.png` and `figure-2.png` are both read, unless only `figure.png` is asked for.
        is_answer = wants(name) and not is_code(name) and not is_zip(name)
        if is_answer and not wants(newest.item.path):
            kept.append(renamed)
            notes += (_replaced(old.item) for old in older)
            continue
        if is_answer or name.lower().endswith(DOCUMENT_SUFFIXES):
            kept += [*older, newest]
            continue
        if not is_code(name) and not is_zip(name):
            # The code may open its data under either name.
            kept += [*(upload for upload in group if upload.item.path != name), renamed]
            continue
        is_exercise = PurePosixPath(name).stem in exercises
        parts = [old for old in older if not is_exercise and _is_part(old.item, newest.item, name)]
        kept += [*parts, newest if parts else renamed]
        for old in (old for old in older if old not in parts):
            if old.serial == newest.serial or (is_zip(name) and old.item.path != name):
                # The higher number may be the starter downloaded twice, or another exercise's zip.
                kept.append(old.moved(f"older/{old.item.path}"))
            else:
                notes.append(_replaced(old.item))
    return kept


def without_replaced(items: list[Item], late: Collection[str], notes: list[str]) -> list[Item]:
    """A late upload replaces the code that it rewrites, whatever either is called.

    `items` are unpacked, and `late` has the paths of the late uploads, which may be zips.
    """
    folders = tuple(path[: -len(".zip")] + "/" for path in late if is_zip(path))
    code = [item for item in items if is_code(item.path)]
    newer = [item for item in code if item.path in late or item.path.startswith(folders)]
    if not 0 < len(newer) < len(code) <= MAX_CODE_FILES or _too_large(code):
        return items
    finished = [text for item in newer if b"NotImplementedError" not in (text := item.read())]
    defined = _functions(b"\n".join(finished))
    older = ((item, item.read()) for item in code if item not in newer)
    replaced = [i for i, text in older if _functions(text) and not _is_other_work(text, defined)]
    notes += map(_replaced, replaced)
    return [item for item in items if item not in replaced]


def with_earlier_attempt(later: Submission, earlier: Submission, stamp: str) -> Submission:
    """Students send a forgotten or corrected file by itself, and expect the others to count.

    Those go in a folder named by their date, where the later files take precedence.
    """
    names = {PurePosixPath(path).name for path in later.files}
    defined = _functions(b"\n".join(later.code.values()))
    kept = {
        f"{stamp}/{path}": content
        for path, content in earlier.files.items()
        if PurePosixPath(path).name not in names
        and (not is_code(path) or _is_other_work(content, defined))
    }
    unread = tuple(dict.fromkeys(later.unread + earlier.unread))
    return replace(collected({**later.files, **kept}), unread=unread)


def without_added_suffixes(items: list[Item]) -> list[Item]:
    taken = {item.path for item in items}
    meant = [(item, without_added_suffix(item.path)) for item in items]
    return [item if path in taken else item.moved(path) for item, path in meant]


def without_added_suffix(path: str) -> str:
    """Notepad and some browsers save `hw.ipynb` as `hw.ipynb.txt`."""
    return _ADDED_SUFFIX.sub(r"\1", path)


def are_rivals(code: list[Item]) -> bool:
    """Whether most of these files define one same function, as a class's do."""
    if _too_large(code):
        return True
    defined = Counter(name for item in code for name in _functions(item.read()))
    return max(defined.values(), default=0) > max(len(code) / 2, 1)


def _too_large(code: Iterable[Item]) -> bool:
    return sum(item.size for item in code) > MAX_CODE_BYTES


def _replaced(item: Item) -> str:
    return f"{item.original or item.path} was replaced by a newer upload."


def _is_part(old: Item, new: Item, name: str) -> bool:
    """Whether these are like `part-1.py` and `part-2.py`, rather than two versions of one file."""
    if old.path in (name, new.path) or is_zip(name) or _too_large((old, new)):
        return False
    return _is_other_work(old.read(), _functions(new.read()))


def _is_other_work(old: bytes, newer_functions: set[bytes]) -> bool:
    """Whether at least half of the functions in the old code are missing from the new."""
    own = _functions(old)
    return bool(own) and len(own - newer_functions) >= len(own & newer_functions)


def _functions(code: bytes) -> set[bytes]:
    # In a notebook's JSON, a line may start after the two characters of `\n`.
    return set(re.findall(rb"(?:\b|\\n)def (\w+)", code))
