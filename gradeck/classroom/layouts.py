"""Where a Canvas gradebook or a Moodle grading worksheet keeps its ids and its grades."""

import re
from dataclasses import dataclass

from gradeck.classroom.sheets import Sheet
from gradeck.errors import UserError

_CANVAS_ASSIGNMENT = re.compile(r".+ \(\d+\)")
_PARTICIPANT = re.compile(r"[^\d,@]*[^\d,@.'-](\d+)")
_NUMBER = re.compile(r"(\d[\d.,' ]*?)(?:([.,])(\d{1,2}|\d{4,}))?")
_GROUP_HEADERS = {"group", "groupe", "gruppe", "gruppo", "grupo", "groep"}
_CANVAS_NAMES = {"student", "sis user id", "sis login id", "firstname", "lastname"}


@dataclass(frozen=True)
class Layout:
    platform: str
    ids: dict[int, str]
    """The platform's id in each row that is a student's."""
    title: str
    grade: int
    maximum: str
    """What the assignment is out of, as the sheet writes it. Empty if it does not say."""
    names: list[int]
    """The columns that say who a student is, the full name first."""
    group: int | None = None


def number(text: str) -> float | None:
    if match := _NUMBER.fullmatch(text):
        return float(re.sub(r"\D", "", match[1]) + "." + (match[3] or "0"))
    return None


def decimal_mark(text: str) -> str | None:
    match = _NUMBER.fullmatch(text)
    return match[2] if match else None


def find_layout(sheet: Sheet, column: str | None) -> Layout:
    for top in range(len(sheet.rows)):
        header = [sheet.cell(top, position) for position in range(len(sheet.rows[top]))]
        if sum(map(bool, header)) < 3:
            continue
        below = [row for row in range(top + 1, len(sheet.rows)) if "".join(sheet.rows[row]).strip()]
        if layout := _canvas(sheet, header, below, column) or _moodle(sheet, header, below, column):
            return layout
        if top > 20:
            break
    raise UserError(
        "it is neither a Canvas gradebook (with an ID column and a `Title (123)` column) nor a "
        "Moodle grading worksheet (with identifiers such as `Participant 123`)."
    )


def _canvas(sheet: Sheet, header: list[str], below: list[int], column: str | None) -> Layout | None:
    keys = _keys(header)
    assignments = [at for at, title in enumerate(header) if _CANVAS_ASSIGNMENT.fullmatch(title)]
    if "id" not in keys or not assignments:
        return None
    grade = _chosen(header, assignments, column)
    ids = {row: sheet.cell(row, keys.index("id")) for row in below}
    first = next((row for row in below if ids[row]), len(sheet.rows))
    above = [sheet.cell(row, grade) for row in below if row < first]
    maximum = next((text for text in above if number(text) is not None), "")
    known = [at for at, key in enumerate(keys) if key in _CANVAS_NAMES]
    names = sorted(known, key=lambda at: keys[at] != "student") or [0]
    ids = {row: _whole(text) for row, text in ids.items() if text}
    return Layout("Canvas", ids, header[grade], grade, maximum, names)


def _moodle(sheet: Sheet, header: list[str], below: list[int], column: str | None) -> Layout | None:
    """The headers are translated, so outside English the columns are known by their contents."""
    keys = _keys(header)
    columns = list(range(len(header)))
    if not below:
        return None
    candidates = [keys.index("identifier")] if "identifier" in keys else columns[:1]
    identifier = next((at for at in candidates if _participant(sheet, below[0], at)), None)
    if identifier is None:
        return None
    ids = {row: found for row in below if (found := _participant(sheet, row, identifier))}

    def is_maximum(at: int) -> bool:
        values = {number(sheet.cell(row, at)) for row in ids}
        return len(values) == 1 and None not in values

    english = "maximum grade" in keys
    maxima = [keys.index("maximum grade")] if english else list(filter(is_maximum, columns[2:]))
    if not maxima:
        raise UserError("it has no maximum grade. A Moodle scale cannot be filled in with points.")
    grade = keys.index("grade") if "grade" in keys else maxima[-1] - 1
    if column:
        grade = _chosen(header, columns, column)
    elif any(number(text) is None for row in ids if (text := sheet.cell(row, grade).strip("-"))):
        raise UserError(f"{header[grade]!r} does not hold grades. Name the column with --column.")
    group = next((at for at, key in enumerate(keys) if key in _GROUP_HEADERS), None)
    name = keys.index("full name") if "full name" in keys else identifier + 1
    others = [at for at in columns if at not in (name, grade, maxima[-1], group)]
    maximum = sheet.cell(below[0], maxima[-1])
    return Layout("Moodle", ids, header[grade], grade, maximum, [name, *others], group)


def _participant(sheet: Sheet, row: int, column: int) -> str:
    match = _PARTICIPANT.fullmatch(sheet.cell(row, column))
    return match[1] if match else ""


def _keys(header: list[str]) -> list[str]:
    return [title.casefold().replace("_", " ") for title in header]


def _whole(text: str) -> str:
    """An id without the separators or decimals that a spreadsheet gives to numbers."""
    value = number(text)
    return str(int(value)) if value and not text.isdigit() and value.is_integer() else text


def _chosen(header: list[str], candidates: list[int], wanted: str | None) -> int:
    found = candidates
    if wanted:
        text = wanted.casefold()
        titles = {at: header[at].casefold() for at in candidates}
        exact = [at for at, title in titles.items() if text in (title, title.rpartition(" (")[0])]
        found = exact or [at for at, title in titles.items() if text in title]
    if len(found) != 1:
        choices = ", ".join(repr(header[at]) for at in found or candidates)
        raise UserError(f"say with --column which of these to fill in: {choices}.")
    return found[0]
