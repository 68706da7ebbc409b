"""Looks for the cheapest edit, or pair of edits, that makes a task pass its public cases.

If there is none, the edits that were tried may still single out a line.
"""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from grader.diagnosis.explain import has_one_answer
from grader.diagnosis.line.candidates import Candidate
from grader.diagnosis.line.rounds import Partial, Round
from grader.diagnosis.line.testing import Tester, WorkerEnded
from grader.diagnosis.symptoms import most_telling_first
from grader.marking.judge import Marking
from grader.marking.key import Key
from grader.marking.runs import Run, changed_arguments
from grader.results import Slip, Verdict

_BUDGET = 330_000
"""Units of work for one task: see `testing.py`."""
_SHARE_OF_TIME = 0.4
"""Of a task's CPU time. It stops an edit that hangs inside a library, where no step counts."""
_CHEAP, _MAX_COST = 1.75, 9
_MAX_COST_OF_A_PAIR, _MAX_COST_IN_A_PAIR, _MAX_COST_ON_ONE_LINE = 6.5, 3.7, 5
_STAGES = ((4, 0.25), (5.5, 0.5), (_MAX_COST, 0.72))
"""Up to which cost, and to which share of the budget, single edits go on between rankings."""
_MAX_FIRST_EDITS, _SHARE_OF_EACH_PAIR = 4, 0.08
_OR_ELSE = "Or the slip is here: one of the two changes is enough."
_TOO_LARGE = ("MemoryError", "OverflowError: the result")


class _Found(NamedTuple):
    cure: Sequence[Candidate] = ()
    """The edits that make the task pass together."""
    rival: Candidate | None = None
    """An edit on another line that does so alone, and is as likely."""
    likeliest: tuple[str, int] | None = None
    """The line that stands out, if there is no cure."""


def with_line(key: Key, marking: Marking, verdict: Verdict, effort: float) -> Verdict:
    """The verdict with its slips or its likeliest line, if any are found."""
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
            found = _Search(key, marking, runs, verdict.mistake or error, effort).found()
        slips = _slips(marking, found.cure)
        rivals = _slips(marking, [found.rival] if found.rival else [])
    except (WorkerEnded, Exception):  # whatever the code is like, advice must not cost a verdict
        return verdict
    finally:
        marking.runner.close()  # edited code may have left anything behind
    if found.likeliest and not verdict.location:
        place = marking.runner.program.sources.locate(*found.likeliest)
        said = f" The likeliest cause is line {place.line}." if place else ""
        return replace(verdict, message=verdict.message + said, location=place)
    if not slips:
        return verdict
    slips += tuple(replace(slip, sentence=_OR_ELSE, is_alternative=True) for slip in rivals)
    message, stopped = verdict.message, verdict.location
    if stopped and str(stopped) not in (str(slip.location) for slip in slips):
        message += f" It stops in {stopped}."
    # For a wrong value, a general hint is a guess at where to look, which is now known.
    is_known = any(known.id == verdict.mistake for known in key.known_mistakes(marking.task))
    hint = verdict.hint if is_known or stopped else ""
    location = stopped if rivals else slips[0].location
    return replace(verdict, message=message, hint=hint, location=location, slips=slips)


def _slips(marking: Marking, cure: Sequence[Candidate]) -> tuple[Slip, ...]:
    slips = []
    for part in sorted(cure, key=lambda part: (part.place, part.edit.span)):
        location = marking.runner.program.sources.locate(*part.place)
        if not location:
            return ()
        location = replace(location, span=part.unit.columns(part.edit, location.text))
        edit = part.unit.shown([other.edit for other in cure if other.place == part.place])
        slips.append(Slip(part.rule.kind, part.rule.sentence, location, edit))
    return tuple(slips)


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
        self._marking, self._runs, self._symptom = marking, runs, symptom
        self._budget, self._is_whole = effort * _BUDGET, effort >= 1
        may_change = {*marking.task.may_change}
        if not all(run.passed for run in runs):  # a changed argument is then a slip of its own
            may_change.update(changed_arguments(marking.task, runs))
        self._tester = Tester(key.syllabus, marking.runner, may_change, 2 * self._budget)

    def found(self) -> _Found:
        """Cheap edits, cheap pairs, most other edits, other pairs, and then the remaining edits."""
        wrong = list(filter(self._tester.is_wrong, self._runs))
        if not wrong:
            return _Found()
        wrong.sort(key=lambda run: (not run.trial.call, len(run.calls) > 4))
        singles = Round(self._tester, self._marking, self._symptom, self._runs, wrong)
        if found := self._single(singles, _CHEAP, 1):
            return found
        # Whole numbers and truth values are too often right by chance for this.
        cheap = (p for p in singles.partial if max(p.rank, p.first.cost) <= _CHEAP)
        if self._tester.has_arrays and (found := self._pair(cheap, _CHEAP, 1)):
            return found
        for ceiling, share in _STAGES:
            if found := self._single(singles, ceiling, share):
                return found
            singles.rank_lines()
        near = (Partial(rank, first, wrong) for rank, first in singles.suspects.nearest())
        parts = (p for p in singles.partial if p.first.cost <= _MAX_COST_IN_A_PAIR)
        return (
            self._pair(near, _MAX_COST_ON_ONE_LINE, 0.85, is_one_line=True)
            or self._pair(parts, _MAX_COST_IN_A_PAIR, 1)
            or self._single(singles, _MAX_COST, 1)
            or _Found(likeliest=singles.suspects.likeliest() if self._is_whole else None)
        )

    def _single(self, singles: Round, ceiling: float, share: float) -> _Found | None:
        singles.advance(ceiling, share * self._budget)
        match sorted(singles.cures):
            case []:
                return None
            case [cure, *rivals] if len(rivals) < 2:
                return _Found([cure], rivals[0] if rivals else None)
        return _Found()

    def _pair(
        self, firsts: Iterable[Partial], ceiling: float, share: float, is_one_line: bool = False
    ) -> _Found | None:
        tester, work = self._tester, self._budget * _SHARE_OF_EACH_PAIR / (1 + is_one_line)
        for _, first, left in sorted(firsts, key=lambda p: p[:2])[:_MAX_FIRST_EDITS]:
            if tester.work >= share * self._budget:
                break
            pair = Round(tester, self._marking, self._symptom, self._runs, left, first, is_one_line)
            most = ceiling if is_one_line else min(ceiling, _MAX_COST_OF_A_PAIR - first.cost)
            pair.advance(most, tester.work + work)
            if pair.cures:
                return _Found([first, *pair.cures] if len(pair.cures) == 1 else ())
        return None
