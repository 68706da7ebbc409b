"""Canvas: its download, with entries like `doejane_LATE_123_4567_neuron.py`, and its gradebook."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from statistics import median_low

from gradeck.classroom.model import GradedStudent, points
from gradeck.classroom.platforms.gradebook import Gradebook, choose_column, maximum_of, number
from gradeck.classroom.platforms.labels import FEEDBACK_FILE, Label
from gradeck.classroom.platforms.sheets import Sheet

NAME = "Canvas"

_UPLOAD = r"_(?:(?P<serial>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<name>anon)_(?:LATE_)?(?P<id>[^\W_]+){_UPLOAD}")
_NAMED = re.compile(rf"(?P<name>[^\s.]+?)_(?P<late>LATE_|late_)?(?P<id>\d+){_UPLOAD}")
# A group's name may end in numbers of its own.
_GROUPS = [re.compile(rf"(?P<name>[^\s.]+?(?:_\d+){{{n}}})_(?P<id>\d+){_UPLOAD}") for n in (1, 2)]

_ASSIGNMENT = re.compile(r".+ \(\d+\)")
_SPREADSHEET_ID = re.compile(r"(\d[\d.,' ]*?)(?:[.,]00?)?")
_NAME_COLUMNS = ("student", "lastname", "firstname", "sis user id", "sis login id")
# The importer finds these by their position.
_STUDENT_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")


def label(entry: str) -> Label | None:
    return next(iter(_readings(entry)), None)


def labels(entries: Sequence[str], known_ids: Collection[str] = ()) -> dict[str, Label]:
    """The label of each of Canvas's entries in one download.

    `team_1_103_9003_neuron.py` is user 103's if the group is `team_1`, and user 1's if the file
    is `9003_neuron.py`. The other entries decide that, and the `known_ids` of a gradebook.
    """
    readings = {entry: found for entry in entries if (found := _readings(entry))}
    sure = [found[0] for found in readings.values() if len(found) == 1]
    owners = {found.owner for found in sure}
    lengths = [len(str(found.serial)) for found in sure if found.serial]
    usual_length = median_low(lengths) if lengths else None
    namesakes = defaultdict(set)
    for found in readings.values():
        for reading in found:
            namesakes[reading.name].add(reading.id)

    def evidence(reading: Label) -> tuple[int, ...]:
        """The strongest first. File ids come from one counter, and outnumber users."""
        is_page = not reading.serial  # text typed into Canvas has no file id
        return (
            reading.owner in owners,
            is_page or not usual_length or abs(len(str(reading.serial)) - usual_length) <= 1,
            is_page or (reading.id.isdecimal() and reading.serial > int(reading.id)),
            reading.id in known_ids,
            len(namesakes[reading.name]) == 1,
            len(reading.id) > 2,  # groups have small numbers
        )

    return {entry: max(found, key=evidence) for entry, found in readings.items()}


def only_look_alike(found: list[Label], exercises: Collection[str]) -> bool:
    """Whether these are plain names: `lab_1_20261234_alice.py` would make everyone `lab`."""
    own = [one for one in found if one.platform == NAME]
    has_exercise = any(PurePosixPath(one.file).stem in exercises for one in own)
    return len(own) > 3 and len({one.owner for one in own}) == 1 and not has_exercise


def _readings(entry: str) -> list[Label]:
    first = _ANONYMOUS.fullmatch(entry) or _NAMED.fullmatch(entry)
    if not first:
        return []
    late = bool(first["late"]) or entry.startswith("anon_LATE_")
    matches = [first]
    if not late and first.re is _NAMED:
        # Only numbers that stand right beside the first two, so no file can claim another's id.
        others = filter(None, (pattern.fullmatch(entry) for pattern in _GROUPS))
        stem = re.compile(rf"{re.escape(first['name'])}(_\d+){{1,2}}")
        matches += [match for match in others if stem.fullmatch(match["name"])]
    return [_label(match, late) for match in matches]


def _label(match: re.Match[str], late: bool) -> Label:
    name, number, file = match["name"], match["id"], match["file"] or match["page"]
    serial = int(match["serial"] or 0)
    # Canvas takes the numbers between underscores for the ids, so the name may have none.
    prefix = f"x{name}" if name.isdecimal() else name.replace("_", "-")
    upload = f"{prefix}_{number}_{serial}_{FEEDBACK_FILE}" if serial else ""
    owner = f"{name}_{number}"
    return Label(NAME, owner, name, number, file, late, serial=serial, upload_name=upload)


@dataclass(frozen=True)
class CanvasGradebook(Gradebook):
    platform = NAME
    excused = "EX"

    def own_rows(self, students: Sequence[GradedStudent]) -> list[set[int]]:
        rows = self.rows_by(self.ids.__getitem__)
        return [rows[student.id] for student in students]

    def table(self, graded: Mapping[int, GradedStudent]) -> list[list[str]]:
        """Only this assignment's column, and only the rows that get a grade.

        Canvas compares every cell with the live score, blank ones too, and would offer to undo
        what was entered since the export.
        """
        keys = self.sheet.keys(self.header)
        others = [title.casefold() for title in _STUDENT_COLUMNS[2:]]
        table = [[*_STUDENT_COLUMNS, self.title]]
        if self.maximum:
            table.append(["Points Possible", "", "", "", "", points(self.maximum)])
        for row, own_id in self.ids.items():
            if row in graded:
                cells = [self.sheet.cell(row, keys.index(k)) if k in keys else "" for k in others]
                table.append([self.name(row), own_id, *cells, self.grade(graded[row])])
        return table


def gradebook(sheet: Sheet, header: int, wanted: str | None) -> Gradebook | None:
    """The gradebook whose headings are in the row `header`, if that is one of Canvas's."""
    titles, keys, below = sheet.cells(header), sheet.keys(header), sheet.rows_below(header)
    assignments = [at for at, title in enumerate(titles) if _ASSIGNMENT.fullmatch(title)]
    if "id" not in keys or not assignments:
        return None
    column = choose_column(titles, assignments, wanted)
    ids = {row: _whole(text) for row in below if (text := sheet.cell(row, keys.index("id")))}
    names = [keys.index(key) for key in _NAME_COLUMNS if key in keys] or [0]
    # Above the students stand "Manual Posting", in a row with no title, and "Points Possible".
    first = min(ids, default=len(sheet.rows))
    above = [(sheet.cell(row, names[0]), sheet.cell(row, column)) for row in below if row < first]
    possible = [text for title, text in above if title or number(text)]
    maximum = maximum_of({possible[-1]}) if possible else None
    return CanvasGradebook(sheet, header, ids, names, column, maximum)


def _whole(text: str) -> str:
    """An id without the separators or decimals that a spreadsheet gives to numbers."""
    match = _SPREADSHEET_ID.fullmatch(text)
    return re.sub(r"\D", "", match[1]) if match else text
