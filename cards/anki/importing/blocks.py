"""Lines of Markdown arranged as lists, quotes and tables."""

import re

from cards.anki.importing.escaping import TEXT, tag

_BLANK = re.compile(rf"[\s{TEXT}]*")


def block(text: str) -> str:
    return f"\n\n{text}\n\n"


def trimmed(text: str) -> str:
    """Without blank lines at either end, and never two in a row."""
    lines = ("" if _BLANK.fullmatch(line) else line for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))


def listed(items: list[str], start: int | None) -> str:
    """A list with bullets or, given a start, with numbers."""
    lines = []
    for index, item in enumerate(filter(None, map(trimmed, items))):
        bullet = "- " if start is None else f"{start + index}. "
        first, *rest = re.sub(r"(?<!\|)\n\n(?=- |1\. )", "\n", item).split("\n")
        lines += [bullet + first, *(" " * len(bullet) + line if line else "" for line in rest)]
    return "\n".join(lines)


def table(rows: list[list[str]], has_header: bool) -> str:
    """Markdown drops the cells beyond its header's, and has no table without one."""
    rows = [[trimmed(cell).replace("\n", tag("br")) for cell in row] for row in rows if row]
    if not rows:
        return ""
    width = max(map(len, rows))
    header = rows.pop(0) if has_header else []
    rows = [header + [""] * (width - len(header)), ["---"] * width, *rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
