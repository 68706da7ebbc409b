"""Runs one task on its cases, and says which of them it passes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from grader.authoring import Case, Check, Measure, Task
from grader.course.syllabus import Signature, Syllabus
from grader.errors import GraderError
from grader.marking.compare import Comparer, is_finite
from grader.marking.runners import CallFailed as CallFailed
from grader.marking.runners import Runner
from grader.marking.tests import TestResult, run_test
from grader.sandbox.worker.messages import Call, Fault, Outcome
from grader.sandbox.worker.plain import to_plain
from grader.values import as_array, children, replaced, show


@dataclass(frozen=True, eq=False)
class Trial:
    """One case, ready to run. Where the check has a measure, there is no call to compare."""

    task: Task
    check: Check
    case: Case
    call: Call | None
    expected: Any
    comparer: Comparer
    runs: dict[bytes, "Run"] = field(default_factory=dict, init=False, repr=False)
    """By reply, so that a class's equal results are compared once."""


@dataclass(frozen=True, eq=False)
class Run:
    """What one implementation of a task did on one trial."""

    trial: Trial
    calls: tuple[tuple[Call, Outcome], ...]
    value: Any = None
    fault: Fault | None = None
    measures: tuple[Measure, ...] = ()
    passed: bool = False
    changed: frozenset[str] = frozenset()
    """The arguments that it wrote to."""
    test: TestResult | None = None

    @cached_property
    def is_finite(self) -> bool:
        return is_finite(self.value if self.trial.call else [m.value for m in self.measures])

    @property
    def missed(self) -> list[Measure]:
        return [m for m in self.measures if not holds(m, m.expected)]

    def shortfall(self) -> str:
        """The fault, or the first measure that does not hold."""
        if self.fault:
            return self.fault.text
        missed = self.missed[0]
        value, expected = show(missed.value, quoted=False), show(missed.expected, quoted=False)
        return f"{missed.name} is {value}, but should be {expected}"


def run_trials(syllabus: Syllabus, trials: Sequence[Trial], runner: Runner) -> list[Run]:
    runs: list[Run] = []
    for is_measured, group in groupby(trials, lambda trial: trial.call is None):
        if is_measured:
            for trial in group:
                runs.append(_lost_already(trial, runs) or _measure(syllabus, trial, runner))
        else:
            runs += _compare(list(group), runner)
    return runs


def changed_arguments(task: Task, runs: list[Run]) -> list[str]:
    return sorted({name for run in runs for name in run.changed}.difference(task.may_change))


def _compare(trials: list[Trial], runner: Runner) -> Iterator[Run]:
    calls = [trial.call for trial in trials if trial.call]
    for trial, call, outcome in zip(trials, calls, runner.run(calls), strict=True):
        if not (run := trial.runs.get(outcome.reply)):
            value, fault = outcome.value, outcome.fault
            passed = not fault and not trial.comparer.differences(value, trial.expected)
            run = Run(
                trial, ((call, outcome),), value, fault, (), passed, frozenset(outcome.changed)
            )
            if outcome.reply:
                trial.runs[outcome.reply] = run
        yield run


def _lost_already(trial: Trial, runs: list[Run]) -> Run | None:
    """A part of a test that never ended is not waited for too."""
    wholes = (run for run in runs if run.trial.check.name == trial.check.part_of)
    return next(
        (replace(r, trial=trial) for r in wholes if r.fault and r.fault.kind == "timeout"), None
    )


def _measure(syllabus: Syllabus, trial: Trial, runner: Runner) -> Run:
    if trial.check.test:
        test = run_test(syllabus, trial.task, trial.check, runner)
        missed = (Measure(trial.check.name, test.line or test.share, "passed"),) * (test.share < 1)
        return Run(trial, (), None, test.fault, missed, test.share == 1, test=test)
    caller, measures, fault = Caller(syllabus, runner), [], None
    assert trial.check.measure
    try:
        with np.errstate(all="ignore"):
            case = trial.case
            if trial.check.scenario:
                yielded = caller.make(syllabus.call_for(trial.task, trial.check, case))
                case = {**case, **yielded, "yielded": yielded}
            for measure in caller.apply(trial.check.measure, case):
                measures.append(replace(measure, value=to_plain(measure.value)))
    except CallFailed as failed:
        fault = failed.fault
    except GraderError:
        raise
    except Exception as error:
        if not caller.calls:
            with syllabus.code.blamed(syllabus.code.root / "checks"):
                raise
        reason = f"one that the check can use ({type(error).__name__}: {str(error)[:200]})"
        measures.append(Measure("the result", "of the wrong form", reason))
    passed = not fault and all(holds(measure, measure.expected) for measure in measures)
    value = caller.calls[-1][1].value if caller.calls else None
    changed = frozenset(name for _, outcome in caller.calls for name in outcome.changed)
    return Run(trial, tuple(caller.calls), value, fault, tuple(measures), passed, changed)


def holds(measure: Measure, expected: Any) -> bool:
    if type(measure.value) is type(expected) is str:
        return measure.value == expected
    given, wanted = as_array(measure.value), as_array(expected)
    if given is None or wanted is None:
        return repr(measure.value) == repr(expected)
    with np.errstate(all="ignore"):
        return given.shape == wanted.shape and bool((abs(given - wanted) <= measure.within).all())


class Caller:
    """A runner's tasks as ordinary callables, for the course's own code to use."""

    def __init__(self, syllabus: Syllabus, runner: Runner) -> None:
        self._syllabus, self._runner = syllabus, runner
        self.calls: list[tuple[Call, Outcome]] = []

    def function(self, name: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: self.make(self._syllabus.bind(name, args, kwargs))

    def make(self, call: Call) -> Any:
        (outcome,) = self._runner.run([call])
        self.calls.append((call, outcome))
        if outcome.fault:
            raise CallFailed(outcome.fault)
        return _without_matrices(outcome.value)

    def apply(self, code: Callable[..., Any], case: Case) -> Any:
        """Calls `code` with what its parameters name: values of the case, or tasks."""
        signature = Signature.of(code)
        given = {p: case[p] for p in signature.parameters if p in case}
        return code(**given, **{p: self._task(p) for p in signature.required if p not in case})

    def _task(self, name: str) -> Any:
        is_variable = self._syllabus.signature(name).kind == "variable"
        return self.function(name)() if is_variable else self.function(name)


def _without_matrices(value: Any) -> Any:
    for key, part in children(value) or ():
        if isinstance(part, np.matrix | tuple | list | dict):
            value = replaced(value, (key,), _without_matrices(part))
    return np.asarray(value) if isinstance(value, np.matrix) else value
