"""Looks for the cheapest edit, or pair of edits, that makes a task pass its public cases.

Edits are screened on one failing case. One that cures it must then pass all the others, which
played no part in choosing it.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from grader.diagnosis.explain import has_one_answer, most_telling_first
from grader.diagnosis.line.candidates import Candidate, Candidates
from grader.diagnosis.line.source import editable
from grader.diagnosis.line.testing import Patches, Tester, WorkerEnded, is_out_of_steps
from grader.marking.compare import WrongForm
from grader.marking.judge import Marking
from grader.marking.key import Key
from grader.marking.runs import Run, changed_arguments
from grader.results import Slip, Verdict

_BUDGET = 350_000
"""Units of work for one task: see `testing.py`."""
_SHARE_OF_SINGLE_EDITS, _SHARE_OF_EACH_PAIR = 0.8, 0.2
_SHARE_OF_TIME = 0.4
"""Of a task's CPU time. It stops an edit that hangs inside a library, where no step counts."""
_CHEAP, _MAX_COST, _MAX_COST_OF_A_PAIR, _MAX_COST_IN_A_PAIR = 1.75, 7, 6.5, 3.7
_MAX_FIRST_EDITS = 4
_TOO_LARGE = ("MemoryError", "OverflowError: the result")
_TIE = 0.05
"""If edits on two lines both cure the code, and their costs are this close, neither is shown."""


def with_line(key: Key, marking: Marking, verdict: Verdict, effort: float) -> Verdict:
    """The verdict with its slips, if any are found."""
    marking = replace(marking, runs=[run for run in marking.runs if not run.test])
    if marking.task.has_tests and all(run.passed for run in marking.runs):
        return verdict
    if not _is_worth_a_search(marking, verdict) or has_one_answer(key.syllabus, marking.task):
        return verdict
    runs = most_telling_first(marking.runs)
    error = next((run.fault.text.partition(":")[0] for run in runs if run.fault), None)
    if verdict.status == "timeout":  # the cases after the one that hung were never tried
        runs.sort(key=lambda run: run is not next(r for r in marking.runs if r.fault))
    try:
        marking.runner.begin(_SHARE_OF_TIME)
        with warnings.catch_warnings(action="ignore"):  # measures meet odd results
            slips = _Search(key, marking, runs, verdict.mistake or error, effort).slips()
    except (WorkerEnded, Exception):  # whatever the code is like, advice must not cost a verdict
        return verdict
    finally:
        marking.runner.close()  # edited code may have left anything behind
    if not slips:
        return verdict
    message, stopped = verdict.message, verdict.location
    if stopped and str(stopped) not in (str(slip.location) for slip in slips):
        message += f" It stops in {stopped}."
    # For a wrong value, a general hint is a guess at where to look, which is now known.
    is_known = any(known.id == verdict.mistake for known in key.known_mistakes(marking.task))
    hint = verdict.hint if is_known or stopped else ""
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


class _Search:
    def __init__(
        self, key: Key, marking: Marking, runs: list[Run], symptom: str | None, effort: float
    ) -> None:
        self.marking, self.runs, self.symptom = marking, runs, symptom
        self.tester, self.budget = Tester(key.syllabus, marking.runner), effort * _BUDGET
        self._may_change = {*marking.task.may_change}
        if not all(run.passed for run in runs):  # a changed argument is then a slip of its own
            self._may_change.update(changed_arguments(marking.task, runs))

    def is_wrong(self, run: Run) -> bool:
        return not run.passed or bool(run.changed - self._may_change)

    def slips(self) -> tuple[Slip, ...]:
        """Cheap edits, cheap pairs, all other edits, and then all other pairs."""
        if not (wrong := list(filter(self.is_wrong, self.runs))):
            return ()
        singles, pairs = _Round(self, wrong, None), dict[int, _Round]()
        for ceiling, in_a_pair in ((_CHEAP, _CHEAP), (_MAX_COST, _MAX_COST_IN_A_PAIR)):
            singles.advance(ceiling, self.budget)
            if singles.cures:
                return self._as_slips(singles.cures) if len(singles.cures) == 1 else ()
            if ceiling == _CHEAP and not self.tester.has_arrays:
                continue  # whole numbers and truth values are too often right by chance
            firsts = [p for p in singles.partial if p.rank <= ceiling and p.first.cost <= in_a_pair]
            for _, first, left in sorted(firsts, key=lambda p: p[:2])[:_MAX_FIRST_EDITS]:
                if self.tester.work >= self.budget:
                    break
                pair = pairs[first.number] = pairs.get(first.number) or _Round(self, left, first)
                limit = min(self.budget, self.tester.work + self.budget * _SHARE_OF_EACH_PAIR)
                pair.advance(min(in_a_pair, _MAX_COST_OF_A_PAIR - first.cost), limit)
                if pair.cures:
                    return self._as_slips([first, *pair.cures]) if len(pair.cures) == 1 else ()
        return ()

    def _as_slips(self, cures: Sequence[Candidate]) -> tuple[Slip, ...]:
        slips = []
        for cure in sorted(cures, key=lambda cure: (cure.place, cure.edit.span)):
            location = self.marking.runner.program.sources.locate(*cure.place)
            if not location:
                return ()
            location = replace(location, span=cure.unit.columns(cure.edit, location.text))
            edit = cure.unit.shown(other.edit for other in cures if other.place == cure.place)
            slips.append(Slip(cure.rule.kind, cure.rule.sentence, location, edit))
        return tuple(slips)


class _Partial(NamedTuple):
    """An edit that cures a part."""

    rank: float
    first: Candidate
    left: list[Run]


class _Round:
    """Tries edits on one failing case, on top of `first` if there is one."""

    def __init__(self, search: _Search, wrong: list[Run], first: Candidate | None) -> None:
        self._search, self._tester, self._first = search, search.tester, first
        self._trial = min(wrong, key=lambda run: (not run.trial.call, len(run.calls) > 4)).trial
        self._others = [run for run in wrong if run.trial is not self._trial]
        self._right = [run for run in search.runs if all(run.trial is not w.trial for w in wrong)]
        for _ in range(2):  # code that keeps state may be right the first time
            self._before, seen, self._steps = self._tester.watch(_patches(first), self._trial)
            if is_steady := search.is_wrong(self._before):
                break
        self._parts = _wrong_parts(self._before)
        has_right_form = not self._before.fault and not any(self._parts.values())
        # If the case passes as it is, edits would prove nothing.
        units = editable(search.marking, seen, has_right_form) if is_steady else []
        self._candidates = Candidates(units, search.symptom, search.marking.task.forbidden, first)
        self.cures: list[Candidate] = []
        """The cheapest one, and those on other lines that tie with it."""
        self.partial: list[_Partial] = []

    def advance(self, ceiling: float, limit: float) -> None:
        """Goes on up to this cost of an edit, and this much work in all."""
        size = 3
        while self._tester.work < limit * (_SHARE_OF_SINGLE_EDITS if self.partial else 1):
            size = min(2 * size, 24) if self._trial.call else 1
            if not (batch := self._candidates.take(size, ceiling)):
                return
            edits = [_patches(self._first, candidate) for candidate in batch]
            runs = self._tester.each_edit(edits, self._trial, self._steps)
            for candidate, patches, run in zip(batch, edits, runs, strict=True):
                if candidate.cost > ceiling or candidate.place in (c.place for c in self.cures):
                    continue
                if self._search.is_wrong(run):
                    self._learn_from(candidate, run)
                elif self._is_confirmed(candidate, patches):
                    self.cures.append(candidate)
                    ceiling = min(ceiling, candidate.cost + _TIE)

    def _learn_from(self, candidate: Candidate, run: Run) -> None:
        before, parts = self._before, self._parts
        if self._first or parts == {(): False}:  # a result in one piece has no parts to cure
            return
        left = _wrong_parts(run)
        gains_form = (before.fault or any(parts.values())) and not any(left.values())
        if self._tester.has_arrays and not (run.fault or before.fault):
            self._candidates.note(candidate, does_harm=not left.keys() <= parts.keys())
        if run.fault:
            goes_on = before.fault and run.fault.line > before.fault.line
            doubt = 2.0 if goes_on and not is_out_of_steps(run) else None
        elif left.keys() < parts.keys():
            doubt = -1
        elif gains_form or before.fault or (before.value is None and run.value is not None):
            doubt = 1 if gains_form else 1.5
        else:
            doubt = None
        if doubt is not None:
            self.partial.append(_Partial(candidate.cost + doubt, candidate, [run, *self._others]))

    def _is_confirmed(self, candidate: Candidate, patches: Patches) -> bool:
        def still_wrong(runs: list[Run]) -> list[Run]:
            again = self._tester.each_trial(patches, [run.trial for run in runs], self._steps)
            return list(filter(self._search.is_wrong, again))

        if self._tester.work > 2 * self._search.budget:
            return False
        # A case that refutes one edit is likely to refute the next, so it moves to the front.
        if harmed := still_wrong(self._right[:1]) or still_wrong(self._right[1:]):
            self._right.sort(key=lambda run: run.trial is not harmed[0].trial)
            return False
        if (left := still_wrong(self._others)) and not self._first:
            rank = candidate.cost + 2 * len(left) / (len(self._others) + 1) - 1
            self.partial.append(_Partial(rank, candidate, left))
        return not left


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
