"""Turns a worker's reply into an outcome, whatever the student's code made it send."""

from typing import Any

from grader.sandbox.worker.messages import Fault, Outcome
from grader.sandbox.worker.plain import decode


def read_outcome(reply: bytes) -> Outcome:
    """Raises ValueError unless every field has its type."""
    match decode(reply):
        case (value, fault, tuple(changed), str(printed), tuple(calls), bool(too_many)):
            helper_calls = tuple(map(_helper_call, calls))
            fault = None if fault is None else _fault(fault)
            return Outcome(value, fault, _names(changed), _text(printed), helper_calls, too_many)
    raise ValueError("not an outcome")


def _fault(fields: Any) -> Fault:
    match fields:
        case (
            str("exception" | "syntax" | "unfinished" as kind),
            str(text),
            str(file),
            int(line),
            tuple(stack),
        ):
            return Fault(kind, _text(text, 400), file, line, _names(stack))
    raise ValueError("not a fault")


def _helper_call(fields: Any) -> tuple[str, tuple[Any, ...], Any]:
    match fields:
        case (str(name), tuple(arguments), result):
            return name, arguments, result
    raise ValueError("not a helper's call")


def _names(names: tuple[Any, ...]) -> tuple[str, ...]:
    return tuple(_text(str(name), 100) for name in names[:100])


def _text(text: str, limit: int = 2000) -> str:
    """Bounded, and free of lone surrogates, which no file or page could hold."""
    return text[:limit].encode(errors="replace").decode()
