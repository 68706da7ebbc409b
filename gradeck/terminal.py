"""Lines for a terminal. Text from notes and submissions cannot carry escape sequences into it."""

import os
import re
import sys
from typing import Literal, TextIO

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]
Span = str | tuple[str, Style]

_CODES: dict[Style, int] = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(*spans: Span, file: TextIO | None = None) -> None:
    """Print one line made of plain strings and `(text, style)` pairs."""
    file = file or sys.stdout
    coloured = file.isatty() and not os.environ.get("NO_COLOR")
    line = ""
    for span in spans:
        text, style = (span, None) if isinstance(span, str) else span
        text = _CONTROL.sub("\ufffd", text)
        line += f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and coloured else text
    print(line, file=file, flush=True)


def warn(message: str) -> None:
    say(("warning: ", "yellow"), message, file=sys.stderr)


def error(message: str) -> None:
    say(("error: ", "red"), message, file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
