"""The options that a vault was last built with, so that no later command needs them again."""

import json
import posixpath
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from cards.errors import CardsError
from cards.files import replacing
from cards.text import nfc
from cards.vault.folders import STATE_FOLDER

OPTIONS = f"{STATE_FOLDER}/options.json"


class Remembered:
    """Each option's value by the file or folder that it was given for. The root is ""."""

    def __init__(self, root: Path) -> None:
        self.path = root / OPTIONS
        self._stored = self._read()
        self._values = {option: dict(places) for option, places in self._stored.items()}
        self.used: dict[str, None] = {}
        """The stored options that this build has used, as they are typed."""
        self._given: set[str] = set()

    def choose(self, places: Iterable[str], given: Mapping[str, str | None], forget: bool) -> None:
        """What is given for a folder replaces what was given for anything in it."""
        self._given |= {option for option, value in given.items() if value}
        for place in map(nfc, places):
            for option, value in given.items():
                if value or forget:
                    values = self._values.setdefault(option, {})
                    for inner in [
                        p for p in values if f"{p}/".startswith(f"{place}/") or not place
                    ]:
                        del values[inner]
                    if value:
                        values[place] = value

    def get(self, option: str, name: str = "") -> str | None:
        values, name = self._values.get(option, {}), nfc(name)
        while values and name and name not in values:
            name = posixpath.dirname(name)
        if name in values and option not in self._given:
            self.used[f"--{option} {values[name]}"] = None
        return values.get(name)

    def save(self) -> None:
        values = {option: places for option, places in self._values.items() if places}
        if values != self._stored:
            text = json.dumps(values, ensure_ascii=False, indent=2, sort_keys=True)
            # A read-only vault remembers nothing.
            if self.path.parents[1].stat().st_mode & 0o222 and not self.path.is_symlink():
                with suppress(OSError), replacing(self.path) as file:
                    file.write(f"{text}\n".encode(errors="replace"))
            self._stored = values

    def _read(self) -> dict[str, dict[str, str]]:
        try:
            stored = json.loads(self.path.read_text("utf-8-sig"))
            return {o: {p: v.strip() for p, v in places.items()} for o, places in stored.items()}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (ValueError, AttributeError, RecursionError):
            raise CardsError(
                f"{self.path} is damaged. Delete it, and give your options once more."
            ) from None
