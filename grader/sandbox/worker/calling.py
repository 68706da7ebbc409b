"""Makes one call. A worker does this with students' functions, the judge with the course's own."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.sandbox.worker.messages import Outcome
from grader.sandbox.worker.plain import CHANGEABLE, to_plain

Lookup = Callable[[str], Callable[..., Any]]


def make_call(packed: bytes, lookup: Lookup) -> Outcome:
    """Whatever the function raises is left to the caller."""
    with np.errstate(all="ignore"):
        call = pickle.loads(packed)
        _, arguments, _, cache_at, _ = call
        before = {name: to_plain(v) for name, v in arguments.items() if isinstance(v, CHANGEABLE)}
        result = _apply(call, lookup)
        if cache_at is not None and isinstance(result, tuple | list) and len(result) > cache_at:
            result = (*result[:cache_at], None, *result[cache_at + 1 :])
        value = to_plain(result)
        changed = (name for name in before if not _same(before[name], to_plain(arguments[name])))
        return Outcome(value, changed=tuple(changed))


def _apply(call: Any, lookup: Lookup) -> Any:
    function, arguments, positional, _, cache_from = call
    if cache_from:
        forward = pickle.loads(cache_from)
        arguments["cache"] = _apply(forward, lookup)[forward[3]]
    named = list(arguments.items())
    return lookup(function)(*(value for _, value in named[:positional]), **dict(named[positional:]))


def _same(before: Any, after: Any) -> bool:
    if type(before) is not type(after):
        return False
    if isinstance(before, np.ndarray):
        if before.shape != after.shape:
            return False
        # Adding a nudge and taking it away again leaves round-off behind.
        return before.tobytes() == after.tobytes() or np.allclose(before, after, 1e-12, 1e-14)
    if isinstance(before, dict):
        return before.keys() == after.keys() and all(_same(before[k], after[k]) for k in before)
    if isinstance(before, tuple | list):
        return len(before) == len(after) and all(map(_same, before, after))
    return bool(before == after or before != before)
