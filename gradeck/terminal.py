"""Lines for a terminal. Text from notes and submissions cannot carry escape sequences into it."""

import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, TextIO

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan", "white on black"]
Span = str | tuple[str, Style]

_CODES: dict[Style, str] = {
    "bold": "1",
    "dim": "2",
    "red": "31",
    "green": "32",
    "yellow": "33",
    "cyan": "36",
    "white on black": "97;40",
}
_VIRTUAL_TERMINAL = 0x1 | 0x4  # ENABLE_PROCESSED_OUTPUT and ENABLE_VIRTUAL_TERMINAL_PROCESSING
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_ERASE_LINE = "\r\x1b[K"
PATIENCE_SECONDS = 2.0
_TICK_SECONDS = 0.25
_working = False


def say(*spans: Span, file: TextIO | None = None) -> None:
    """Print one line made of plain strings and `(text, style)` pairs."""
    file = file or sys.stdout
    coloured = not os.environ.get("NO_COLOR") and _takes_escape_codes(file)
    line = _styled(spans) if coloured else unstyled(*spans)
    if _working:
        os.write(sys.stderr.fileno(), _ERASE_LINE.encode())
    print(line, file=file, flush=True)


@contextmanager
def progress(doing: str, total: int = 0) -> Iterator[Callable[[int], None]]:
    """Keeps a line such as `Reading notes: 120 of 500, 3 s` on a terminal, once work is slow.

    With a `total`, call what it yields with the number done. The line is gone afterwards.
    """
    global _working
    started, done = time.monotonic(), 0

    def update(number: int) -> None:
        nonlocal done
        done = number

    def draw() -> None:
        if (seconds := time.monotonic() - started) >= PATIENCE_SECONDS:
            share = f"{done:,} of {total:,}, " if total else ""
            line = f"{_ERASE_LINE}{unstyled(doing)}: {share}{seconds:.0f} s"
            # Not through `print`, which this may have interrupted.
            os.write(sys.stderr.fileno(), line.encode(errors="replace"))

    if _working or not _takes_escape_codes(sys.stderr):
        yield update
        return
    _working = True
    try:
        with _ticking(draw):
            yield update
    finally:
        _working = False
        os.write(sys.stderr.fileno(), _ERASE_LINE.encode())


@contextmanager
def _ticking(tick: Callable[[], None]) -> Iterator[None]:
    """On Linux the work may fork, which is safe only while there is no second thread."""
    if sys.platform == "linux" and threading.current_thread() is threading.main_thread():
        before = signal.signal(signal.SIGALRM, lambda *_: tick())
        signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)
        return
    over = threading.Event()

    def keep_ticking() -> None:
        while not over.wait(_TICK_SECONDS):
            tick()

    thread = threading.Thread(target=keep_ticking)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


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


def count(number: float, noun: str) -> str:
    return f"{number:,.12g} {noun}{'' if number == 1 else 's'}"
