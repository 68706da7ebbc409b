"""Which folder is a vault's root, which file is a note file, and how one is read."""

import tempfile
from pathlib import Path

from cards import limits
from cards.vault import suffixes

STATE_FOLDER = ".gradeck"
LEDGER = "ledger.tsv"


def is_shared(folder: Path) -> bool:
    """Whether the folder holds all sorts of things, and so is no vault for what is below it."""
    return folder in (folder.parent, Path.home().resolve(), Path(tempfile.gettempdir()).resolve())


def is_app_vault(folder: Path) -> bool:
    return (folder / ".obsidian").is_dir() or (folder / "logseq" / "config.edn").is_file()


def find_root(path: Path) -> Path:
    start = path if path.is_dir() else path.parent
    for folder in (start, *start.parents):
        if is_shared(folder):
            break
        if (folder / STATE_FOLDER).is_dir() or is_app_vault(folder):
            return folder
    return start


def is_note(name: str) -> bool:
    return name.lower().endswith(suffixes.NOTES) and not name.endswith(".excalidraw.md")


def read_note(path: Path) -> str:
    try:
        if not path.is_file():
            raise limits.Refused("the note cannot be read: it is not a file")
        if path.stat().st_size > limits.NOTE_BYTES:
            raise limits.Refused(f"the note is over {limits.NOTE_BYTES // 10**6} MB")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise limits.Refused(f"the note cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise limits.Refused("the note is not UTF-8 text; save it as UTF-8", line) from None
    if "\0" in text:
        raise limits.Refused("the note is not UTF-8 text; save it as UTF-8")
    return text
