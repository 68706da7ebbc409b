"""What Obsidian, its plugins and Logseq have been told about a vault."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from cards import limits
from cards.text import digest, nfc
from cards.vault.folders import read_note

T = TypeVar("T")

SPACED_REPETITION = ".obsidian/plugins/obsidian-spaced-repetition/data.json"
OBSIDIAN_TO_ANKI = ".obsidian/plugins/obsidian-to-anki-plugin/data.json"
FLASHCARDS = ".obsidian/plugins/flashcards-obsidian/data.json"
_APP = ".obsidian/app.json"
_TEMPLATES = ".obsidian/templates.json"
_TEMPLATER = ".obsidian/plugins/templater-obsidian/data.json"
_LOGSEQ = "logseq/config.edn"
_PREAMBLE = "preamble.sty"
FILES = (
    *(SPACED_REPETITION, OBSIDIAN_TO_ANKI, FLASHCARDS),
    *(_APP, _TEMPLATES, _TEMPLATER, _LOGSEQ, _PREAMBLE),
)
_LOGSEQ_HIDDEN = re.compile(r"^[^;\n]*:hidden\s*\[([^\]]*)\]", re.M)


class Table:
    """A JSON object from another program, in which a value of the wrong type counts as missing."""

    def __init__(self, values: object) -> None:
        self.values: dict[str, Any] = values if isinstance(values, dict) else {}

    def get(self, key: str, default: T) -> T:
        value = self.values.get(key)
        return value if isinstance(value, type(default)) else default

    def table(self, key: str) -> "Table":
        return Table(self.values.get(key))

    def texts(self, key: str) -> list[str]:
        values: list[object] = self.get(key, [])
        return [value for value in values if isinstance(value, str) and value]


class Settings:
    def __init__(self, root: Path | None) -> None:
        self.preamble = _read(root, _PREAMBLE)
        """TeX macros for every note."""
        self.has_hashcards_database = bool(root and (root / "hashcards.db").is_file())
        self._logseq = _read(root, _LOGSEQ)
        self._tables: dict[str, Table] = {}
        for name in FILES:
            with suppress(ValueError, RecursionError):
                if name.endswith(".json") and (text := _read(root, name)):
                    self._tables[name] = Table(json.loads(text))

    def file(self, name: str) -> Table:
        return self._tables.get(name) or Table({})

    def version(self) -> str:
        """Changes with whatever can change a card. The plugins keep other data in their files."""
        anki = self.file(OBSIDIAN_TO_ANKI)
        tables = [self.file(SPACED_REPETITION).table("settings"), self.file(FLASHCARDS)]
        tables += [anki.table("settings"), anki.table("fields_dict")]
        values = [table.values for table in tables]
        return digest(self.preamble, repr((values, self.has_hashcards_database)))

    def exclusion(self) -> Callable[[str], bool]:
        """Whether a file or folder is a template, or is hidden from the app's search."""
        folders = [
            self.file(_TEMPLATES).get("folder", ""),
            self.file(_TEMPLATER).get("templates_folder", ""),
            *re.findall(r'"([^"]+)"', " ".join(_LOGSEQ_HIDDEN.findall(self._logseq))),
        ]
        starts = [f"{folder.strip('/')}/" for folder in folders if folder.strip("/")]
        patterns = []
        for given in self.file(_APP).texts("userIgnoreFilters"):
            if len(given) > 2 and given[0] == given[-1] == "/":
                patterns.append(given[1:-1])
            else:
                starts.append(given)
        folded = tuple(nfc(start).casefold() for start in starts)

        def is_excluded(name: str) -> bool:
            if f"{nfc(name).casefold()}/".startswith(folded):
                return True
            for pattern in patterns:
                with suppress(limits.Refused):
                    if matches(f"(?i){pattern}", name):
                        return True
            return False

        return is_excluded


def matches(pattern: str, text: str) -> list[re.Match[str]]:
    """For a pattern from the settings: it is in JavaScript's dialect, and may never finish."""
    import regex

    try:
        found: Any = regex.finditer(pattern, text, regex.M, timeout=limits.PATTERN_SECONDS)
        return list(found)
    except (regex.error, TimeoutError) as error:
        raise limits.Refused(f"a pattern in the vault's settings fails: {error}") from None


def _read(root: Path | None, name: str) -> str:
    """A link may lead out of the vault only for the app's own files, which no card shows."""
    with suppress(limits.Refused):
        if root and (name != _PREAMBLE or (root / name).resolve().is_relative_to(root)):
            return read_note(root / name)
    return ""
