"""The one folder that a worker may write to."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

MAX_ENTRIES = 200


class Scratch:
    def __init__(self, root: str, limit_bytes: int) -> None:
        self.path = tempfile.mkdtemp(dir=root)
        self._limit = limit_bytes
        self._given: dict[str, int] = {}
        self._copied: dict[str, int] = {}
        self._is_used = False

    def make_room_for(self, files: Mapping[str, bytes]) -> None:
        """The submission's own data, laid out in three places, does not count."""
        self._given = self._given | {path: 3 * len(content) for path, content in files.items()}

    def copy_in(self, files: Mapping[str, Path]) -> None:
        """Nor does the course's. A worker that has run code gets nothing: it may have set traps."""
        for path, source in files.items() if not self._is_used else ():
            target = Path(self.path, path)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
            self._copied[path] = target.stat().st_size
        self._is_used = True

    def is_overfull(self) -> bool:
        """The kernel bounds each file. Their number and their sum are bounded here."""
        folders, entries, size = [self.path], -2 * len(self._copied), -sum(self._given.values())
        size -= sum(self._copied.values())
        for folder in folders:
            try:
                with os.scandir(folder) as found:
                    for entry in found:
                        entries += 1
                        size += entry.stat(follow_symlinks=False).st_size
                        if entries > MAX_ENTRIES or size > self._limit:
                            return True
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                return True  # what cannot be measured could hide anything
        return False

    def remove(self) -> None:
        try:
            shutil.rmtree(self.path)
        except (OSError, RecursionError):
            if os.name == "posix":  # folders without permissions, or nested past Python's limit
                for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                    subprocess.run([*command, self.path], capture_output=True, check=False)
