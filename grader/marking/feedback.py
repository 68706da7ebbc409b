"""Joins marks from the secret cases to words from the public ones.

A student's code chooses what it raises, prints and returns, so none of that is ever taken from a
worker that has seen a secret case.
"""

from dataclasses import replace

from grader.display import listing
from grader.marking.judge import Judge
from grader.results import TaskResult

_OUT_OF_TIME = "It did not finish in time."


def with_feedback(marks: list[TaskResult], public: Judge) -> list[TaskResult]:
    # Waiting for a loop a second time would tell nothing new.
    timed_out = [_out_of_time(mark) for mark in marks if mark.status == "timeout"]
    settled = [*timed_out, *(mark for mark in marks if mark.status == "passed" or not mark.checks)]
    public.assume(settled)
    verdicts = {verdict.name: verdict for verdict in settled}
    return [verdicts.get(mark.name) or _joined(mark, public.verdict(mark.name)) for mark in marks]


def _out_of_time(mark: TaskResult) -> TaskResult:
    where = f" It was waiting for your {mark.helper}." if mark.helper else ""
    return replace(mark, message=_OUT_OF_TIME + where)


def _joined(mark: TaskResult, feedback: TaskResult | None) -> TaskResult:
    assert feedback
    if feedback.status == "passed":
        missed = listing([repr(check.name) for check in mark.checks if not check.passed])
        message = f"It passes the public cases, but not other cases of {missed}."
        hint = "Make it work for any input of that kind, not just for the examples."
        feedback = replace(feedback, mistake="public-cases-only", message=message, hint=hint)
    return replace(feedback, status=mark.status, score=mark.score, checks=mark.checks)
