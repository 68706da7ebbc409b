"""Works out how a user's gradient function goes with their forward function."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from grader.authoring import CACHE
from grader.marking.compare import WrongForm, align
from grader.sandbox.worker.plain import is_tensor
from grader.values import children, leaves


def argument_names(f: Callable[..., Any], count: int) -> list[str]:
    named = _positional(f, required_only=False)[:count]
    return named + [f"arg{number}" for number in range(len(named), count)]


def takes_cache(grad: Callable[..., Any]) -> bool:
    return CACHE in _positional(grad)


def gradient_arguments(grad: Callable[..., Any], names: list[str]) -> list[str | None]:
    """What to pass to `grad`: the forward's arguments by name, CACHE, and None for the upstream."""
    taken, known = _positional(grad), [*names, CACHE]
    in_place = all(t == n or t not in known for t, n in zip(taken, names, strict=False))
    # A layer's method has kept what it needs from the forward pass, and takes only the upstream.
    is_layer = inspect.ismethod(grad) and len(taken) == 1 and taken[0] not in known
    if in_place and len(taken) <= len(names) and not is_layer:
        return [*names[: len(_positional(grad, required_only=False)) or None]]
    if sum(name not in known for name in taken) <= 1:
        return [name if name in known else None for name in taken]
    return [None, *names]


def differentiated(result: Any, point: dict[str, Any]) -> list[str | tuple[str, ...]]:
    """The arguments whose form the result has, the likeliest first. If there are none, a guess."""
    numeric = [name for name, value in point.items() if any(True for _ in leaves(value))]
    if not numeric:
        raise ValueError("gradcheck needs an argument that is an array or a number")
    real = [name for name in numeric if _holds_floats(point[name])] or numeric
    choices = [*_choices(result, real, point), *_choices(result, numeric, point)]
    return [wrt for wrt in dict.fromkeys(choices) if _fits(result, wrt, point)] or choices[:1]


def _choices(
    result: Any, names: Sequence[str], point: dict[str, Any]
) -> Iterator[str | tuple[str, ...]]:
    several = isinstance(result, tuple | list) and len(result) > 0
    if children(point[names[0]]) is not None:
        yield names[0]
    yield from combinations(names, len(result)) if several else ()
    yield from names


def _fits(result: Any, wrt: str | tuple[str, ...], point: dict[str, Any]) -> bool:
    form = point[wrt] if isinstance(wrt, str) else [point[name] for name in wrt]
    return not any(isinstance(part, WrongForm) for part in align(result, form))


def _holds_floats(value: Any) -> bool:
    if (parts := children(value)) is not None:
        return any(_holds_floats(part) for _, part in parts)
    return value.is_floating_point() if is_tensor(value) else np.asarray(value).dtype.kind == "f"


def _positional(function: Callable[..., Any], required_only: bool = True) -> list[str]:
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # such as np.tanh
        return []
    named = [p for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return [p.name for p in named if p.default is p.empty or not required_only]
