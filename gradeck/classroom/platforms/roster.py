"""The list of students, as a spreadsheet or a registrar's system saves it."""

import dataclasses
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from gradeck.classroom.platforms.sheets import Sheet, read_sheet
from gradeck.errors import UserError

MAX_STUDENTS = 50_000
MAX_CELL_CHARACTERS = 200

# In lower case and without accents, spaces or marks. Of two columns, the earlier heading wins.
_HEADINGS = {
    "id": "id studentid studentnumber studentno idnumber matrikelnummer matrikelnr matrnr "
    "matriculationnumber sisuserid sid userid netid username login sisloginid benutzername",
    "email": "email emailaddress mail emailadresse studentemail courriel correo",
    "name": "fullname studentname name student vollstandigername",
    "first": "firstname givenname forename first vorname prenom nombre",
    "last": "lastname surname familyname last nachname familienname nom apellidos apellido",
    "login": "sisloginid login username netid benutzername sisuserid userid",
    "github": "githubusername githublogin githubuser githubhandle githubaccount githubname github",
}
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_SUMMARY = re.compile(r"(?i)(points possible|(grand )?totals?|summe|gesamt)\W*\d*")


@dataclass(frozen=True)
class Enrolment:
    id: str
    """The id column's value or, with no such column, the email address or else the name."""
    name: str
    email: str
    logins: tuple[str, ...] = dataclasses.field(default=(), compare=False)
    """What else a folder of theirs may be named after."""


def identity(text: str) -> str:
    """The same for an id after a spreadsheet has dropped its leading zeros."""
    return re.sub(r"^0+(?=\d+$)", "", text.casefold())


def read_roster(path: Path) -> list[Enrolment]:
    sheet = read_sheet(path)
    try:
        return _students(sheet)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _students(sheet: Sheet) -> list[Enrolment]:
    start, columns = _header(sheet)
    if start:
        sheet = _aligned(sheet, start)
    records = {
        row + 1: {field: _text(sheet.cell(row, column)) for field, column in columns.items()}
        for row in range(start, len(sheet.rows))
        if _columns(sheet, row) != columns
    }
    records = {row: cells for row, cells in records.items() if _is_student(cells)}
    if not 0 < len(records) <= MAX_STUDENTS:
        raise UserError(f"it must list between 1 and {MAX_STUDENTS:,} students.")
    used = {field for cells in records.values() for field, text in cells.items() if text}
    key = next((field for field in ("id", "email") if field in used), "name")
    found: dict[str, tuple[int, Enrolment]] = {}
    for row, cells in records.items():
        student = _student(row, cells, key)
        first_row, first = found.setdefault(identity(student.id), (row, student))
        # A student in two sections is listed twice. Two bare names may be two people.
        if first_row != row and (first != student or key == "name"):
            raise UserError(
                f"rows {first_row} and {row} both have the {key} {student.id!r}. "
                "Give each student a value of their own in a column named id."
            )
    return [student for _, student in found.values()]


def _header(sheet: Sheet) -> tuple[int, dict[str, int]]:
    """The first row of students, and the column of each field. Titles may stand above."""
    candidates = [(row + 1, _columns(sheet, row)) for row in range(min(len(sheet.rows), 50))]
    start, columns = max(candidates, key=lambda found: len(found[1]), default=(0, {}))
    if columns.keys() - {"login", "github"}:
        return start, columns
    cells = [cell.strip() for row in sheet.rows for cell in row if cell.strip()]
    if cells and all(map(_EMAIL.fullmatch, cells)) and not any(any(r[1:]) for r in sheet.rows):
        return 0, {"email": 0}
    raise UserError("no row names the columns. Start it with the headings name, id and email.")


def _aligned(sheet: Sheet, start: int) -> Sheet:
    """No cell may slide into another's column, and no student into another's cell."""
    width = len(sheet.rows[start - 1])
    if width == 1:  # with one column, a spreadsheet may not quote `Doe, Jane`
        sheet = replace(sheet, rows=[[sheet.delimiter.join(cells)] for cells in sheet.rows])
    for row, cells in enumerate(sheet.rows[start:], start + 1):
        # A quote that is never closed takes in the rest of the file, up to its last line break.
        rest = cells[-1] if row == len(sheet.rows) and cells else ""
        if "\n" in rest.strip() and (rest.endswith("\n") or len(cells) < width):
            raise UserError(f"row {row} opens a quote that is never closed.")
        if "".join(cells[width:]).strip():
            raise UserError(
                f"row {row} has more cells than the headings. "
                f"Put quotes around a cell that holds {sheet.delimiter!r}."
            )
    return sheet


def _columns(sheet: Sheet, row: int) -> dict[str, int]:
    cells = [
        re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", cell.casefold()))
        for cell in sheet.rows[row]
    ]
    if "githubusername" in cells and "id" not in cells:  # GitHub Classroom's roster
        cells = ["id" if cell == "identifier" else cell for cell in cells]
    return {
        field: cells.index(found[0])
        for field, headings in _HEADINGS.items()
        if (found := [heading for heading in headings.split() if heading in cells])
    }


def _text(cell: str) -> str:
    visible = re.sub("[\x00-\x1f\u200b\ufeff]", "", cell).strip()
    return unicodedata.normalize("NFC", re.sub(r'^="(.*)"$', r"\1", visible))


def _is_student(cells: dict[str, str]) -> bool:
    filled = [text for text in cells.values() if re.search(r"\w", text)]
    return bool(filled) and not (any(map(_SUMMARY.fullmatch, filled)) and not cells.get("email"))


def _student(row: int, cells: dict[str, str], key: str) -> Enrolment:
    if max(map(len, cells.values())) > MAX_CELL_CHARACTERS:
        raise UserError(f"row {row} has a cell of over {MAX_CELL_CHARACTERS} characters.")
    name = _name(*(cells.get(field, "") for field in ("first", "last", "name")))
    own = {**cells, "name": name}[key]
    if not own:
        raise UserError(f"row {row} ({name or cells.get('email')}) has no {key}. Fill it in.")
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", own):
        raise UserError(f"row {row}: the id was rounded to {own}. Format that column as text.")
    own = re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", own)
    logins = [cells.get("login", ""), cells.get("github", "").removeprefix("@")]
    return Enrolment(own, name or own, cells.get("email", ""), (*filter(None, logins),))


def _name(first: str, last: str, name: str) -> str:
    """Beside a column of first names, "Name" may be the family name or the whole name."""
    if name and (last or re.search(rf"\b{re.escape(first)}(?!\w)", name)):
        return name
    return f"{first} {last or name}".strip()
