"""Opens a note file at a line."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from gradeck.errors import UserError

# How each is told the line. With no editor named, the first of these that is installed is taken.
_WINDOWED = {
    **dict.fromkeys(("code", "codium", "cursor"), "-g {file}:{line}"),
    **dict.fromkeys(("zed", "subl"), "{file}:{line}"),
    **dict.fromkeys(("kate", "kwrite", "mate"), "-l {line} {file}"),
    **dict.fromkeys(("gedit", "gnome-text-editor", "pluma", "xed", "gvim"), "+{line} {file}"),
    **dict.fromkeys(("pycharm", "idea"), "--line {line} {file}"),
    "notepad++": "-n{line} {file}",
}
_IN_TERMINAL = ("vi", "vim", "nvim", "nano", "micro", "kak", "hx")
_KNOWN = _WINDOWED | dict.fromkeys((*_IN_TERMINAL, "emacs", "emacsclient"), "+{line} {file}")


class Editor:
    def __init__(self, chosen: str | None) -> None:
        self._chosen = _words(chosen or "")
        if chosen and not (self._chosen and shutil.which(self._chosen[0])):
            raise UserError(f"--editor: there is no such program as {chosen!r}.")
        self._running: subprocess.Popen[bytes] | None = None

    def open(self, path: Path, line: int, link: str = "") -> str:
        """Says what happened. With no editor, the notes app's `link` is opened, or the file."""
        words, place = self._chosen or _usual_editor(), f"{path.name} at line {line}"
        name = _name(words[0]) if words else ""
        if name in _IN_TERMINAL and self._running and self._running.poll() is None:
            return f"First close {name}, in the terminal where gradeck runs."
        if words and "{file}" not in " ".join(words):
            words = [*words, *_KNOWN.get(name, "{file}").split()]
        knows_line = "{line}" in " ".join(words)
        command = [word.replace("{line}", str(line)).replace("{file}", str(path)) for word in words]
        try:
            self._running = _start(
                command, link or str(path), has_window=not words or name in _WINDOWED
            )
        except OSError:
            return f"No editor could open {place}. Name one with --editor."
        if not knows_line:
            return (
                f"Opened {path.name}. The card is on line {line}; --editor can go straight there."
            )
        where = ", in the terminal where gradeck runs" if name in _IN_TERMINAL else ""
        return f"Opened {place}{where}."


def _start(command: list[str], target: str, has_window: bool) -> "subprocess.Popen[bytes] | None":
    """With no command, the system picks a program for `target`."""
    if sys.platform == "win32":
        program = shutil.which(command[0]) if command else None
        # A batch file, as VS Code's is, would run what follows these signs in a file's name.
        is_batch = program and program.lower().endswith((".bat", ".cmd"))
        if not program or (is_batch and any(sign in "".join(command) for sign in "&^%!")):
            os.startfile(target)
            return None
        command[0] = program
    command = command or ["open" if sys.platform == "darwin" else "xdg-open", target]
    # In a session of its own, a window outlives the Ctrl+C that stops `study`.
    return subprocess.Popen(command, start_new_session=has_window)


def _usual_editor() -> list[str]:
    named = [_words(os.environ.get(variable, "")) for variable in ("VISUAL", "EDITOR")]
    for words in (*named, *([name] for name in _WINDOWED)):
        lacks_terminal = words and _name(words[0]) in _IN_TERMINAL and not os.isatty(0)
        if words and shutil.which(words[0]) and not lacks_terminal:
            return words
    return []


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command.replace("\\", "/") if sys.platform == "win32" else command)
    except ValueError:
        return []


def _name(program: str) -> str:
    return Path(program).stem.lower()
