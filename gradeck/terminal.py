"""Lines for a terminal. Text from notes and submissions cannot carry escape sequences into it."""

import os
import re
import sys
from collections.abc import Iterable
from typing import Literal, TextIO

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]
Span = str | tuple[str, Style]

_CODES: dict[Style, int] = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(*spans: Span, file: TextIO | None = None) -> None:
    """Print one line made of plain strings and `(text, style)` pairs."""
    file = file or sys.stdout
    coloured = file.isatty() and not os.environ.get("NO_COLOR")
    line = _styled(spans) if coloured else unstyled(*spans)
    print(line, file=file, flush=True)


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
