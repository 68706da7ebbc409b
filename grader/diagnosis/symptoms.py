"""What a task's results show by themselves, without the student's code or any further call."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from grader.diagnosis.example import example_of, up_to_first_wrong_step
from grader.diagnosis.findings import Evidence, Finding, Sample
from grader.diagnosis.known import behaviour, closest
from grader.diagnosis.rules import EXACT_RULES, VALUE_RULES, first_finding
from grader.marking.key import Key
from grader.marking.runs import Run, Trial
from grader.results import Example
from grader.values import Labels, leaves

_READABLE_SIZE = 60


class Symptoms:
    def __init__(self, key: Key, runs: Sequence[Run]) -> None:
        self._syllabus, task, self._runs = key.syllabus, runs[0].trial.task, list(runs)
        self.known = closest(self._runs, key.known_mistakes(task))
        self.apart = self.known.apart if self.known else frozenset()
        self.ordered = most_telling_first([r for r in runs if r.trial.check.name not in self.apart])
        """Without the checks that fail in another way than the known mistake."""
        self.failed = [run for run in self.ordered if not run.passed]
        first = self.failed[0].trial if self.failed else None
        self.is_scenario = bool(first and first.call and first.check.scenario)
        self.alike = [run for run in self.ordered if not run.trial.check.scenario]
        """Those whose results have the same parts as the first failed one's."""
        if self.is_scenario:
            self.alike = up_to_first_wrong_step(self.ordered)
        samples = [
            Sample(run.trial.call.arguments, run.value, run.trial.expected, run.trial.comparer)
            for run in self.alike
            if run.trial.call and not run.fault
        ]
        labels = Labels(task.returns, task.each, self.is_scenario)
        self.evidence = Evidence(samples, labels, task.batch)

    @cached_property
    def exact(self) -> Finding | None:
        return first_finding(EXACT_RULES, self.evidence)

    @cached_property
    def by_value(self) -> Finding | None:
        return first_finding(VALUE_RULES, self.evidence)

    @cached_property
    def example(self) -> Example | None:
        return example_of(self._syllabus, self.failed[0])

    @cached_property
    def behaviour(self) -> str:
        return behaviour(self._runs)


_shared_symptoms = lru_cache(maxsize=128)(Symptoms)


def symptoms_of(key: Key, runs: list[Run]) -> Symptoms:
    """Students who give the same results share their runs, and so the work of reading them."""
    is_shared = all(run.trial.call and run.calls[0][1].reply for run in runs)
    return _shared_symptoms(key, tuple(runs)) if is_shared else Symptoms(key, runs)


def most_telling_first(runs: list[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: (run.passed, _obscurity(run.trial)))


@lru_cache(maxsize=4096)
def _obscurity(trial: Trial) -> tuple[bool, bool, bool, int]:
    """Large cases, sides of length 1, equal sides and huge numbers hide a cause."""
    arrays = [array for _, array in leaves(dict(trial.case))]
    is_special = any(1 in a.shape or len(set(a.shape)) < a.ndim for a in arrays)
    is_huge = any((np.abs(array) > 100).any() for array in arrays if array.ndim)
    size = sum(array.size for array in arrays)
    return is_huge, size > _READABLE_SIZE, is_special, size
