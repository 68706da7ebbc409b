"""Moodle: its download, like `Jane Doe_123_assignsubmission_file/`, and its grading worksheet."""

import html
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from gradeck.classroom.model import GradedStudent, points
from gradeck.classroom.platforms.gradebook import (
    Gradebook,
    choose_column,
    maximum_of,
    number,
)
from gradeck.classroom.platforms.labels import FEEDBACK_FILE, Label
from gradeck.classroom.platforms.names import words
from gradeck.classroom.platforms.sheets import Sheet
from gradeck.errors import UserError

NAME = "Moodle"

# The default group has no id.
_ENTRY = re.compile(r"(.+?)(?:_(\d+))?_+assignsubmission_[a-z]+(?:_(.*)|(\.zip))?")
_PARTICIPANT = re.compile(r"[^\d,@]*[^\d,@.'-](\d+)")
_LATE_STATUS = re.compile(r"((?:\d+ [^\W\d]+\.? ){1,2})(?:late|zu spät|später|verspätet)\b")
_SECONDS = {"mi": 60, "ho": 3600, "st": 3600, "da": 86400, "ta": 86400}
_SECONDS |= dict.fromkeys(("ye", "ja"), 365 * 86400)
"""By the first letters of a unit, in English and in German."""
_GROUP_HEADINGS = ("group", "groupe", "gruppe", "gruppo", "grupo", "groep")
_COMMENT_HEADING = re.compile(r"feedback|[ck]omm?ent|retroalimenta")
# A later run knows its own comment by these words, and leaves all else in the cell alone.
_OPENING, _CLOSING = "Automatic feedback:", "The feedback file has the details."
_OWN_COMMENT = re.compile(f"{_OPENING}.*{re.escape(_CLOSING)}", re.DOTALL)


def label(entry: str) -> Label | None:
    match = _ENTRY.fullmatch(entry)
    if not match:
        return None
    name, own_id, file, zipped = match.groups("")
    upload = _upload_name(name, own_id, is_old=match[3] is not None)
    file = file or (zipped and "files.zip")
    return Label(NAME, f"{name}_{own_id}", name, own_id, file, upload_name=upload)


def are_groups(labels: Sequence[Label]) -> bool:
    """Whether the ids are those of groups. An older Moodle takes them for participants'."""
    signs = {*_GROUP_HEADINGS, "team", "equipe", "equipo"}
    return any(
        not found.id or signs & {word.rstrip("0123456789") for word in words(found.name)}
        for found in labels
        if found.platform == NAME
    )


def group_upload_name(found: Label) -> str:
    """Without the id, so that Moodle gives the page to nobody until a worksheet names members."""
    return found.upload_name.replace(f"_{found.id}_", "_", 1)


def _upload_name(name: str, participant: str, is_old: bool) -> str:
    """Before version 4.1, Moodle ends a folder's name in an underscore, and insists on it."""
    end = "_" if is_old else ""
    return f"{_as_folder(name)}_{participant}_assignsubmission_file{end}/{FEEDBACK_FILE}"


@dataclass(frozen=True)
class Worksheet(Gradebook):
    platform = NAME
    advice = (
        "Moodle skips a grade that changed after the worksheet was downloaded. To upload a "
        "regrade, download a fresh worksheet first, and give that as --gradebook."
    )

    identifier: int
    group: int | None
    status: int | None
    comment: int | None

    def own_rows(self, students: Sequence[GradedStudent]) -> list[set[int]]:
        """A group's folder carries the group's id, which may also be some participant's.

        So groups are found by name, and ids count only where the names show that they are people's.
        """
        by_id = self.rows_by(self.ids.__getitem__)
        groups = self._groups()
        members = [groups.get(_as_folder(student.name), set()) for student in students]
        named = [{row for row in by_id[s.id] if self._is_named(row, s.name)} for s in students]
        if self.group is None and any(named) and not any(members):
            return [by_id[student.id] for student in students]
        return [group or person for group, person in zip(members, named, strict=True)]

    def seconds_late(self, row: int) -> int:
        """The download does not say who was late. The status rounds down, so `1 day` is more."""
        status = "" if self.status is None else self.sheet.cell(row, self.status)
        if not (late := _LATE_STATUS.search(status)):
            return 0
        parts = re.findall(r"(\d+) (\w\w?)", late[1].casefold())
        return 1 + sum(int(amount) * _SECONDS.get(unit, 1) for amount, unit in parts)

    def upload_names(self, pairs: Sequence[tuple[GradedStudent, set[int]]]) -> list[list[str]]:
        """Newer versions of Moodle find a group by its id, and older ones by its members' ids.

        So a page goes under both, but under no id that either would take for someone else's.
        """
        folders = {student.id: student for student, _ in pairs if student.platform == NAME}
        participants = self.rows_by(self.ids.__getitem__)
        paths = []
        for student, rows in pairs:
            names = {self.ids[row]: self.name(row) for row in sorted(rows)}
            if rows and student.id and folders.get(student.id) is student:
                names.setdefault(student.id, student.name)
            is_old = not student.upload_name.endswith(f"_file/{FEEDBACK_FILE}")
            paths.append(
                [
                    _upload_name(name, own_id, is_old)
                    for own_id, name in names.items()
                    if participants[own_id] <= rows and folders.get(own_id, student) is student
                ]
            )
        return paths

    def table(self, graded: Mapping[int, GradedStudent]) -> list[list[str]]:
        """The importer wants the headings first, and rows of their width."""
        headings = self.sheet.cells(self.header)
        table = [headings]
        for row in self.ids:
            cells = [*self.sheet.rows[row], *[""] * len(headings)][: len(headings)]
            cells[self.identifier] = self.sheet.cell(row, self.identifier)
            cells[self.column] = self.grade(graded[row]) if row in graded else self.earlier(row)
            if row in graded and self.comment is not None:
                cells[self.comment] = _commented(cells[self.comment], graded[row])
            table.append(cells)
        return table

    def _groups(self) -> dict[str, set[int]]:
        """The members of each group. Under a translated heading, any column may hold the groups."""
        groups: dict[str, set[int]] = {}
        for column in self.names[1:] if self.group is None else [self.group]:
            for name, rows in self.rows_by(partial(self.sheet.cell, column=column)).items():
                folder = _as_folder(name)  # two names that give one folder find nobody
                groups[folder] = set() if folder in groups or not folder else rows
        return groups

    def _is_named(self, row: int, folder: str) -> bool:
        """A folder may add a login to the name. Under anonymous marking it says `Participant`."""
        name = set(words(_as_folder(self.name(row))))
        identifier = _as_folder(self.sheet.cell(row, self.identifier))
        return bool(name and name <= set(words(_as_folder(folder)))) or identifier.startswith(
            _as_folder(folder)
        )


def _commented(cell: str, student: GradedStudent) -> str:
    """Moodle shows the cell as HTML. A comment that a person wrote stays as it is."""
    said = [f"{points(student.score)} of {points(student.max_score)} points."]
    if student.penalty:
        said.append(f"That is after a late penalty of {points(100 * student.penalty)}%.")
    if lost := [mark.name for mark in student.marks if (mark.points or 0) < mark.max_points]:
        said.append(f"Points were lost in {', '.join(lost)}.")
    comment = html.escape(" ".join([_OPENING, *said, _CLOSING]), quote=False)
    return _OWN_COMMENT.sub(lambda _: comment, cell) if cell.strip() else comment


def _as_folder(name: str) -> str:
    """A name as Moodle writes it in a download, where `R&D` may have become `Ramp;D`."""
    kept = re.sub(r"""amp;|lt;|gt;|[&<>"`|':\\/]""", "", name).replace("_", " ")
    return " ".join(unicodedata.normalize("NFC", kept).split())


def gradebook(sheet: Sheet, header: int, wanted: str | None) -> Gradebook | None:
    """The worksheet whose headings are in the row `header`, if that is one of Moodle's.

    The headings are translated, so in other languages the columns are known by their contents.
    """
    keys = sheet.keys(header)

    def find(*headings: str) -> int | None:
        return next((keys.index(heading) for heading in headings if heading in keys), None)

    identifier = find("identifier", "id") or 0
    ids = {
        row: match[1]
        for row in sheet.rows_below(header)
        if (match := _PARTICIPANT.fullmatch(sheet.cell(row, identifier)))
    }
    if not ids:
        return None
    columns = list(range(len(keys)))
    cells = [{sheet.cell(row, at) for row in ids} for at in columns]
    constant = [at for at in columns if len(cells[at]) == 1 and number(min(cells[at]))]
    maximum = find("maximum grade", "bestwertung")
    if maximum is None and not constant:
        raise UserError("it has no maximum grade. A Moodle scale cannot be filled in with points.")
    maximum = constant[-1] if maximum is None else maximum
    titles = sheet.cells(header)
    grade = choose_column(titles, columns, wanted) if wanted else find("grade", "bewertung")
    if grade is None:
        grade = maximum - 1
        if identifier or any(number(text) is None for text in cells[grade] - {"", "-"}):
            raise UserError("say with --column which column holds the grades.")
    group, name = find(*_GROUP_HEADINGS), find("full name") or identifier + 1
    names = [name, *(at for at in columns if at not in (name, grade, maximum, group))]
    out_of = maximum_of(cells[maximum])
    comment = find("feedback comments", "feedback als kommentar")
    if comment is None and columns[-1] > maximum and _COMMENT_HEADING.search(keys[-1]):
        comment = columns[-1]
    own = identifier, group, find("status"), comment
    return Worksheet(sheet, header, ids, names, grade, out_of, *own)
