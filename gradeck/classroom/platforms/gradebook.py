"""Filling in the sheet that an instructor downloaded: what Canvas's and Moodle's have in common."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from gradeck.classroom.model import GradedStudent, points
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


@dataclass(frozen=True)
class Gradebook(ABC):
    """Rows and columns are given by their positions in the sheet."""

    platform: ClassVar[str]
    advice: ClassVar[str] = ""
    """What to know before uploading the result."""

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
    def table(self, grades: Mapping[int, str]) -> list[list[str]]:
        """What the platform imports, given the grade of each student's row."""

    def is_late(self, row: int) -> bool:
        return False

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
        earned, unmatched = {}, []
        for student, rows in zip(students, matches, strict=True):
            if student.result and rows and all(claims[row] == 1 for row in rows):
                mark = student.share * self.maximum if self.maximum else student.score
                earned.update(dict.fromkeys(rows, points(mark)))
            elif student.result:
                unmatched.append(student.label)

        grades, replaced, kept, untouched = {}, [], [], []
        for row, own_id in self.ids.items():
            who = f"{self.name(row)} ({own_id})"
            grades[row] = before = _with_point(self.sheet.cell(row, self.column))
            if row not in earned:
                untouched.append(who)
            elif any(map(str.isalpha, before)):  # a person's decision, such as EX for excused
                kept.append(f"{who}: {before}, though the work earns {earned[row]}")
            else:
                grades[row] = earned[row]
                if before not in ("", "-") and number(before) != float(earned[row]):
                    replaced.append(f"{who}: {before} becomes {earned[row]}")
        content = to_csv(self.table(grades)).encode()
        return Filled(content, len(earned) - len(kept), replaced, kept, unmatched, untouched)

    def with_lateness(self, students: Sequence[GradedStudent]) -> list[GradedStudent]:
        return [
            replace(student, late=True) if rows and all(map(self.is_late, rows)) else student
            for student, rows in zip(students, self._matches(students), strict=True)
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
        return [next(own) if one.platform == self.platform else named_rows(one) for one in students]


def folded(name: str) -> str:
    """The same for `Núñez, José` and `jose_nunez`."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(sorted(re.findall(r"[^\W_]+", bare)))


def number(text: str) -> float | None:
    if match := _NUMBER.fullmatch(text):
        return float(re.sub(r"\D", "", match[1]) + "." + (match[2] or "0"))
    return None


def _with_point(grade: str) -> str:
    """Platforms read a decimal point in every language, and a comma only in some."""
    return re.sub(r"^(-?\d+),(?!\d{3}$)(\d+)$", r"\1.\2", grade)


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
