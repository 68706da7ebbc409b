"""Tries one function on its cases, and says which of them it passes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from grader.authoring import Case, Check, Measure
from grader.course.syllabus import Signature, Syllabus
from grader.display import show
from grader.errors import GraderError
from grader.marking.compare import Ruler, as_array, children, is_finite, replaced
from grader.marking.subjects import Subject
from grader.sandbox.worker.messages import Call, Fault, Outcome
from grader.sandbox.worker.plain import to_plain


@dataclass(frozen=True)
class Trial:
    """One case of one check, with what the reference returns unless the check measures."""

    check: Check
    case: Case
    call: Call | None
    expected: Any
    ruler: Ruler


@dataclass(frozen=True)
class Attempt:
    trial: Trial
    calls: tuple[tuple[Call, Outcome], ...]
    value: Any = None
    fault: Fault | None = None
    measures: tuple[Measure, ...] = ()
    passed: bool = False
    changed: frozenset[str] = frozenset()

    @property
    def helpers_called(self) -> set[str]:
        returned = {name for _, outcome in self.calls for name, _, _ in outcome.helper_calls}
        return returned.union(self.fault.stack if self.fault else ())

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
        return f"{missed.name} is {show(missed.value)}, but should be {show(missed.expected)}"


class CallFailed(BaseException):
    """Carries a student's fault out through the course's code, past its `except Exception`."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Caller:
    """A subject's functions as ordinary callables, for the course's own code to use."""

    def __init__(self, syllabus: Syllabus, subject: Subject) -> None:
        self._syllabus, self._subject = syllabus, subject
        self.calls: list[tuple[Call, Outcome]] = []

    def function(self, name: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: self.make(self._syllabus.bind(name, args, kwargs))

    def make(self, call: Call) -> Any:
        (outcome,) = self._subject.run([call])
        self.calls.append((call, outcome))
        if outcome.fault:
            raise CallFailed(outcome.fault)
        return without_matrices(outcome.value)

    def apply(self, code: Callable[..., Any], case: Case) -> Any:
        """Calls `code` with what its parameters name: values of the case, or functions."""
        signature = Signature.of(code)
        given = {p: case[p] for p in signature.parameters if p in case}
        return code(**given, **{p: self.function(p) for p in signature.required if p not in case})


def without_matrices(value: Any) -> Any:
    for key, part in children(value) or ():
        if isinstance(part, np.matrix | tuple | list | dict):
            value = replaced(value, (key,), without_matrices(part))
    return np.asarray(value) if isinstance(value, np.matrix) else value


def holds(measure: Measure, expected: Any) -> bool:
    given, wanted = as_array(measure.value), as_array(expected)
    if given is None or wanted is None:
        return repr(measure.value) == repr(expected)
    with np.errstate(all="ignore"):
        return given.shape == wanted.shape and bool((abs(given - wanted) <= measure.within).all())


def attempt(syllabus: Syllabus, trials: Sequence[Trial], subject: Subject) -> list[Attempt]:
    attempts: list[Attempt] = []
    for is_measured, run in groupby(trials, lambda trial: trial.call is None):
        if is_measured:
            attempts += [_measure(syllabus, trial, subject) for trial in run]
        else:
            attempts += _compare(list(run), subject)
    return attempts


def _compare(trials: list[Trial], subject: Subject) -> Iterator[Attempt]:
    calls = [trial.call for trial in trials if trial.call]
    for trial, call, outcome in zip(trials, calls, subject.run(calls), strict=True):
        passed = not outcome.fault and not trial.ruler.faults(outcome.value, trial.expected)
        changed = frozenset(outcome.changed)
        yield Attempt(trial, ((call, outcome),), outcome.value, outcome.fault, (), passed, changed)


def _measure(syllabus: Syllabus, trial: Trial, subject: Subject) -> Attempt:
    caller, measures, fault = Caller(syllabus, subject), [], None
    assert trial.check.measure
    try:
        with np.errstate(all="ignore"):
            for measure in caller.apply(trial.check.measure, trial.case):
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
    return Attempt(trial, tuple(caller.calls), value, fault, tuple(measures), passed, changed)
