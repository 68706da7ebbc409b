"""A class with faults among its submissions, and an audit of the marks that it was given."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.cohort.downloads import handed_in, zipped
from benchmarks.cohort.faults import FAULTS, Fault, script
from benchmarks.cohort.styles import own_version

EXERCISES = ("activations", "delta_rule")
FUNCTIONS = 8
# No other function calls these, though gradient checks difference `relu` and `mse`.
VICTIMS = ("relu", "mse", "tanh_prime", "delta_rule_step")
SOUND = Fault("none", lambda code, _: script(code))


@dataclass(frozen=True)
class Member:
    id: int
    fault: Fault
    victim: str


def enrol(size: int, every: int) -> list[Member]:
    """One in `every` has a fault. Each time that a fault comes round, it hits another function."""
    members = []
    for position in range(size):
        turn, kind = divmod(position // every, len(FAULTS))
        fault = SOUND if position % every else FAULTS[kind]
        members.append(Member(1000 + position, fault, VICTIMS[(turn + kind) % len(VICTIMS)]))
    return members


def write_download(path: Path, members: list[Member]) -> None:
    entries: dict[str, str | bytes] = {}
    for member in members:
        code = "\n\n".join(own_version(member.id, exercise) for exercise in EXERCISES)
        files = member.fault.files(code, member.victim)
        entries.update(handed_in(member.id, files, platform=member.id + member.id // 30))
    path.write_bytes(zipped(entries))


def audit(output: Path, members: list[Member]) -> dict[Member, str]:
    """What is wrong with the outcome of each student who did not get exactly their due."""
    students = json.loads((output / "results.json").read_bytes())["students"]
    assert sorted(int(student["id"]) for student in students) == [m.id for m in members]
    by_id = {int(student["id"]): student for student in students}
    found = {member: "; ".join(_errors(member, by_id[member.id])) for member in members}
    return {member: errors for member, errors in found.items() if errors}


def _errors(member: Member, student: dict[str, Any]) -> Iterator[str]:
    fault, tasks = member.fault, student["tasks"]
    if len(tasks) != (0 if fault.refusal else FUNCTIONS):
        yield f"{len(tasks)} functions were graded ({student['problem']})"
    if fault.refusal not in (student["problem"] or ""):
        yield f"the reason given is {student['problem']!r}"
    for task in tasks:
        status = fault.status if task["name"] == member.victim else "passed"
        if (task["status"], task["score"]) != (status, task["max_score"] * (status == "passed")):
            yield f"{task['name']}: {task['status']} with {task['score']}: {task['message']}"
