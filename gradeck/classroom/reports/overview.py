"""What a class got right and wrong. Every figure keeps the students behind it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from gradeck.classroom.model import GradedStudent, Item
from grader.results import Verdict

BANDS = 10
DOUBTFUL_SHARE, DOUBTFUL_STUDENTS = 0.6, 4

Students = Sequence[GradedStudent]
"""Below, a student is a position in this list."""


@dataclass(frozen=True)
class Group:
    """Failed tasks that have something in common, each with its student."""

    members: list[tuple[int, Verdict]]

    @property
    def example(self) -> Verdict:
        return self.members[0][1]

    @property
    def students(self) -> list[int]:
        return list(dict.fromkeys(student for student, _ in self.members))

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(task.helper or task.name for _, task in self.members))

    def by_slip(self) -> list["Group"]:
        return _grouped(self.members, lambda task: task.slips and task.slips[0].kind)

    def by_line(self) -> list["Group"]:
        """Those who wrote the same line, and need the same edit."""
        return _grouped(self.members, lambda t: (*((s.location.text, s.edit) for s in t.slips),))

    def by_results(self) -> list["Group"]:
        groups = _grouped(self.members, lambda task: task.behaviour)
        return [group for group in groups if len(group.students) > 1]


def whole_percent(share: float) -> int:
    """Rounded down, so that a score is shown in the band that counts it."""
    return int(round(100 * share, 6))


def distribution(students: Students) -> list[list[int]]:
    """Who scored in each tenth of the range. Full marks count in the last."""
    bands: list[list[int]] = [[] for _ in range(BANDS)]
    for position, student in enumerate(students):
        if student.has_score:
            bands[min(whole_percent(student.share) * BANDS // 100, BANDS - 1)].append(position)
    return bands


def statuses(students: Students) -> dict[Item, dict[str, list[int]]]:
    """Who got each verdict on each task."""
    found: dict[Item, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, task in _verdicts(students):
        found[task.exercise, task.name][task.status].append(position)
    return found


def common_mistakes(students: Students) -> list[Group]:
    """Commonest first. A task that fails through its helper is counted where the helper is."""
    failed = [pair for pair in _verdicts(students) if pair[1].status != "passed"]
    blamed = {(student, task.name) for student, task in failed}
    own = [(student, task) for student, task in failed if (student, task.helper) not in blamed]
    return _grouped([pair for pair in own if pair[1].status != "todo"], _cause)


def doubts(students: Students) -> dict[str, list[int]]:
    """A sentence on each task where most of the class agrees against the reference, with who."""
    tried = [pair for pair in _verdicts(students) if pair[1].status != "todo"]
    attempts = Counter(task.name for _, task in tried)
    failed = [(student, task) for student, task in tried if task.status == "failed"]
    found = {}
    for group in _grouped(failed, lambda task: task.behaviour and (task.name, task.behaviour)):
        name, agreeing = group.example.name, len(group.students)
        if agreeing >= max(DOUBTFUL_STUDENTS, DOUBTFUL_SHARE * attempts[name]):
            said = f"{agreeing:,} of the {attempts[name]:,} who attempted {name}"
            found[f"{said} give the same other results."] = group.students
    return found


def _cause(task: Verdict) -> Hashable:
    if task.mistake:
        return "mistake", task.helper or task.name, task.mistake
    if task.slips:
        return "slip", task.name, task.slips[0].kind
    if task.status == "failed":
        return "other", task.name
    return "error", task.message  # one missing import is one mistake, however many tasks it stops


def _verdicts(students: Students) -> Iterable[tuple[int, Verdict]]:
    for position, student in enumerate(students):
        if student.result and not student.excused:
            yield from ((position, task) for task in student.result.tasks)


def _grouped(members: list[tuple[int, Verdict]], key: Callable[[Verdict], Hashable]) -> list[Group]:
    """The largest first. A task with an empty key is in no group."""
    found = defaultdict(list)
    for member in members:
        if shared := key(member[1]):
            found[shared].append(member)
    return sorted(map(Group, found.values()), key=lambda group: -len(group.students))
