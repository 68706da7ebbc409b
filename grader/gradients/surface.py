"""A forward pass as a function of its parameters, and the search for a wrong gradient entry."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from grader.gradients.differences import Slope, Terms, slope
from grader.sandbox.worker.plain import is_tensor
from grader.values import Where, leaves, like, part_at, replaced

Entry = tuple[int, ...]
_SAMPLED_ENTRIES = 8


class Surface:
    """`sum(forward(point) * upstream)`, near `point`."""

    def __init__(
        self, forward: Callable[[dict[str, Any]], Any], point: dict[str, Any], upstream: Any
    ) -> None:
        self._forward, self._upstream = forward, upstream
        self.parameters = dict(leaves(point))
        # PyTorch mixes no precisions, so all tensors go to the one that a nudged tensor has.
        for where, array in self.parameters.items():
            if is_tensor(part := part_at(point, where)) and part.is_floating_point():
                point = replaced(point, where, like(part, array))
        self._point = point

    @cached_property
    def _weights(self) -> np.ndarray:
        if self._upstream is None:
            return np.ones_like(flattened(self._forward(self._point)))
        return flattened(self._upstream)

    def at_entry(self, where: Where, entry: Entry, claimed: float, rtol: float) -> Slope:
        direction = np.zeros(self.parameters[where].shape)
        direction[entry] = unit = self._units(where)[entry]
        size = abs(float(self.parameters[where][entry]))
        found = slope(self._along(where, direction), self._weights, claimed * unit, rtol, size)
        return Slope(found.value / unit, found.error / unit, found.step)

    def every_entry(self, where: Where, claimed: np.ndarray, rtol: float) -> dict[Entry, Slope]:
        return self._at_entries(where, list(np.ndindex(claimed.shape)), claimed, rtol)

    def suspects(
        self, where: Where, claimed: np.ndarray, rtol: float, rng: np.random.Generator
    ) -> dict[Entry, Slope]:
        """No entries if random directions confirm `claimed`; else a wrong one, and a few others."""
        for direction in _directions(claimed, rng):
            direction *= self._units(where)
            along = float(np.sum(claimed * direction))
            found = slope(self._along(where, direction), self._weights, along, rtol)
            if not found.admits(along, rtol):
                flat = [self._bisect(where, claimed, direction, found)]
                flat += rng.integers(claimed.size, size=_SAMPLED_ENTRIES).tolist()
                entries = [tuple(map(int, np.unravel_index(i, claimed.shape))) for i in flat]
                return self._at_entries(where, entries, claimed, rtol)
        return {}

    def _at_entries(
        self, where: Where, entries: list[Entry], claimed: np.ndarray, rtol: float
    ) -> dict[Entry, Slope]:
        return {e: self.at_entry(where, e, float(claimed[e]), rtol) for e in entries}

    def _bisect(
        self, where: Where, claimed: np.ndarray, direction: np.ndarray, whole: Slope
    ) -> int:
        """Follows the half of the entries that holds more of the disagreement."""
        among = np.flatnonzero(direction)
        excess = whole.value - float(np.sum(claimed * direction))
        while len(among) > 1 and whole.step:
            first, second = np.array_split(among, 2)
            half = np.zeros(direction.shape)
            half.flat[first] = direction.flat[first]
            terms = self._along(where, half)
            rise = float((terms(whole.step) - terms(-whole.step)) @ self._weights)
            share = rise / (2 * whole.step) - float(np.sum(claimed * half))
            in_first = abs(share) >= abs(excess - share)
            among, excess = (first, share) if in_first else (second, excess - share)
        return int(among[0])

    def _units(self, where: Where) -> np.ndarray:
        """Steps grow with a large entry, which would otherwise swallow them."""
        return np.asarray(np.maximum(np.abs(self.parameters[where]) / 100, 1))

    def _along(self, where: Where, direction: np.ndarray) -> Terms:
        def terms(distance: float) -> np.ndarray:
            moved = like(part_at(self._point, where), self.parameters[where] + distance * direction)
            return flattened(self._forward(replaced(self._point, where, moved)))

        return terms


def _directions(claimed: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Over all entries, then over the smallest, whose errors the large ones would hide."""
    size = np.abs(claimed)
    for limit in np.unique(np.quantile(size, [1, 0.5, 0.02]))[::-1]:
        lengths = rng.uniform(0.5, 1, size.shape) * (size <= limit)
        yield np.where(rng.random(size.shape) < 0.5, -lengths, lengths)


def flattened(value: Any) -> np.ndarray:
    return np.concatenate([array.ravel() for _, array in leaves(value)])
