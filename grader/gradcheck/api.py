"""The grader's gradient check, for anyone's own functions."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.authoring import CACHE
from grader.gradcheck import pairing
from grader.gradcheck.examination import Examination
from grader.gradients.surface import Surface, flattened
from grader.sandbox.worker.plain import is_tensor, to_plain
from grader.values import children, leaves, part_at, replaced


class GradientError(AssertionError):
    """The gradient is wrong. `mistake` names the cause, or is None if none was recognised."""

    def __init__(self, message: str, mistake: str | None = None) -> None:
        super().__init__(message)
        self.mistake = mistake


@dataclass(frozen=True)
class RightGradient:
    wrt: tuple[str, ...]
    evaluations: int


def gradcheck(
    f: Callable[..., Any],
    grad: Callable[..., Any],
    *args: Any,
    wrt: int | str | Sequence[int | str] | None = None,
    rtol: float | None = None,
    seed: int = 0,
) -> RightGradient:
    """Raises GradientError unless `grad` gives the gradient of `f` at `args`.

    `grad` takes the arguments of `f`. If it takes one more, that is the upstream gradient; if one
    is called `cache`, `f` returns `(out, cache)`. Without an upstream, the outputs are summed.
    `wrt` names or numbers the arguments that `grad` differentiates by; by default, the first ones
    that have the shapes of its result. `rtol` defaults to what the precision of the result allows.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    rng = np.random.default_rng(seed)
    point = dict(zip(pairing.argument_names(f, len(args)), args, strict=True))
    forward = _Forward(f, pairing.takes_cache(grad))
    out = forward(point)
    cache = forward.cache
    if not np.array_equal(flattened(out), flattened(forward(point)), equal_nan=True):
        raise ValueError("f gives another result each time; pass its generator as an argument")
    taken = pairing.gradient_arguments(grad, list(point))
    upstream = _random_like(out, rng) if None in taken else None
    given = {**_copy(point), CACHE: cache, None: _copy(upstream)}
    result = to_plain(grad(*(given[name] for name in taken)))
    choices = pairing.differentiated(result, point) if wrt is None else [_named(wrt, list(point))]
    chosen, *others = choices
    names, claimed = ((chosen,), (result,)) if isinstance(chosen, str) else (chosen, result)
    examination = Examination(Surface(forward, point, upstream), point, names, claimed)
    if finding := examination.finding(rng, rtol):
        doubt = f"If the gradient is by {others[0]}, pass wrt={others[0]!r}." if others else ""
        raise GradientError(
            " ".join(filter(None, (finding.message, finding.hint, doubt))), finding.id
        )
    return RightGradient(names, forward.evaluations)


class _Forward:
    def __init__(self, f: Callable[..., Any], has_cache: bool) -> None:
        self._f, self._has_cache = f, has_cache
        self.evaluations, self.cache = 0, None

    def __call__(self, point: dict[str, Any]) -> Any:
        self.evaluations += 1
        out = self._f(*_copy(point).values())
        if self._has_cache:
            out, self.cache = out
        if not any(True for _ in leaves(out)):
            raise ValueError(f"f must return numbers, not {type(out).__name__}")
        return out


def _copy(value: Any) -> Any:
    """So that a function which writes into its arguments, or draws from one, spoils nothing."""
    for key, part in children(value) or ():
        value = replaced(value, (key,), _copy(part))
    if is_tensor(value):
        return value.detach().clone().requires_grad_(value.requires_grad)
    return deepcopy(value) if isinstance(value, np.ndarray | np.random.Generator) else value


def _random_like(out: Any, rng: np.random.Generator) -> Any:
    for where, array in leaves(out):
        sizes = rng.uniform(0.5, 1.5, array.shape)
        signed, part = sizes * rng.choice([-1, 1], array.shape), part_at(out, where)
        out = replaced(out, where, part.new_tensor(signed) if is_tensor(part) else signed)
    return out


def _named(wrt: int | str | Sequence[int | str], names: list[str]) -> str | tuple[str, ...]:
    def name(one: int | str) -> str:
        if one not in (*names, *range(len(names))):
            raise ValueError(f"wrt={one!r} is none of the arguments: {', '.join(names)}")
        return one if isinstance(one, str) else names[one]

    return name(wrt) if isinstance(wrt, int | str) else tuple(map(name, wrt))
