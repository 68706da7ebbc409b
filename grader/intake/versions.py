"""Files that were uploaded twice, and the names that platforms and browsers then give them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from grader.intake.archives import Item, is_zip
from grader.submission import MAX_CODE_BYTES, is_code

_COPY_NUMBER = re.compile(r"(?:-\d{1,3}| ?\(\d{1,3}\))+(?=\.\w+$)")


@dataclass(frozen=True)
class Upload:
    item: Item
    serial: int = 0
    late: bool = False

    @property
    def age(self) -> tuple[int, list[int]]:
        suffix = "".join(_COPY_NUMBER.findall(self.item.path))
        return self.serial, [int(number) for number in re.findall(r"\d+", suffix)]


def newest_files(
    uploads: Iterable[Upload], exercises: Collection[str], notes: list[str]
) -> list[Upload]:
    """The last version of each file, under the name that the student's imports use."""
    versions = defaultdict(list)
    for upload in uploads:
        path = upload.item.path
        versions[path if "/" in path else _COPY_NUMBER.sub("", path)].append(upload)
    kept = []
    for name, group in versions.items():
        *older, newest = sorted(group, key=lambda upload: upload.age)
        renamed = replace(newest, item=replace(newest.item, path=name))
        if not is_code(name) and not is_zip(name):
            # The code may open its data under either name.
            kept += [*(upload for upload in group if upload.item.path != name), renamed]
            continue
        is_exercise = PurePosixPath(name).stem in exercises
        parts = [old for old in older if not is_exercise and _is_part(old.item, newest.item, name)]
        kept += [*parts, newest if parts else renamed]
        notes += [
            f"{old.item.path} was replaced by a newer upload." for old in older if old not in parts
        ]
    return kept


def _is_part(old: Item, new: Item, name: str) -> bool:
    """Whether these are like `part-1.py` and `part-2.py`, rather than two versions of one file."""
    if old.path in (name, new.path) or is_zip(name) or old.size + new.size > MAX_CODE_BYTES:
        return False
    return is_other_work(old.read(), functions(new.read()))


def is_other_work(old: bytes, newer_functions: set[bytes]) -> bool:
    """Whether at least half of the functions in the old code are missing from the new."""
    own = functions(old)
    return bool(own) and len(own - newer_functions) >= len(own & newer_functions)


def functions(code: bytes) -> set[bytes]:
    # In a notebook's JSON, a line may start after the two characters of `\n`.
    return set(re.findall(rb"(?:\b|\\n)def (\w+)", code))
