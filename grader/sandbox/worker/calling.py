"""Makes one call. A worker does this with students' code, and the judge with the course's own."""

import pickle
import random
import sys
import traceback
from collections.abc import Callable
from itertools import pairwise
from types import GeneratorType
from typing import Any

import numpy as np

from grader.sandbox.worker.messages import OWN, Outcome
from grader.sandbox.worker.plain import is_tensor, to_plain

Lookup = Callable[[str, str], Any]
"""From a name, and the task that asks for it, to what the code defines under that name."""


def make_call(
    packed: bytes, lookup: Lookup, seed: int = 0, max_bytes: int = sys.maxsize
) -> Outcome:
    """Whatever the code raises is left to the caller."""
    with np.errstate(all="ignore"):
        call = pickle.loads(packed)
        task, arguments, _, cache_at, _, scenario, definitions = call
        seed_globals(seed)
        if scenario:
            defined = {name: lookup(task if name == OWN else name, task) for name in definitions}
            return _play(scenario(**arguments, **defined), max_bytes)
        before = {name: _snapshot(v) for name, v in arguments.items() if _is_changeable(v)}
        result = _apply(call, lookup)
        if cache_at is not None and isinstance(result, tuple | list) and len(result) > cache_at:
            result = (*result[:cache_at], None, *result[cache_at + 1 :])
        value = to_plain(result, max_bytes=max_bytes)
        changed = (name for name in before if not _same(before[name], _snapshot(arguments[name])))
        return Outcome(value, changed=tuple(changed))


def seed_globals(seed: int = 0) -> None:
    """Code that draws from a global generator must get the same mark every time."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def raised(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> str | None:
    """The name of the built-in exception that the call raises, or None. For a scenario to yield.

        yield "popping an empty stack", raised(stack.pop)

    An exception class of the student's own counts as the built-in one that it derives from.
    """
    try:
        function(*args, **kwargs)
    except NotImplementedError:
        raise  # the starter's own
    except Exception as error:
        return next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")
    return None


def scenario_line(error: BaseException) -> tuple[int, ...]:
    """The line at which a scenario stood when `error` was raised, if one was running."""
    frames = pairwise(traceback.walk_tb(error.__traceback__))
    return tuple(line for (caller, _), (_, line) in frames if caller.f_code is _play.__code__)


def _play(steps: Any, max_bytes: int) -> Outcome:
    """What a scenario yields, each value as it is at that moment."""
    if not isinstance(steps, GeneratorType):
        raise TypeError('a scenario must yield pairs, as in `yield "Z", layer(A)`')
    values: dict[str, Any] = {}
    lines, times = [], dict[str, int]()
    for name, value in steps:
        times[name] = times.get(name, 0) + 1
        label = f"{name} ({times[name]})" if times[name] > 1 else name
        values[label] = to_plain(value, max_bytes=max_bytes)
        lines.append(steps.gi_frame.f_lineno if steps.gi_frame else 0)
    return Outcome(values, lines=tuple(lines))


def _apply(call: Any, lookup: Lookup) -> Any:
    task, arguments, positional, _, cache_from, _, _ = call
    if positional is None:
        return lookup(task, task)
    if cache_from:
        forward = pickle.loads(cache_from)
        arguments["cache"] = _apply(forward, lookup)[forward[3]]
    named = list(arguments.items())
    return lookup(task, task)(
        *(value for _, value in named[:positional]), **dict(named[positional:])
    )


def _is_changeable(argument: Any) -> bool:
    return isinstance(argument, (np.ndarray, list, tuple, dict, set)) or is_tensor(argument)


def _snapshot(argument: Any) -> Any:
    is_plain = type(argument) is np.ndarray and argument.dtype.kind == "f"
    return argument.copy() if is_plain else to_plain(argument)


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
