"""Looks for the cheapest edit, or pair of edits, that makes a task pass its public cases.

Edits are screened on one failing case. One that cures it must then pass all the others, which
played no part in choosing it.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grader.course.syllabus import Syllabus
from grader.diagnosis.explain import has_one_answer, most_telling_first
from grader.diagnosis.line.candidates import Candidate, Candidates
from grader.diagnosis.line.source import editable
from grader.diagnosis.line.testing import Patches, Tester, WorkerEnded, is_out_of_steps
from grader.marking.compare import WrongForm
from grader.marking.judge import Marking
from grader.marking.key import Key
from grader.marking.runs import Run, changed_arguments
from grader.results import Slip, Verdict

_BUDGET = 320_000
"""Units of work for one task: see `testing.py`."""
_SHARE_OF_SINGLE_EDITS, _SHARE_OF_EACH_PAIR = 0.8, 0.2
_SHARE_OF_TIME = 0.4
"""Of a task's CPU time. It stops an edit that hangs inside a library, where no step counts."""
_MAX_COST, _MAX_COST_OF_A_PAIR, _MAX_COST_IN_A_PAIR = 7, 6.5, 3.7
_MAX_FIRST_EDITS = 4
_TOO_LARGE = ("MemoryError", "OverflowError: the result")
_TIE = 0.05
"""If edits on two lines both cure the code, and their costs are this close, neither is shown."""


def with_line(key: Key, marking: Marking, verdict: Verdict, effort: float) -> Verdict:
    """The verdict with its slips, if any are found. The worker must mark nothing afterwards."""
    if not _is_worth_a_search(marking, verdict) or has_one_answer(key.syllabus, marking.task):
        return verdict
    runs = most_telling_first(marking.runs)
    error = next((run.fault.text.partition(":")[0] for run in runs if run.fault), None)
    if verdict.status == "timeout":  # the cases after the one that hung were never tried
        runs.sort(key=lambda run: run is not next(r for r in marking.runs if r.fault))
    try:
        marking.runner.begin(_SHARE_OF_TIME)
        with warnings.catch_warnings(action="ignore"):  # measures meet odd results
            slips = _Search(key.syllabus, marking, runs, verdict.mistake or error, effort).slips()
    except (WorkerEnded, Exception):  # whatever the code is like, advice must not cost a verdict
        return verdict
    if not slips:
        return verdict
    message, stopped = verdict.message, verdict.location
    if stopped and str(stopped) not in (str(slip.location) for slip in slips):
        message += f" It stops in {stopped}."
    # A general hint is a guess at where to look, which is now known.
    is_known = any(known.id == verdict.mistake for known in key.known_mistakes(marking.task))
    hint = verdict.hint if is_known else ""
    return replace(verdict, message=message, hint=hint, location=slips[0].location, slips=slips)


def _is_worth_a_search(marking: Marking, verdict: Verdict) -> bool:
    """Not beside a helper that is wrong, as an edit could only make up for it."""
    faults = [run.fault for run in marking.runs if run.fault]
    return (
        verdict.status not in ("passed", "todo")
        and marking.is_public
        and not (marking.obstacle or marking.forbidden or verdict.mistake == "wrong-helper")
        and all(helper.name in marking.runner.stubs for helper in marking.helpers)
        and all(fault.kind == "exception" or "CPU time" in fault.text for fault in faults)
        and not any(fault.text.startswith(_TOO_LARGE) for fault in faults)
        # On one input alone, nothing could confirm an edit.
        and len({call.packed for run in marking.runs for call, _ in run.calls}) > 1
    )


@dataclass
class _Findings:
    cures: list[Candidate] = field(default_factory=list)
    """The cheapest on each line."""
    partial: list[tuple[float, Candidate, list[Run]]] = field(default_factory=list)
    """Edits that cure a part, each with a rank and the runs that it leaves wrong."""


class _Search:
    def __init__(
        self,
        syllabus: Syllabus,
        marking: Marking,
        runs: list[Run],
        symptom: str | None,
        effort: float,
    ) -> None:
        self._marking, self._runs, self._symptom = marking, runs, symptom
        self._tester, self._budget = Tester(syllabus, marking.runner), effort * _BUDGET
        self._may_change = {*marking.task.may_change}
        if not all(run.passed for run in runs):  # a changed argument is then a slip of its own
            self._may_change.update(changed_arguments(marking.task, runs))

    def slips(self) -> tuple[Slip, ...]:
        wrong = list(filter(self._is_wrong, self._runs))
        found = self._round(wrong, None) if wrong else _Findings()
        if found.cures:
            return self._as_slips(found.cures) if len(found.cures) == 1 else ()
        firsts = [entry for entry in found.partial if entry[1].cost <= _MAX_COST_IN_A_PAIR]
        for _, first, left in sorted(firsts, key=lambda entry: entry[:2])[:_MAX_FIRST_EDITS]:
            if self._tester.work < self._budget and (cures := self._round(left, first).cures):
                return self._as_slips([first, *cures]) if len(cures) == 1 else ()
        return ()

    def _is_wrong(self, run: Run) -> bool:
        return not run.passed or bool(run.changed - self._may_change)

    def _round(self, wrong: list[Run], first: Candidate | None) -> _Findings:
        """Tries edits, on top of `first`, until the cheapest cure and its rivals are known."""
        tester, found = self._tester, _Findings()
        trial = min(wrong, key=lambda run: (not run.trial.call, len(run.calls) > 4)).trial
        before = tester.watch(_patches(first), trial)
        if not self._is_wrong(before):
            return found  # it depends on chance, or on earlier calls
        parts = _wrong_parts(before)
        has_right_form = not before.fault and not any(parts.values())
        units = editable(self._marking, tester.seen, has_right_form)
        candidates = Candidates(units, self._symptom, self._marking.task.forbidden, first)
        others = [run for run in wrong if run.trial is not trial]
        right = [run for run in self._runs if all(run.trial is not w.trial for w in wrong)]
        ceiling, limit = _MAX_COST + 0.0, self._budget
        if first:
            ceiling = min(_MAX_COST_OF_A_PAIR - first.cost, _MAX_COST_IN_A_PAIR)
            limit = min(limit, tester.work + limit * _SHARE_OF_EACH_PAIR)
        size = 3
        while tester.work < limit and (batch := candidates.take(size, ceiling)):
            size = min(2 * size, 24) if trial.call else 1
            edits = [_patches(first, candidate) for candidate in batch]
            runs = tester.each_edit(edits, trial)
            for candidate, patches, run in zip(batch, edits, runs, strict=True):
                if candidate.cost > ceiling or candidate.place in (c.place for c in found.cures):
                    continue
                if self._is_wrong(run):
                    left = _wrong_parts(run)
                    if tester.seen.shapes and not (run.fault or before.fault):
                        candidates.note(candidate, not left.keys() <= parts.keys())
                    if (doubt := _doubt(before, parts, run, left)) is not None:
                        found.partial.append((candidate.cost + doubt, candidate, [run, *others]))
                elif tester.work < 2 * self._budget and self._harms_none(patches, right):
                    again = tester.each_trial(patches, [other.trial for other in others])
                    if still := list(filter(self._is_wrong, again)):
                        rank = candidate.cost + 2 * len(still) / len(wrong) - 1
                        found.partial.append((rank, candidate, still))
                    else:
                        found.cures.append(candidate)
                        ceiling = min(ceiling, candidate.cost + _TIE)
            if found.partial and not first:
                limit = self._budget * _SHARE_OF_SINGLE_EDITS
        return found

    def _harms_none(self, patches: Patches, right: list[Run]) -> bool:
        """A case that refutes one edit is likely to refute the next, so it moves to the front."""
        for cases in (right[:1], right[1:]):
            runs = self._tester.each_trial(patches, [run.trial for run in cases])
            if refuting := next(filter(self._is_wrong, runs), None):
                right.sort(key=lambda run: run.trial is not refuting.trial)
                return False
        return True

    def _as_slips(self, cures: Sequence[Candidate]) -> tuple[Slip, ...]:
        slips = []
        for cure in sorted(cures, key=lambda cure: cure.place):
            location = self._marking.runner.program.sources.locate(*cure.place)
            if not location:
                return ()
            location = replace(location, span=cure.unit.columns(cure.edit, location.text))
            edit = cure.unit.shown(other.edit for other in cures if other.place == cure.place)
            slips.append(Slip(cure.rule.kind, cure.rule.sentence, location, edit))
        return tuple(slips)


def _patches(*candidates: Candidate | None) -> Patches:
    by_unit: dict[object, list[Candidate]] = {}
    for candidate in filter(None, candidates):
        by_unit.setdefault(candidate.unit.patch, []).append(candidate)
    return tuple(same[0].unit.patched(c.edit for c in same) for same in by_unit.values())


def _wrong_parts(run: Run) -> dict[object, bool]:
    """Each part of the result that is wrong, and whether even its form is."""
    if run.fault or not run.trial.call:
        return {measure.name: False for measure in run.missed}
    differences = run.trial.comparer.differences(run.value, run.trial.expected)
    return {part.where: isinstance(part, WrongForm) for part in differences}


def _doubt(
    before: Run, parts: dict[object, bool], after: Run, left: dict[object, bool]
) -> float | None:
    """None unless an edit cures a part of one case. Otherwise, how weak that evidence is."""
    if after.fault:
        goes_on = before.fault and after.fault.line > before.fault.line
        return 2 if goes_on and not is_out_of_steps(after) else None
    gains_form = any(parts.values()) and not any(left.values())
    if before.fault or gains_form or (before.value is None and after.value is not None):
        return 1 if gains_form or not any(left.values()) else 1.5
    return -1 if left.keys() < parts.keys() else None
