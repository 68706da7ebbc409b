"""Filling in the sheet that an instructor downloaded: what Canvas's and Moodle's have in common."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from gradeck.classroom.model import GradedStudent, points
from gradeck.classroom.platforms.names import folded
from gradeck.classroom.platforms.sheets import Sheet, to_csv
from gradeck.errors import UserError

# Nothing is out of 10,000 points, so `10.000` has decimals. `1.000` may be either, and is refused.
_NUMBER = re.compile(r"(?!\d[.,]\d{3}$)(\d[\d.,' ]*?)(?:[.,](\d+))?")


@dataclass(frozen=True)
class Filled:
    content: bytes
    grades: int
    replaced: list[str]
    """Earlier grades that changed."""
    kept: list[str]
    """Cells such as `EX`, which stay although the student was graded."""
    unmatched: list[str]
    """Graded students who have no row, or no row that is surely theirs."""
    untouched: list[str]
    """Students in the sheet who got no grade."""
    held: list[str]
    """Students whose outcome this sheet cannot take yet, each with the reason."""
    upload_names: list[list[str]]
    """For each of the students that were given, the paths of their page in the zip of feedback."""


@dataclass(frozen=True)
class Gradebook(ABC):
    """Rows and columns are given by their positions in the sheet."""

    platform: ClassVar[str]
    advice: ClassVar[str] = ""
    """What to know before uploading the result."""
    excused: ClassVar[str] = ""
    """The grade that excuses a student, if the platform has one."""

    sheet: Sheet
    header: int
    ids: dict[int, str]
    """The platform's id in each row that is a student's."""
    names: list[int]
    """The columns that say who a student is, the full name first."""
    column: int
    maximum: float | None

    @abstractmethod
    def own_rows(self, students: Sequence[GradedStudent]) -> list[set[int]]:
        """The rows of each student, all of whom came in this platform's download."""

    @abstractmethod
    def table(self, graded: Mapping[int, GradedStudent]) -> list[list[str]]:
        """What the platform imports, given whose grade goes into which row."""

    def upload_names(self, pairs: Sequence[tuple[GradedStudent, set[int]]]) -> list[list[str]]:
        """The paths of each student's page in the zip of feedback, given their rows."""
        return [[student.upload_name] if student.upload_name else [] for student, _ in pairs]

    def grade(self, student: GradedStudent) -> str:
        if student.excused:
            return self.excused
        return points(student.share * self.maximum if self.maximum else student.score)

    def earlier(self, row: int) -> str:
        """With a decimal point, which platforms read in every language."""
        grade = self.sheet.cell(row, self.column)
        return re.sub(r"^(-?\d+),(?!\d{3}$)(\d+)$", r"\1.\2", grade)

    def seconds_late(self, row: int) -> int:
        return 0

    @property
    def title(self) -> str:
        return self.sheet.cell(self.header, self.column)

    def name(self, row: int) -> str:
        return self.sheet.cell(row, self.names[0])

    def rows_by(self, key: Callable[[int], str]) -> defaultdict[str, set[int]]:
        rows = defaultdict(set)
        for row in self.ids:
            rows[key(row)].add(row)
        return rows

    def fill(self, students: Sequence[GradedStudent]) -> Filled:
        matches = self._matches(students)
        claims = Counter(row for rows in matches for row in rows)
        graded, pairs, unmatched, held = dict[int, GradedStudent](), [], [], []
        for student, rows in zip(students, matches, strict=True):
            disputed = [self.name(row) for row in sorted(rows) if claims[row] > 1]
            pairs.append((student, set() if disputed else rows))
            if disputed:
                held.append(f"{student.label}: other work is also for the row of {disputed[0]}.")
            elif student.unmarked:
                held.append(f"{student.label}: {student.unmarked[0].name} is not marked yet.")
            elif student.excused and not self.excused:
                held.append(f"{student.label} is excused.")
            elif student.has_score or student.excused:
                graded |= dict.fromkeys(rows, student)
                unmatched += [] if rows else [student.label]

        replaced, kept, untouched = [], [], []
        for row, own_id in self.ids.items():
            who, before = f"{self.name(row)} ({own_id})", self.earlier(row)
            if row not in graded:
                untouched.append(who)
                continue
            grade = self.grade(graded[row])
            # A word is a person's decision, such as EX for excused.
            if any(map(str.isalpha, before)) and not graded[row].excused:
                kept.append(f"{who}: {before}, though the work earns {grade}")
                del graded[row]
            elif before not in ("", "-", grade) and (number(before) or 0) != number(grade):
                replaced.append(f"{who}: {before} becomes {grade}")
        content = to_csv(self.table(graded)).encode()
        names = self.upload_names(pairs)
        return Filled(content, len(graded), replaced, kept, unmatched, untouched, held, names)

    def with_lateness(self, students: Sequence[GradedStudent]) -> list[GradedStudent]:
        delays = (min(map(self.seconds_late, rows), default=0) for rows in self._matches(students))
        return [
            replace(student, late=True, seconds_late=delay) if delay else student
            for student, delay in zip(students, delays, strict=True)
        ]

    def _matches(self, students: Sequence[GradedStudent]) -> list[set[int]]:
        """Each student's rows: as the platform knows them, or by a name that only one row has."""
        by_name = defaultdict(set)
        for row in self.ids:
            for text in filter(None, (self.sheet.cell(row, column) for column in self.names)):
                by_name[folded(text)].add(row)
                by_name[folded(text.partition("@")[0])].add(row)
        by_name[""] = set()

        def named_rows(student: GradedStudent) -> set[int]:
            login = student.id if student.platform in ("", "Blackboard") else ""
            rows = by_name[folded(login)] or by_name[folded(student.name)]
            return rows if len(rows) == 1 else set()

        own = iter(self.own_rows([one for one in students if one.platform == self.platform]))
        found = [next(own) if s.platform == self.platform else named_rows(s) for s in students]
        # A roster's row for someone with no work must not dispute the row of a group's member.
        taken = {
            row for s, rows in zip(students, found, strict=True) if not s.missing for row in rows
        }
        return [
            rows - taken if s.missing else rows for s, rows in zip(students, found, strict=True)
        ]


def number(text: str) -> float | None:
    if match := _NUMBER.fullmatch(text):
        return float(re.sub(r"\D", "", match[1]) + "." + (match[2] or "0"))
    return None


def maximum_of(cells: set[str]) -> float | None:
    """The one number in these cells. Canvas writes 0 for an assignment that has no points."""
    values = set(map(number, cells))
    if len(values) > 1 or None in values:
        found = " and ".join(map(repr, sorted(cells)))
        raise UserError(f"the assignment's maximum should be a number like 12.5, not {found}.")
    return values.pop() or None


def choose_column(titles: list[str], candidates: list[int], wanted: str | None) -> int:
    found = candidates
    if wanted:
        text = wanted.casefold()
        lower = {at: titles[at].casefold() for at in candidates}
        exact = [at for at, title in lower.items() if text in (title, title.rpartition(" (")[0])]
        found = exact or [at for at, title in lower.items() if text in title]
    if len(found) != 1:
        choices = ", ".join(repr(titles[at]) for at in found or candidates)
        raise UserError(f"say with --column which of these to fill in: {choices}.")
    return found[0]
