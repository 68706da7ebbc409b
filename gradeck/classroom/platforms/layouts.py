"""Where a Canvas gradebook or a Moodle grading worksheet keeps its ids and its grades."""

import re
from dataclasses import dataclass

from gradeck.classroom.platforms.sheets import Sheet
from gradeck.errors import UserError

_CANVAS_ASSIGNMENT = re.compile(r".+ \(\d+\)")
_PARTICIPANT = re.compile(r"[^\d,@]*[^\d,@.'-](\d+)")
# Nothing is out of 10,000 points, so `10.000` has decimals. `1.000` may be either, and is refused.
_NUMBER = re.compile(r"(?!\d[.,]\d{3}$)(\d[\d.,' ]*?)(?:([.,])(\d+))?")
_SPREADSHEET_ID = re.compile(r"(\d[\d.,' ]*?)(?:[.,]00?)?")
_GROUP_HEADERS = ("group", "groupe", "gruppe", "gruppo", "grupo", "groep")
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
    status: int | None = None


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
    known = [at for at, key in enumerate(keys) if key in _CANVAS_NAMES]
    names = sorted(known, key=lambda at: keys[at] != "student") or [0]
    first = next((row for row in below if ids[row]), len(sheet.rows))
    # Above the students stand "Manual Posting", in a row with no title, and "Points Possible".
    titled = [row for row in below if row < first and sheet.cell(row, names[0])]
    maximum = _maximum({sheet.cell(row, grade) for row in titled[-1:]}) if titled else ""
    ids = {row: _whole(text) for row, text in ids.items() if text}
    return Layout("Canvas", ids, header[grade], grade, maximum, names)


def _moodle(sheet: Sheet, header: list[str], below: list[int], column: str | None) -> Layout | None:
    """The headers are translated, so in other languages the columns are known by their contents."""
    keys = _keys(header)
    identifier = _find(keys, "identifier", "id") or 0
    ids = {row: found for row in below if (found := _participant(sheet, row, identifier))}
    if not ids:
        return None
    cells = [{sheet.cell(row, at) for row in ids} for at in range(len(header))]
    constant = [at for at, own in enumerate(cells) if len(own) == 1 and number(min(own))]
    maximum = _find(keys, "maximum grade", "bestwertung")
    if maximum is None and not constant:
        raise UserError("it has no maximum grade. A Moodle scale cannot be filled in with points.")
    maximum = constant[-1] if maximum is None else maximum
    columns = list(range(len(header)))
    grade = _chosen(header, columns, column) if column else _find(keys, "grade", "bewertung")
    if grade is None:
        grade = maximum - 1
        if identifier or any(number(text) is None for text in cells[grade] - {"", "-"}):
            raise UserError("say with --column which column holds the grades.")
    group = _find(keys, *_GROUP_HEADERS)
    name = _find(keys, "full name") or identifier + 1
    names = [name, *(at for at in columns if at not in (name, grade, maximum, group))]
    out_of, status = _maximum(cells[maximum]), _find(keys, "status")
    return Layout("Moodle", ids, header[grade], grade, out_of, names, group, status)


def _maximum(cells: set[str]) -> str:
    """Canvas writes 0 for an assignment that has no points."""
    values = set(map(number, cells))
    if len(values) > 1 or None in values:
        found = " and ".join(map(repr, sorted(cells)))
        raise UserError(f"the assignment's maximum should be a number like 12.5, not {found}.")
    return min(cells) if values != {0} else ""


def _find(keys: list[str], *titles: str) -> int | None:
    return next((keys.index(title) for title in titles if title in keys), None)


def _participant(sheet: Sheet, row: int, column: int) -> str:
    match = _PARTICIPANT.fullmatch(sheet.cell(row, column))
    return match[1] if match else ""


def _keys(header: list[str]) -> list[str]:
    return [title.casefold().replace("_", " ") for title in header]


def _whole(text: str) -> str:
    """An id without the separators or decimals that a spreadsheet gives to numbers."""
    match = _SPREADSHEET_ID.fullmatch(text)
    return re.sub(r"\D", "", match[1]) if match else text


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
