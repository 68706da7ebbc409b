"""The notes that `study` was started on, read again once they have been edited."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from cards.model import Note, Report
from cards.vault.contents import Vault
from gradeck import terminal
from gradeck.notes import load_notes


class LiveNotes:
    def __init__(self, paths: Sequence[Path], tag: str | None, course: Path | None) -> None:
        self._paths, self._tag, self._course = paths, tag, course
        self._reported: set[Report] = set()
        self._stamps = set(self._file_stamps())
        self.notes = self._load()

    def reread(self) -> bool:
        """Whether there was an edit. If the notes cannot be read, the cards stay as they were."""
        stamps = set(self._file_stamps())
        if stamps == self._stamps:
            return False
        self.notes = self._load()
        self._stamps = stamps
        return True

    def _load(self) -> Sequence[Note]:
        # A course without cards still has mistakes and drills.
        build = load_notes(self._paths, self._tag, self._course, may_be_empty=not self._paths)
        for report in build.reports:
            if report not in self._reported:
                terminal.warn(str(report))
        self._reported = set(build.reports)
        return build.notes

    def _file_stamps(self) -> Iterator[tuple[str, int, int]]:
        for path in self._paths:
            inside = [os.path.join(path, name) for name in Vault(path).walk()]
            for file in inside or [str(path)]:
                with suppress(OSError):
                    stat = os.stat(file)
                    yield file, stat.st_size, stat.st_mtime_ns
