"""The failing case that a student is shown."""

from grader.authoring import CACHE, Task
from grader.display import show_arguments, show_result
from grader.marking.attempts import Attempt
from grader.results import Example


def first_example(task: Task, ordered: list[Attempt]) -> Example | None:
    attempt = next((a for a in ordered if not a.passed or a.changed - {*task.may_change}), None)
    if not (attempt and attempt.calls):
        return None
    call, outcome = attempt.calls[-1]
    given = {**call.cache_from.arguments, **call.arguments} if call.cache_from else call.arguments
    inputs = show_arguments({name: value for name, value in given.items() if value is not None})
    if attempt.trial.call:
        wrong = {
            f.where[:1] for f in attempt.trial.ruler.faults(attempt.value, attempt.trial.expected)
        }
        right = [name for number, name in enumerate(task.returns) if (number,) not in wrong]
        hidden = right if wrong and () not in wrong else [CACHE]
        expected = show_result(attempt.trial.expected, task.returns, hidden)
        actual = show_result(attempt.value, task.returns, hidden)
    else:
        missed = attempt.missed
        expected = show_arguments({m.name: m.expected for m in missed}, ": ")
        actual = show_arguments({m.name: m.value for m in missed}, ": ")
    return Example(
        inputs, expected, attempt.fault.text if attempt.fault else actual, outcome.printed
    )
