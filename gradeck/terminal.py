"""Lines for a terminal. Text from notes and submissions cannot carry escape sequences into it."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, TextIO

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]
Span = str | tuple[str, Style]

_CODES: dict[Style, int] = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_VIRTUAL_TERMINAL = 0x1 | 0x4  # ENABLE_PROCESSED_OUTPUT and ENABLE_VIRTUAL_TERMINAL_PROCESSING
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(*spans: Span, file: TextIO | None = None) -> None:
    """Print one line made of plain strings and `(text, style)` pairs."""
    file = file or sys.stdout
    coloured = not os.environ.get("NO_COLOR") and _takes_escape_codes(file)
    line = _styled(spans) if coloured else unstyled(*spans)
    print(line, file=file, flush=True)


def clear_screen() -> None:
    if _takes_escape_codes(sys.stdout):
        print("\x1b[H\x1b[2J", end="")


def _takes_escape_codes(file: TextIO) -> bool:
    """The classic Windows console shows them as text until it is asked to act on them."""
    if not file.isatty():
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        with suppress(OSError):  # such as IDLE's window, which has no descriptor
            kernel, mode = ctypes.windll.kernel32, ctypes.c_ulong()
            console = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
            if kernel.GetConsoleMode(console, ctypes.pointer(mode)):
                return bool(kernel.SetConsoleMode(console, mode.value | _VIRTUAL_TERMINAL))
        return False
    return True


def unstyled(*spans: Span) -> str:
    return _CONTROL.sub("\ufffd", "".join(s if isinstance(s, str) else s[0] for s in spans))


def _styled(spans: Iterable[Span]) -> str:
    return "".join(
        unstyled(s) if isinstance(s, str) else f"\x1b[{_CODES[s[1]]}m{unstyled(s)}\x1b[0m"
        for s in spans
    )


def warn(message: str) -> None:
    say(("warning: ", "yellow"), message, file=sys.stderr)


def error(message: str) -> None:
    say(("error: ", "red"), message, file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
