"""Runs edited code in the student's worker, and keeps count of the work that this takes.

Work is counted from lines run and bytes sent, never from a clock, so a busy machine finds the same
line as an idle one. The weights make one unit about a microsecond.
"""

from collections.abc import Sequence
from itertools import cycle

from grader.course.syllabus import Syllabus
from grader.diagnosis.line.source import has_tensors
from grader.marking.runners import WorkerRunner
from grader.marking.runs import Run, Trial, run_trials
from grader.sandbox.worker.editing import EditedCall, OutOfSteps, Patch, Trace
from grader.sandbox.worker.messages import Call, Outcome

Patches = tuple[Patch, ...]
_PER_CALL, _PER_MEASURED_CALL, _PER_LACK_OF_MEMORY = 120, 1200, 30_000
_PER_CHARACTER, _PER_BYTE = 0.2, 0.015
_PER_STEP, _PER_STEP_WITH_ARRAYS, _PER_STEP_WITH_TENSORS = 0.3, 3, 25
_SPARE_STEPS, _STEPS_AFTER_A_FAULT, _MANY_STEPS, _STEPS_OF_TRAINING = 200, 1500, 30_000, 200_000


def is_out_of_steps(run: Run) -> bool:
    return bool(run.fault and run.fault.text == OutOfSteps.__name__)


class WorkerEnded(BaseException):
    """Passes through a measure's `except Exception`."""


class Tester:
    def __init__(self, syllabus: Syllabus, runner: WorkerRunner) -> None:
        self._syllabus, self._runner = syllabus, runner
        self.work = 0.0
        self.has_arrays = False
        self._per_step = _PER_STEP
        self._seen: Trace | None = None

    def watch(self, patches: Patches, trial: Trial) -> tuple[Run, Trace, int]:
        """Also gives the number of steps after which an edited call counts as endless."""
        seen = self._seen = Trace()
        (run,) = self._runs([patches], [trial], _MANY_STEPS)
        self._seen, steps = None, 0 if is_out_of_steps(run) else seen.steps
        return run, seen, 5 * steps + (_STEPS_AFTER_A_FAULT if run.fault else _SPARE_STEPS)

    def each_edit(self, edits: Sequence[Patches], trial: Trial, steps: int) -> list[Run]:
        if trial.call:  # these go in one message
            return self._runs(edits, [trial] * len(edits), steps)
        return [self._runs([patches], [trial], steps)[0] for patches in edits]

    def each_trial(self, patches: Patches, trials: Sequence[Trial], steps: int) -> list[Run]:
        """A case may just be large. If nothing else fails, those that ran out get more steps."""
        runs = self._runs([patches], trials, steps + _STEPS_AFTER_A_FAULT)
        most = _STEPS_OF_TRAINING if self.has_arrays else _MANY_STEPS
        for number, run in enumerate(runs):
            if is_out_of_steps(run) and all(r.passed or is_out_of_steps(r) for r in runs):
                (runs[number],) = self._runs([patches], [run.trial], most)
                if not runs[number].passed:
                    break
        return runs

    def _runs(self, edits: Sequence[Patches], trials: Sequence[Trial], steps: int) -> list[Run]:
        self._edits, self._max_steps = edits, steps
        self._per_call = _PER_CALL if all(trial.call for trial in trials) else _PER_MEASURED_CALL
        self.work += _PER_CHARACTER * sum(len(p.source.lstrip()) for edit in edits for p in edit)
        return run_trials(self._syllabus, trials, self)

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        """As a `Runner`: each call takes the next of the edits."""
        edited = [
            EditedCall(patches, call.packed, self._max_steps, bool(self._seen))
            for call, patches in zip(calls, cycle(self._edits))
        ]
        answers = self._runner.run_edited(edited)
        if len(answers) < len(calls):
            raise WorkerEnded
        for call, (outcome, trace, size) in zip(edited, answers, strict=True):
            if seen := self._seen:
                seen.steps = max(seen.steps, trace.steps)
                seen.lines |= trace.lines
                seen.kinds |= trace.kinds
                seen.shapes |= trace.shapes
                self.has_arrays |= bool(trace.shapes)
                if trace.shapes:
                    is_torch = has_tensors(trace.shapes)
                    self._per_step = _PER_STEP_WITH_TENSORS if is_torch else _PER_STEP_WITH_ARRAYS
            self.work += _PER_CALL if outcome.fault else self._per_call
            self.work += _PER_BYTE * (len(call.packed) + size)
            self.work += trace.steps * self._per_step
            if outcome.fault and "MemoryError" in outcome.fault.text:
                self.work += _PER_LACK_OF_MEMORY
        return [outcome for outcome, _, _ in answers]
