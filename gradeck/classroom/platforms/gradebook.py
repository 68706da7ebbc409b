"""Filling in the sheet that an instructor downloaded. Only the cells of grades change."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gradeck.classroom.model import GradedStudent, points
from gradeck.classroom.platforms.layouts import Layout, decimal_mark, find_layout, number
from gradeck.classroom.platforms.sheets import Sheet, read_sheet
from gradeck.errors import UserError

_LATE_STATUS = re.compile(r"\d.* (late|spät|später|verspätet)\b")


@dataclass(frozen=True)
class Filled:
    content: bytes
    grades: int
    unmatched: list[str]
    """Graded students who have no row, or no row that is surely theirs."""
    untouched: list[str]
    """Students in the sheet who got no grade."""


@dataclass(frozen=True)
class Gradebook:
    sheet: Sheet
    layout: Layout

    def fill(self, students: Sequence[GradedStudent]) -> Filled:
        rows = [list(row) for row in self.sheet.rows]
        column = self.layout.grade
        matches = self._matches(students)
        claims = Counter(row for match in matches for row in match)
        filled, unmatched = set(), []
        for student, match in zip(students, matches, strict=True):
            if not student.result:
                continue
            if not match or any(claims[row] > 1 for row in match):
                unmatched.append(student.label)
                continue
            for row in match:
                rows[row] += [""] * (column + 1 - len(rows[row]))
                rows[row][column] = self._grade(student)
                filled.add(row)
        untouched = [
            f"{self.sheet.cell(row, self.layout.names[0])} ({own_id})"
            for row, own_id in self.layout.ids.items()
            if row not in filled
        ]
        return Filled(replace(self.sheet, rows=rows).to_bytes(), len(filled), unmatched, untouched)

    def with_lateness(self, students: Sequence[GradedStudent]) -> list[GradedStudent]:
        """Moodle's download does not say who was late, but its worksheet does."""
        column = self.layout.status
        late = {
            row
            for row in self.layout.ids
            if column is not None and _LATE_STATUS.search(self.sheet.cell(row, column))
        }
        return [
            replace(student, late=True) if rows and rows <= late else student
            for student, rows in zip(students, self._matches(students), strict=True)
        ]

    def _grade(self, student: GradedStudent) -> str:
        maximum = number(self.layout.maximum)
        mark = decimal_mark(self.layout.maximum) or ("," if self.sheet.delimiter == ";" else ".")
        return points(student.share * maximum if maximum else student.score).replace(".", mark)

    def _matches(self, students: Sequence[GradedStudent]) -> list[set[int]]:
        """Each student's rows: by the platform's id, or else by a name that only one row has."""
        layout = self.layout
        by_id, by_name, by_group = defaultdict(set), defaultdict(set), defaultdict(set)
        for row, own_id in layout.ids.items():
            by_id[own_id].add(row)
            for column in layout.names:
                text = self.sheet.cell(row, column)
                by_name[_folded(text)].add(row)
                by_name[_folded(text.partition("@")[0])].add(row)
            if layout.group is not None:
                by_group[_folded(self.sheet.cell(row, layout.group))].add(row)
        by_name[""], by_group[""] = set(), set()

        def rows_of(student: GradedStudent) -> set[int]:
            if student.platform == layout.platform:
                # A group's upload carries the group's id, which may also be someone's own.
                return by_group[_folded(student.name)] or by_id[student.id]
            login = student.id if student.platform in ("", "Blackboard") else ""
            rows = by_name[_folded(login)] or by_name[_folded(student.name)]
            return rows if len(rows) == 1 else set()

        return [rows_of(student) for student in students]


def read_gradebook(path: Path, column: str | None = None) -> Gradebook:
    sheet = read_sheet(path)
    try:
        return Gradebook(sheet, find_layout(sheet, column))
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _folded(name: str) -> str:
    """The same for `Núñez, José` and `jose_nunez`."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(sorted(re.findall(r"[^\W_]+", bare)))
