"""Puts the diagnoses in order: the first that fits all the evidence is told."""

from dataclasses import replace

import numpy as np

from grader.authoring import Task
from grader.course.keys.base import Key
from grader.diagnosis import form, probes
from grader.diagnosis.example import first_example
from grader.diagnosis.faults import describe_fault
from grader.diagnosis.findings import Evidence, Finding, Sample
from grader.diagnosis.forward import cross_check
from grader.diagnosis.known import closest
from grader.diagnosis.rules import EXACT_RULES, PLACE_RULES, VALUE_RULES, first_finding
from grader.display import Labels, listing
from grader.marking.attempts import Attempt
from grader.marking.compare import leaves
from grader.marking.marks import changed_arguments
from grader.marking.subjects import Student
from grader.results import Example

_READABLE_SIZE = 60


def explain(
    key: Key, task: Task, attempts: list[Attempt], student: Student
) -> tuple[Finding, list[str], Example | None]:
    """The finding, further sentences, and the case that they speak of."""
    known = closest(attempts, key.lookalikes(task))
    apart = known.apart if known else frozenset()
    ordered = most_telling_first([a for a in attempts if a.trial.check.name not in apart])
    failed = [attempt for attempt in ordered if not attempt.passed]
    samples = [
        Sample(a.trial.call.arguments, a.value, a.trial.expected, a.trial.ruler)
        for a in ordered
        if a.trial.call and not a.fault
    ]
    evidence = Evidence(samples, Labels(task.returns, task.each), task.batch)
    student.begin()
    crossed = cross_check(key.syllabus, task, failed[0], student) if failed else None
    if not failed:
        finding = _changed_arguments(task, attempts)
    elif known:
        finding = first_finding(EXACT_RULES + VALUE_RULES, evidence) or _plainly(evidence, failed)
    else:
        finding = _general(key, task, ordered, evidence, student)
    if known and finding.id != "missing-return":
        cause = known.mistake
        finding = Finding(cause.id, finding.seen, cause.cause, cause.hint, cause.card)
    elif crossed and crossed.consistent and finding.id in (None, "one-part-wrong"):
        finding = replace(finding, id="matches-wrong-forward")
    more = [crossed.sentence] if crossed else []
    if others := sorted({a.trial.check.name for a in attempts if not a.passed} & apart):
        more.append(f"Then look at {listing(list(map(repr, others)))}, where it fails differently.")
    return finding, more, first_example(task, ordered)


def _general(
    key: Key, task: Task, attempts: list[Attempt], evidence: Evidence, student: Student
) -> Finding:
    failed = [attempt for attempt in attempts if not attempt.passed]
    if all(a.value is None and not a.fault for a in attempts):
        return form.NOTHING_RETURNED
    raises = any(attempt.fault for attempt in failed)
    exact = None if raises else first_finding(EXACT_RULES, evidence)
    by_value = first_finding(VALUE_RULES, evidence)
    is_shape_only = by_value and by_value.cause == form.NUMBERS_ARE_RIGHT and not raises
    if is_shape_only or (by_value and by_value.id in ("sign-flipped", "broadcast")):
        exact = exact or by_value  # another convention can look the same, and is rarer
    return (
        exact
        or probes.kept_state(failed[0], student)
        or probes.other_convention(task, attempts, student)
        or by_value
        or (evidence.failing and probes.ignored_argument(task, attempts, student, key))
        or first_finding(PLACE_RULES, evidence)
        or _some_checks(attempts, _plainly(evidence, failed))
    )


def _plainly(evidence: Evidence, failed: list[Attempt]) -> Finding:
    first = failed[0]
    if first.fault:
        return describe_fault(first.fault)
    return Finding(None, evidence.first_fault() if first.trial.call else first.shortfall())


def _some_checks(attempts: list[Attempt], plain: Finding) -> Finding:
    failing = list(dict.fromkeys(a.trial.check.name for a in attempts if not a.passed))
    passing = {a.trial.check.name for a in attempts}.difference(failing)
    if len(failing) > min(len(passing), 2) or any(a.trial.call is None for a in attempts):
        return plain
    seen = f"it passes every check but {listing([repr(name) for name in failing])}"
    return Finding("some-inputs-wrong", seen, plain.seen, "See what sets this input apart.")


def _changed_arguments(task: Task, attempts: list[Attempt]) -> Finding:
    names = changed_arguments(task, attempts)
    hint = "`-=` and `x[i] = ...` write into the caller's array. Make a new one instead."
    seen = f"the result is right, but the caller's {listing(names)} is changed"
    return Finding("argument-changed", seen, hint=hint)


def most_telling_first(attempts: list[Attempt]) -> list[Attempt]:
    """Small cases first. Sides of length 1, equal sides and huge numbers hide a cause."""

    def rank(attempt: Attempt) -> tuple[bool, bool, bool, bool, int]:
        arrays = [array for _, array in leaves(dict(attempt.trial.case))]
        is_special = any(1 in a.shape or len(set(a.shape)) < a.ndim for a in arrays)
        is_huge = any((np.abs(array) > 100).any() for array in arrays if array.ndim)
        size = sum(array.size for array in arrays)
        return attempt.passed, is_huge, size > _READABLE_SIZE, is_special, size

    return sorted(attempts, key=rank)
