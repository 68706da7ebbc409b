"""Which parts of the Python installation a worker may read.

Landlock can only allow. To hide a folder inside an allowed one, its siblings are allowed instead.
"""

import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

_SHARED_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
_SYSTEM_FILES = ("/etc/ld.so.cache", "/dev/urandom", "/dev/zero")
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")


def python_folders() -> list[Path]:
    return _existing(map(Path, sys.path))


def readable_paths(hidden: Iterable[Path]) -> list[Path]:
    stdlib = Path(sysconfig.get_path("stdlib")).resolve()
    # Any installation may hold a copy of gradeck, and the built-in solutions with it.
    closed = [folder / "gradeck" for folder in python_folders()]
    closed += [stdlib / name for name in _PACKAGE_FOLDERS if stdlib / name not in python_folders()]
    closed = _existing([*closed, *hidden])
    found = [path for folder in python_folders() for path in _without(folder, closed)]
    for folder in _existing([*map(Path, _SHARED_LIBRARIES), stdlib.parent]):
        found += _libraries(folder, closed)
    return [*found, *_existing(map(Path, _SYSTEM_FILES))]


def _libraries(folder: Path, closed: list[Path]) -> Iterator[Path]:
    """What compiled modules load: shared objects, and Debian's folder of them."""
    for path in _existing([*folder.glob("*-linux-*"), *folder.glob("lib*.so*")]):
        yield from _without(path, closed)


def _without(path: Path, closed: list[Path]) -> Iterator[Path]:
    if path in closed:
        return
    if any(path in other.parents for other in closed):
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _without(child, closed)
    else:
        yield path


def _existing(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path.resolve() for path in paths if path.exists()))
