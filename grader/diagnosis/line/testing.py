"""Runs edited code in the student's worker, and keeps count of the work that this takes.

Work is counted from lines run and bytes sent, never from a clock, so a busy machine finds the same
line as an idle one. The weights make one unit about a microsecond.
"""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, cycle, pairwise
from typing import NamedTuple

import numpy as np

from grader.course.syllabus import Syllabus
from grader.diagnosis.line.source import has_tensors
from grader.marking.compare import Part, WrongForm, align
from grader.marking.runners import WorkerRunner
from grader.marking.runs import Run, Trial, run_trials
from grader.sandbox.remote import KEPT_BYTES, read_traced
from grader.sandbox.worker.editing import EditedCall, OutOfSteps, OutOfTime, Patch, Trace
from grader.sandbox.worker.messages import Call, Fault, Outcome
from grader.values import Where, as_array, children, kind

Patches = tuple[Patch, ...]
_PER_CALL, _PER_MEASURED_CALL, _PER_QUESTION, _PER_RUNAWAY = 60, 600, 25, 30_000
_PER_CHARACTER, _PER_BYTE = 0.25, 0.015
_PER_STEP, _PER_STEP_WITH_ARRAYS, _PER_STEP_WITH_TENSORS = 0.3, 3, 25
_SPARE_STEPS, _STEPS_AFTER_A_FAULT, _MANY_STEPS, _STEPS_OF_TRAINING = 200, 1500, 30_000, 200_000


class Flaw(NamedTuple):
    """What is wrong with one part of a result."""

    distance: float
    """From the right value: up to 1 for its numbers, and more for its form."""
    form: str = ""
    """What it is, if even its form is wrong."""


class Result(NamedTuple):
    trial: Trial
    fault: Fault | None
    flaws: Mapping[Where, Flaw]

    @property
    def distance(self) -> float:
        return math.inf if self.fault else sum(flaw.distance for flaw in self.flaws.values())

    @property
    def is_wrong(self) -> bool:
        return bool(self.fault or self.flaws)

    @property
    def has_right_form(self) -> bool:
        return not (self.fault or any(flaw.form for flaw in self.flaws.values()))

    @property
    def is_out_of_steps(self) -> bool:
        return bool(self.fault and self.fault.text in (OutOfSteps.__name__, OutOfTime.__name__))


class WorkerEnded(BaseException):
    """Passes through a measure's `except Exception`."""


class Tester:
    def __init__(
        self, syllabus: Syllabus, runner: WorkerRunner, may_change: Collection[str], max_work: float
    ) -> None:
        self._syllabus, self._runner, self._may_change = syllabus, runner, may_change
        self.work, self._max_work = 0.0, max_work
        self.has_arrays = False
        self._per_step, self._usual_steps = _PER_STEP, 0
        self._seen: Trace | None = None
        self._is_timed = False
        self._compiled: set[str] = set()
        self._known: dict[Hashable, tuple[Result, float]] = {}

    @property
    def is_spent(self) -> bool:
        return self.work > self._max_work

    def is_wrong(self, run: Run) -> bool:
        return not run.passed or bool(run.changed.difference(self._may_change))

    def result_of(self, run: Run) -> Result:
        if not run.trial.call:
            return self._measured(run)
        outcome = run.calls[0][1]
        return self._result(run.trial, outcome, _flaws(run.trial, outcome))

    def watch(self, patches: Patches, trial: Trial) -> tuple[Result, Trace, int]:
        """Also gives the number of steps after which an edited call counts as endless."""
        (result,), seen = self._watched(patches, [trial])
        steps = self._usual_steps = 0 if result.is_out_of_steps else seen.steps
        return result, seen, 5 * steps + (_STEPS_AFTER_A_FAULT if result.fault else _SPARE_STEPS)

    def lines_run(self, patches: Patches, trials: Sequence[Trial]) -> set[tuple[str, int]]:
        return self._watched(patches, trials)[1].lines

    def _watched(self, patches: Patches, trials: Sequence[Trial]) -> tuple[list[Result], Trace]:
        seen = self._seen = Trace()
        self._known.clear()
        results = self._results([patches], trials, _MANY_STEPS)
        self._seen = None
        return results, seen

    def describe(self, call: Call, seen: Trace, texts: Iterable[str]) -> None:
        """Adds to `seen` what these expressions hold in a call of the code as it is."""
        asked = tuple(text for text in dict.fromkeys(texts) if text not in seen.kinds)
        self.work += len(asked) * (_PER_QUESTION + self._per_step)
        question = EditedCall((), call.packed, _MANY_STEPS, True, asked, True)
        for reply in self._runner.run_edited([question]):
            outcome, trace, _ = read_traced(reply)
            self.work += trace.steps * self._per_step + _PER_RUNAWAY * _ran_away(outcome)
            seen.kinds |= trace.kinds
            seen.shapes |= trace.shapes

    def each_edit(self, edits: Sequence[Patches], trial: Trial, steps: int) -> list[Result]:
        self._is_timed = not self.has_arrays
        try:
            if trial.call:  # these go in one message
                return self._results(edits, [trial] * len(edits), steps)
            return [self._results([patches], [trial], steps)[0] for patches in edits]
        finally:
            self._is_timed = False

    def each_trial(self, patches: Patches, trials: Sequence[Trial], steps: int) -> list[Result]:
        """A case may just be large. If nothing else fails, those that ran out get more steps."""
        results = self._results([patches], trials, steps and steps + _STEPS_AFTER_A_FAULT)
        most = _STEPS_OF_TRAINING if self.has_arrays else _MANY_STEPS
        for number, result in enumerate(results):
            if result.is_out_of_steps and all(r.is_out_of_steps or not r.is_wrong for r in results):
                (results[number],) = self._results([patches], [result.trial], most)
                if results[number].is_wrong:
                    break
        return results

    def _results(
        self, edits: Sequence[Patches], trials: Sequence[Trial], steps: int
    ) -> list[Result]:
        """Each trial takes the next of the edits."""
        self._edits, self._max_steps = edits, steps
        for patch in chain.from_iterable(edits):
            is_new = patch.source not in self._compiled  # the worker keeps what it has compiled
            self._compiled.add(patch.source)
            self.work += _PER_CHARACTER * (len(patch.filling) + is_new * len(patch.source.lstrip()))
        if not all(trial.call for trial in trials):
            return list(map(self._measured, run_trials(self._syllabus, trials, self)))
        replies = self._replies([trial.call for trial in trials if trial.call])
        results = []
        for trial, reply in zip(trials, replies, strict=True):
            # Most edits give what another gave, and comparing takes longer than running.
            if (key := (id(trial), reply)) not in self._known:
                compare = _compared_once if len(reply) <= KEPT_BYTES else _compared
                outcome, trace, size, flaws = compare(trial, reply)
                running, reading = self._noted(outcome, trace, size)
                self._known[key] = self._result(trial, outcome, flaws), running
                self.work += reading
            result, running = self._known[key]
            self.work += running
            results.append(result)
        return results

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        """As a `Runner`, for the checks that measure."""
        outcomes = []
        for outcome, trace, size in map(read_traced, self._replies(calls)):
            running, reading = self._noted(outcome, trace, size)
            self.work += running + reading + _PER_MEASURED_CALL * (not outcome.fault)
            outcomes.append(outcome)
        return outcomes

    def _replies(self, calls: Sequence[Call]) -> list[bytes]:
        edited = [
            EditedCall(patches, call.packed, self._max_steps, bool(self._seen), (), self._is_timed)
            for call, patches in zip(calls, cycle(self._edits))
        ]
        self.work += _PER_BYTE * sum(len(call.packed) for call in edited)
        replies = self._runner.run_edited(edited) if edited else []
        if len(replies) < len(calls):
            raise WorkerEnded
        return replies

    def _noted(self, outcome: Outcome, trace: Trace, size: int) -> tuple[float, float]:
        """Takes in a reply. Gives the worker's work, and the work of reading and comparing it."""
        if seen := self._seen:
            seen.steps = max(seen.steps, trace.steps)
            seen.lines |= trace.lines
            seen.kinds |= trace.kinds
            seen.shapes |= trace.shapes
            if trace.shapes:
                self.has_arrays, is_torch = True, has_tensors(trace.shapes)
                self._per_step = _PER_STEP_WITH_TENSORS if is_torch else _PER_STEP_WITH_ARRAYS
        running = (
            _PER_CALL + (trace.steps or self._usual_steps) * self._per_step + _PER_BYTE * size / 2
        )
        running += _PER_RUNAWAY * _ran_away(outcome)
        return running, _PER_CALL * (not outcome.fault) + _PER_BYTE * size / 2

    def _result(self, trial: Trial, outcome: Outcome, flaws: dict[Where, Flaw]) -> Result:
        if outcome.fault:
            return Result(trial, outcome.fault, {})
        return Result(trial, None, flaws | self._changed(outcome.changed))

    def _measured(self, run: Run) -> Result:
        flaws = self._changed(run.changed)
        for measure in run.missed:
            given, wanted = as_array(measure.value), as_array(measure.expected)
            if given is None or wanted is None or given.shape != wanted.shape:
                flaws[measure.name,] = Flaw(1)
            else:
                flaws[measure.name,] = _flaw(Part((), given, wanted))
        return Result(run.trial, run.fault, flaws)

    def _changed(self, names: Collection[str]) -> dict[Where, Flaw]:
        return {(None, name): Flaw(1) for name in names if name not in self._may_change}


def _ran_away(outcome: Outcome) -> bool:
    causes = MemoryError.__name__, OutOfTime.__name__
    return bool(outcome.fault and outcome.fault.text.startswith(causes))


def _compared(trial: Trial, reply: bytes) -> tuple[Outcome, Trace, int, dict[Where, Flaw]]:
    outcome, trace, size = read_traced(reply)
    return outcome, trace, size, _flaws(trial, outcome)


# This saves time, but never work: a student's line must not depend on who came before.
_compared_once = lru_cache(maxsize=2048)(_compared)


def _flaws(trial: Trial, outcome: Outcome) -> dict[Where, Flaw]:
    flaws = {}
    for part in () if outcome.fault else align(outcome.value, trial.expected):
        flaw = _flaw(part)
        if isinstance(part, WrongForm) or (flaw.distance and trial.comparer.wrong(part).any()):
            flaws[part.where] = flaw
    return flaws


def _flaw(part: Part | WrongForm) -> Flaw:
    if isinstance(part, Part):
        error = float(abs(part.actual - part.expected).sum())
        size = error and float(abs(part.expected).sum())
        return Flaw(error / (error + size) if 0 < error < math.inf else float(error != 0))
    ours, theirs = _letter_pairs(part.actual), _letter_pairs(part.expected)
    distance = 1 - (ours & theirs).total() / ((ours | theirs).total() or 1)
    is_text = isinstance(part.actual, str) and isinstance(part.expected, str)
    return Flaw(distance if is_text else 2 + 8 * distance, kind(part.actual))


def _letter_pairs(value: object) -> Counter[tuple[str, str]]:
    is_flat = not any(isinstance(part, np.ndarray) for _, part in children(value) or ())
    is_written = is_flat and not isinstance(value, np.ndarray)
    return Counter(pairwise(repr(value)[:300] if is_written else kind(value)))
