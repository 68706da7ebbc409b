"""Tries edits on one failing case, the cheapest first.

One that cures it must then pass all the other cases, which played no part in choosing it.
"""

import ast
import math
from functools import partial
from typing import NamedTuple

from grader.diagnosis.line.candidates import Candidate, Candidates
from grader.diagnosis.line.edits.rule import loop_around
from grader.diagnosis.line.source import editable
from grader.diagnosis.line.suspects import Suspects
from grader.diagnosis.line.testing import Patches, Result, Tester
from grader.marking.judge import Marking
from grader.marking.runs import Run

_TIE, _COSTLY, _TIE_IF_COSTLY = 0.05, 2.7, 0.35
"""Cures on two lines are equally good if their costs are this close. High costs are rougher."""
_MAX_BATCH, _WORK_FOR_RIVALS = 32, 80_000
_FAILING_TO_RANK, _PASSING_TO_RANK = 4, 2


class Partial(NamedTuple):
    """An edit that cures a part."""

    rank: float
    first: Candidate
    left: list[Run]


class Round:
    def __init__(
        self,
        tester: Tester,
        marking: Marking,
        symptom: str | None,
        runs: list[Run],
        wrong: list[Run],
        first: Candidate | None = None,
        is_one_line: bool = False,
    ) -> None:
        """With `first`, all edits come on top of that one, and `wrong` is what it leaves wrong."""
        self._tester, self._first = tester, first
        self._run, *self._others = wrong
        self._right = [run for run in runs if all(run is not other for other in wrong)]
        for _ in range(2):  # code that keeps state may be right the first time
            self._before, seen, self._steps = tester.watch(_patches(first), self._run.trial)
            if self._before.is_wrong:
                break
        self._lines = seen.lines
        describe = partial(tester.describe, self._run.calls[0][0], seen)
        units = editable(marking, seen, self._before.has_right_form, describe)
        if not self._before.is_wrong:  # edits would prove nothing
            units = []
        is_straight = units and not (units[0].scope.has_loops or self._before.fault)
        self._needs_count = not (is_straight and tester.has_arrays)
        self._candidates = Candidates(units, symptom, marking.task.forbidden, first, is_one_line)
        self.suspects = Suspects(self._before, units, tester.has_arrays)
        self.cures: list[Candidate] = []
        """The cheapest one, and those on other lines that tie with it."""
        self.partial: list[Partial] = []

    def advance(self, ceiling: float, limit: float) -> None:
        """Goes on up to this cost of an edit, and this much work in all."""
        size, trial = 3, self._run.trial
        while self._tester.work < limit + _WORK_FOR_RIVALS * bool(self.cures):
            size = min(size + 3, _MAX_BATCH) if trial.call else 1
            if not (batch := self._candidates.take(size, ceiling, self._doubt)):
                return
            edits = [_quick_patches(self._first, candidate) for candidate in batch]
            results = self._tester.each_edit(edits, trial, self._steps_for(*batch))
            for candidate, result in zip(batch, results, strict=True):
                if candidate.cost > ceiling or any(candidate.place == c.place for c in self.cures):
                    continue
                if not self._first:
                    self.suspects.note(candidate, result)
                if result.is_wrong:
                    self._learn_from(candidate, result)
                elif self._is_confirmed(candidate):
                    least = min(cure.cost for cure in (*self.cures, candidate))
                    ceiling = least + (_TIE if least < _COSTLY else _TIE_IF_COSTLY)
                    self.cures = [c for c in (*self.cures, candidate) if c.cost <= ceiling]
                    self._candidates.forget_doubts()  # a rival must get a fair try

    def rank_lines(self) -> None:
        """From now on, the statements whose edits come nearest to the right results go first."""
        wrong = self._others[:_FAILING_TO_RANK] or [self._run]
        trials = [run.trial for run in (*wrong, *self._right[:_PASSING_TO_RANK])]
        before = [self._tester.result_of(run).distance for run in wrong]

        def error_left(candidate: Candidate) -> float:
            after = self._tester.each_trial(_patches(candidate), trials, self._steps_for(candidate))
            shares = [
                0 if not now.is_wrong else min(now.distance / was, 2) if 0 < was < math.inf else 1
                for now, was in zip(after, before, strict=False)
            ]
            return sum(shares) / len(shares) + sum(a.is_wrong for a in after[len(wrong) :]) / 2

        if self._run.trial.call:
            self.suspects.rank(error_left)

    def _steps_for(self, *candidates: Candidate) -> int:
        """Counting slows a call by a third, and code with no loop needs none."""
        texts = (candidate.edit.text for candidate in (self._first, *candidates) if candidate)
        return self._steps if self._needs_count or "while" in texts else 0

    def _doubt(self, candidate: Candidate) -> float:
        if self.cures:  # a cheaper cure on the same line would only be another way to say it
            return math.inf if any(candidate.place == cure.place for cure in self.cures) else 0
        return self.suspects.doubt(candidate)

    def _learn_from(self, candidate: Candidate, after: Result) -> None:
        before = self._before
        if self._first or (before.has_right_form and before.flaws.keys() == {()}):
            return  # a result in one piece has no parts to cure
        if after.fault:
            goes_on = before.fault and after.fault.line > before.fault.line
            doubt = 2.0 if goes_on and not after.is_out_of_steps else None
        elif after.flaws.keys() < before.flaws.keys():
            doubt = -1
            self._candidates.repeat(candidate, 0)
        elif after.has_right_form and not before.has_right_form:
            doubt = 1
        else:
            doubt = 1.5 if before.fault or (_is_none(before) and not _is_none(after)) else None
        if doubt is not None:
            left = [self._run, *self._others]
            self.partial.append(Partial(candidate.cost + doubt, candidate, left))

    def _is_confirmed(self, candidate: Candidate) -> bool:
        patches = _patches(self._first, candidate)

        def still_wrong(runs: list[Run]) -> list[Run]:
            again = self._tester.each_trial(
                patches, [run.trial for run in runs], self._steps_for(candidate)
            )
            return [run for run, result in zip(runs, again, strict=True) if result.is_wrong]

        if self._tester.is_spent:
            return False
        # A case that refutes one edit is likely to refute the next, so it moves to the front.
        if harmed := still_wrong(self._right[:1]) or still_wrong(self._right[1:]):
            self._right.sort(key=lambda run: run is not harmed[0])
            return False
        if (left := still_wrong(self._others)) and not self._first:
            rank = candidate.cost + 2 * len(left) / (len(self._others) + 1) - 1
            self.partial.append(Partial(rank, candidate, left))
        return not left and not self._goes_round(candidate, patches)

    def _goes_round(self, candidate: Candidate, patches: Patches) -> bool:
        """Whether it leaves a loop's work undone, as sorting the input of a sort would."""
        unit, statement = candidate.unit, candidate.statement
        is_plain = isinstance(statement, ast.Assign | ast.For) and "\n" not in candidate.edit.text
        if self._tester.has_arrays or not is_plain or loop_around(unit, statement):
            return False
        inside = (n for n in unit.nodes if isinstance(n, ast.Assign) and loop_around(unit, n))
        wanted = self._lines & {(unit.patch.path, node.lineno) for node in inside}
        trials = [run.trial for run in (self._run, *self._others, *self._right)]
        return bool(wanted and wanted - self._tester.lines_run(patches, trials))


def _patches(*candidates: Candidate | None) -> Patches:
    by_unit: dict[object, list[Candidate]] = {}
    for candidate in filter(None, candidates):
        by_unit.setdefault(candidate.unit.patch, []).append(candidate)
    return tuple(same[0].unit.patched([c.edit for c in same]) for same in by_unit.values())


def _quick_patches(first: Candidate | None, last: Candidate) -> Patches:
    if not first or first.unit.patch == last.unit.patch:
        edits = [first.edit, last.edit] if first else [last.edit]
        if patch := last.unit.filled(edits, last.statement):
            return (patch,)
    return _patches(first, last)


def _is_none(result: Result) -> bool:
    return () in result.flaws and result.flaws[()].form == "None"
