"""The failing case that a student is shown."""

from grader.authoring import CACHE, Task
from grader.marking.runs import Run
from grader.results import Example
from grader.values import show_arguments, show_result


def first_example(task: Task, ordered: list[Run]) -> Example | None:
    run = next((a for a in ordered if not a.passed or a.changed - {*task.may_change}), None)
    if not (run and run.calls):
        return None
    call, outcome = run.calls[-1]
    given = {**call.cache_from.arguments, **call.arguments} if call.cache_from else call.arguments
    inputs = show_arguments({name: value for name, value in given.items() if value is not None})
    if run.trial.call:
        wrong = {f.where[:1] for f in run.trial.ruler.faults(run.value, run.trial.expected)}
        right = [name for number, name in enumerate(task.returns) if (number,) not in wrong]
        hidden = right if wrong and () not in wrong else [CACHE]
        expected = show_result(run.trial.expected, task.returns, hidden)
        actual = show_result(run.value, task.returns, hidden)
    else:
        missed = run.missed
        expected = show_arguments({m.name: m.expected for m in missed}, ": ")
        actual = show_arguments({m.name: m.value for m in missed}, ": ")
    return Example(inputs, expected, run.fault.text if run.fault else actual, outcome.printed)
