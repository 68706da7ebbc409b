"""Who on a roster handed in each entry of a download. A doubtful entry is given to nobody."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gradeck.classroom.platforms import moodle
from gradeck.classroom.platforms.names import words
from gradeck.classroom.platforms.roster import Enrolment, identity
from gradeck.classroom.platforms.students import Student

_WORD = re.compile(r"[^\s_.,()\[\]-]+")
_STUDENT_NUMBER = re.compile(r"(?i)[a-z]{0,3}\d{5,}")


@dataclass(frozen=True)
class Matched:
    students: list[Student]
    absent: list[Enrolment]
    """Those on the roster who handed in nothing."""
    unknown: list[str]
    """Entries that were not matched, each with the reason."""


def with_roster(students: Sequence[Student], roster: Sequence[Enrolment]) -> Matched:
    """An entry takes the roster's name and, unless it has a platform's, the roster's id."""
    index = _Index(roster, [student.name for student in students if not student.platform])
    found = [index.candidates(student) for student in students]
    claims = Counter(person for people in found if len(people) == 1 for person in people)
    matched, unknown = [], []
    for student, people in zip(students, found, strict=True):
        who = " or ".join(sorted(f"{person.name} ({person.id})" for person in people))
        if not people:
            unknown.append(f"{student.name} is not on the roster.")
        elif len(people) > 1:
            unknown.append(f"{student.name} may be {who}.")
        elif claims[person := next(iter(people))] > 1:
            unknown.append(f"{student.name} is one of several entries of {who}.")
        elif student.platform == moodle.NAME:  # its worksheet finds people by their own spelling
            student = replace(student, enrolment=person)
        else:
            student = replace(
                student, name=person.name, id=student.id or person.id, enrolment=person
            )
        matched.append(student)
    present = set[Enrolment]().union(*found)
    return Matched(matched, [person for person in roster if person not in present], unknown)


class _Index:
    def __init__(self, roster: Sequence[Enrolment], folders: Sequence[str]) -> None:
        self._by_login = defaultdict[str, set[Enrolment]](set)
        self._by_name = defaultdict[str, set[Enrolment]](set)
        for person in roster:
            for login in (person.id, person.email, person.email.partition("@")[0], *person.logins):
                self._by_login[identity(login)].add(person)
            for name in _spellings(person.name):
                self._by_name[name].add(person)
        self._by_login[""], self._by_name[""] = set(), set()
        cuts = [(name.casefold(), _WORD.finditer(name.casefold())) for name in folders]
        spans = [(name, word) for name, found in cuts for word in found]
        self._starts = _shared([name[: word.start()] for name, word in spans], len(folders))
        self._ends = _shared([name[word.end() :] for name, word in spans], len(folders))

    def candidates(self, student: Student) -> set[Enrolment]:
        if student.platform:
            # A platform's own id may be another person's on the roster, so it only parts namesakes.
            named = self._by_name["".join(words(student.name))]
            own = named & self._by_login[identity(student.id)]
            return self._by_login[identity(student.entries[0][0].login)] or own or named
        for part in self._own_parts(student.name.casefold()):
            if people := self._by_login[identity(part)] or self._by_name["".join(words(part))]:
                return people
        numbers = filter(_STUDENT_NUMBER.fullmatch, _WORD.findall(student.name))
        return set[Enrolment]().union(*(self._by_login[identity(text)] for text in numbers))

    def _own_parts(self, name: str) -> list[str]:
        """The name without what most of the class has before or after theirs, longest first."""
        starts = [start for start in self._starts if name.startswith(start)]
        ends = [end for end in self._ends if name.endswith(end)]
        parts = {name[len(start) : len(name) - len(end)] for start in starts for end in ends}
        return sorted(parts, key=lambda part: (-len(part), part))


def _shared(affixes: list[str], folders: int) -> set[str]:
    return {"", *(text for text, number in Counter(affixes).items() if number > folders / 2)}


def _spellings(name: str) -> Iterator[str]:
    """`janedoe` and `doejane`, whichever the roster has first."""
    parts = words(name)
    return ("".join(parts[cut:] + parts[:cut]) for cut in range(len(parts)))
