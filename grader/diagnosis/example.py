"""The failing case that a student is shown."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from grader.authoring import CACHE
from grader.course.code import PREFIX
from grader.course.syllabus import Syllabus
from grader.marking.runners import Runner
from grader.marking.runs import Run
from grader.results import Example
from grader.sandbox.worker.messages import OWN, Call
from grader.values import listing, show_arguments, show_measures, show_result

_YIELD = re.compile(r"""(?m)^(\s*)yield \(?["']([^"']+)["'], """)


def example_of(syllabus: Syllabus, run: Run) -> Example | None:
    if not run.calls:
        return None
    trial, (call, outcome) = run.trial, run.calls[-1]
    given = {**call.cache_from.arguments, **call.arguments} if call.cache_from else call.arguments
    inputs = show_arguments({name: value for name, value in given.items() if value is not None})
    last_line = outcome.lines[-1:]
    if not trial.call:
        expected = show_measures({m.name: m.expected for m in run.missed})
        actual = show_measures({m.name: m.value for m in run.missed})
    elif call.scenario:
        step = first_wrong_step(run)
        expected = show_arguments({step: trial.expected[step]}) if step else ""
        actual = show_arguments({step: run.value[step]}) if step and step in run.value else ""
        if step and step in run.value:
            last_line = outcome.lines[list(run.value).index(step) :][:1]
    else:
        returns = trial.task.returns
        wrong = {found.where[:1] for found in trial.comparer.differences(run.value, trial.expected)}
        right = [name for number, name in enumerate(returns) if (number,) not in wrong]
        hidden = right if wrong and () not in wrong else [CACHE]
        expected = show_result(trial.expected, returns, hidden)
        actual = show_result(run.value, returns, hidden)
    if call.scenario and last_line:
        inputs = "\n\n".join(filter(None, [inputs, _steps(syllabus, call, last_line[0])]))
    return Example(inputs, expected, run.fault.text if run.fault else actual, outcome.printed)


def changed_example(run: Run, runner: Runner) -> Example:
    """For a right result: the arguments that the call wrote to, before and after it."""
    names = sorted(run.changed.difference(run.trial.task.may_change))
    call, outcome = next(pair for pair in run.calls if names[0] in pair[1].changed)
    task, positional = call.function, call.positional

    def afterwards(**given: Any) -> Iterator[tuple[str, Any]]:
        function, named = given.pop(task), list(given.items())
        function(*(value for _, value in named[:positional]), **dict(named[positional:]))
        yield from ((name, given[name]) for name in names if name in given)

    (seen,) = runner.run([replace(call, scenario=afterwards, definitions=(task,))])
    before = {f"{n} after the call": call.arguments[n] for n in names if n in call.arguments}
    actual = f"{listing(names)} changed"
    if isinstance(seen.value, dict):
        actual = show_arguments({f"{n} after the call": value for n, value in seen.value.items()})
    return Example(show_arguments(call.arguments), show_arguments(before), actual, outcome.printed)


def first_wrong_step(run: Run) -> str | None:
    """The first name that a scenario yielded with another value than for the reference."""
    expected, comparer = run.trial.expected, run.trial.comparer
    if not isinstance(run.value, dict):
        return None
    for name in expected:
        if name not in run.value or comparer.differences(
            {name: run.value[name]}, {name: expected[name]}
        ):
            return str(name)
    return None


def up_to_first_wrong_step(runs: list[Run]) -> list[Run]:
    """The runs of the first one's scenario, cut off there: what follows is only a consequence."""
    first = runs[0]
    names = list(first.trial.expected)
    if step := first_wrong_step(first):
        names = names[: names.index(step) + 1]
    found = []
    for run in runs:
        if run.trial.check.scenario is first.trial.check.scenario and run.trial.call:
            expected = {n: v for n, v in run.trial.expected.items() if n in names}
            given = run.value if isinstance(run.value, dict) else {}
            value = {name: given.get(name) for name in expected}
            found.append(replace(run, trial=replace(run.trial, expected=expected), value=value))
    return found


def _steps(syllabus: Syllabus, call: Call, last_line: int) -> str:
    """The scenario's code up to the statement on that line, with each yield as an assignment."""
    scenario: object = call.scenario
    while isinstance(scenario, partial):
        scenario = scenario.func
    code = inspect.unwrap(scenario).__code__  # type: ignore[arg-type]
    if not code.co_filename.startswith(PREFIX):
        return ""
    path = syllabus.code.path(code.co_filename.removeprefix(PREFIX))
    spans = [(a, b) for a, b, _, _ in code.co_positions() if a and b and a > code.co_firstlineno]
    first = min((start for start, _ in spans), default=1)
    last = max((end for start, end in spans if start == last_line), default=0)
    lines = path.read_text("utf-8-sig").splitlines()[first - 1 : last][-30:]
    steps = _YIELD.sub(r"\1\2 = ", textwrap.dedent("\n".join(lines)))
    return re.sub(rf"(?<![\w.]){OWN}\b", call.function, steps) if OWN in call.definitions else steps
