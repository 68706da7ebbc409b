"""Central differences that know how far they can be trusted.

No fixed step and threshold suit ReLU's kink, float32 and a saturated sigmoid all at once. So a
slope is taken over a ladder of steps, each with a bound on its own error, and the best one counts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

STEPS = (1e-6, 1e-4, 1e-8, 1e-3, 1e-5, 1e-2, 1e-7, 1e-1, 1e-10)
"""In the order tried. The first nearly always settles it."""
SINGLE_RTOL = 1e-3
DOUBLE_RTOL = 3e-7

Terms = Callable[[float], np.ndarray]
"""The outputs of a function, as one vector, at some distance along a line."""


@dataclass(frozen=True)
class Slope:
    value: float
    error: float
    step: float

    def admits(self, claimed: float, rtol: float = DOUBLE_RTOL) -> bool:
        return bool(abs(claimed - self.value) <= self.error + rtol * abs(self.value))


def is_single_precision(values: np.ndarray) -> bool:
    with np.errstate(all="ignore"):
        return bool((values.astype(np.float32) == values).all())


def slope(
    terms: Terms, weights: np.ndarray, claimed: float, rtol: float = DOUBLE_RTOL, size: float = 1
) -> Slope:
    """The slope of `terms(t) @ weights` at 0. It stops early at one that confirms `claimed`.

    `size` is that of the entry being nudged. A tiny one gets steps to match, as for its logarithm.
    """
    rungs = []
    finer = (size * 1e-4, size * 1e-6) if claimed and 1e-200 < size < 1e-5 else ()
    with np.errstate(all="ignore"):
        for step in (*STEPS, *finer):
            try:
                ahead, behind = terms(step), terms(-step)
            except (ValueError, ArithmeticError):  # where NumPy would give nan, `math` raises
                continue
            # Differences first: a sum of large terms would swallow a small change.
            value = float((ahead - behind) @ weights) / (2 * step)
            if value and abs(claimed - value) <= rtol * abs(value) < np.inf:
                return Slope(value, 0, step)
            if np.isfinite(value):
                rungs.append((step, value, ahead, behind))
        return _best(sorted(rungs, key=lambda rung: rung[0]), terms(0), weights, claimed)


def _best(
    rungs: list[tuple[float, float, np.ndarray, np.ndarray]],
    here: np.ndarray,
    weights: np.ndarray,
    claimed: float,
) -> Slope:
    # Steps too small to register say nothing against a slope that a larger step can see.
    if claimed and any(value for _, value, _, _ in rungs[:-1]):
        rungs = [rung for rung in rungs if rung[1]]
    moved = np.any([ahead != behind for _, _, ahead, behind in rungs], axis=0)
    single = all(is_single_precision(ahead) for _, _, ahead, _ in rungs)
    epsilon = float(np.finfo(np.float32 if single else np.float64).eps)
    noise = 2 * epsilon * float(np.linalg.norm(here * weights * (moved if moved.any() else 1)))
    estimates = []
    for (step, value, ahead, behind), (wider_step, wider, _, _) in pairwise(rungs):
        # At a kink, anything between the slopes on its two sides is right.
        kink = abs(float((ahead - 2 * here + behind) @ weights)) / (2 * step)
        drift = abs(value - wider) * (1 if single else min(1, 30 * step / wider_step))
        estimates.append(Slope(value, noise / step + 1.5 * kink + drift, step))
    usable = [estimate for estimate in estimates if np.isfinite(estimate.error)]
    return min(usable, key=lambda estimate: estimate.error, default=Slope(np.nan, np.nan, 0))
