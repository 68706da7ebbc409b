"""Which parts of the Python installation a worker may read.

Landlock can only allow. To hide a folder inside an allowed one, its siblings are allowed instead.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_SHARED_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
_SYSTEM_FILES = ("/etc/ld.so.cache", "/dev/urandom", "/dev/zero")
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")


def python_folders() -> list[Path]:
    return _existing(map(Path, sys.path))


def readable_paths(hidden: Iterable[Path]) -> list[str]:
    stdlib, folders = Path(os.__file__).resolve().parent, python_folders()
    # Any installation may hold a copy of gradeck, and the built-in solutions with it.
    closed = [folder / "gradeck" for folder in folders]
    closed += [stdlib / name for name in _PACKAGE_FOLDERS if stdlib / name not in folders]
    closed = _existing([*closed, *hidden])
    shut, above = set(map(str, closed)), {str(p) for path in closed for p in path.parents}

    def without_closed(path: str) -> Iterator[str]:
        if path in above and path not in shut:
            for child in os.scandir(path):
                if not child.is_symlink():
                    yield from without_closed(child.path)
        elif path not in shut:
            yield path

    # What compiled modules load: shared objects, and Debian's folder of them.
    libraries = [
        path
        for folder in _existing([*map(Path, _SHARED_LIBRARIES), stdlib.parent])
        for path in (*folder.glob("*-linux-*"), *folder.glob("lib*.so*"))
    ]
    allowed = _existing([*folders, *libraries, *map(Path, _SYSTEM_FILES)])
    return [path for start in allowed for path in without_closed(str(start))]


def _existing(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path.resolve() for path in paths if path.exists()))
