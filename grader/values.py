"""Nested values: how to reach their parts, and how a student would write them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.sandbox.worker.plain import Opaque, is_tensor, to_array, to_plain

Where = tuple[Any, ...]
"""The indices and keys that lead to one part of a nested value."""
_MAX_PARTS = 8
_MAX_CHARACTERS = 1500


def children(value: Any) -> list[tuple[int | str, Any]] | None:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, (tuple, list)) else None


def leaves(value: Any, where: Where = ()) -> Iterator[tuple[Where, np.ndarray]]:
    if (parts := children(value)) is not None:
        for key, part in parts:
            yield from leaves(part, (*where, key))
    elif (array := as_array(value)) is not None:
        yield where, array


def replaced(value: Any, where: Where, new: Any) -> Any:
    """A copy of a nested value with one part exchanged."""
    if not where:
        return new
    key, rest = where[0], where[1:]
    if isinstance(value, dict):
        return {**value, key: replaced(value[key], rest, new)}
    parts = [replaced(part, rest, new) if i == key else part for i, part in enumerate(value)]
    return tuple(parts) if isinstance(value, tuple) else parts


def as_array(value: Any) -> np.ndarray | None:
    if type(value) is np.ndarray and value.dtype == float:
        return value
    if isinstance(value, int) and abs(value) > 2**53:  # a float would lose digits of it
        return None
    try:
        array = to_array(value) if is_tensor(value) else np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return None
    return array.astype(float, copy=False) if array.dtype.kind in "biuf" else None


def like(model: Any, array: np.ndarray) -> Any:
    """`array` as a tensor or a Python number, if `model` is one. A tensor has double precision."""
    if is_tensor(model):
        tensor = model.detach().double().new_tensor(array)
        return tensor.requires_grad_(model.requires_grad)
    return float(array) if type(model) in (int, float) else array


def part_at(value: Any, where: Where) -> Any:
    return part_at(value[where[0]], where[1:]) if where else value


def show(value: Any, digits: int = 5, quoted: bool = True) -> str:
    if isinstance(value, np.ndarray) and value.ndim:
        text = np.array2string(
            np.asarray(value), 76, separator=", ", threshold=60, formatter={"float": show}
        )
    elif isinstance(value, np.ndarray | np.generic):
        text = show(value.item(), digits)
    elif isinstance(value, float):
        text = f"{value + 0.0:.{digits}g}"
    elif (parts := children(value)) is not None:
        is_dict = isinstance(value, dict)
        is_flat = not any(isinstance(part, np.ndarray | tuple | list | dict) for _, part in parts)
        most = _MAX_PARTS * (3 if is_flat else 1)
        shown = [_named(repr(k), v, ": ") if is_dict else show(v) for k, v in parts[:most]]
        shown += ["..."] * (len(parts) > most)
        opener, closer = "{}" if is_dict else "()" if isinstance(value, tuple) else "[]"
        fits = (is_flat or sum(map(len, shown)) < 60) and not any("\n" in part for part in shown)
        text = opener + (", " if fits else ",\n").join(shown).replace("\n", "\n ") + closer
    elif isinstance(value, frozenset):
        text = f"{{{', '.join(sorted(map(show, value))[: 3 * _MAX_PARTS])}}}" if value else "set()"
    else:
        text = (
            (repr if isinstance(value, str) and quoted else str)(value)
            .encode(errors="replace")
            .decode()
        )
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}..."


def show_arguments(arguments: Mapping[str, Any]) -> str:
    return "\n".join(_named(name, to_plain(value)) for name, value in arguments.items())


def show_measures(values: Mapping[str, Any]) -> str:
    """A measure's value may be words, which take no quotes."""
    return "\n".join(_named(name, to_plain(value), ": ", False) for name, value in values.items())


def show_result(value: Any, returns: tuple[str, ...], hidden: Collection[str]) -> str:
    if returns and isinstance(value, tuple | list) and len(value) == len(returns):
        named = zip(returns, value, strict=True)
        return "\n".join(_named(name, part) for name, part in named if name not in hidden)
    return show(value)


def _named(name: str, value: Any, sign: str = " = ", quoted: bool = True) -> str:
    return name + sign + show(value, quoted=quoted).replace("\n", "\n" + " " * len(name + sign))


@dataclass(frozen=True)
class Labels:
    """Names for the places in a result."""

    returns: tuple[str, ...] = ()
    each: tuple[str, ...] = ()
    is_scenario: bool = False
    """Then the result holds what was yielded, by name."""

    def of(self, where: Where, entry: tuple[int, ...] = ()) -> str:
        """Such as `the result`, `dW[2, 0]`, `result['a']` or `db of result[1]`."""
        name, owner = "result" if where or entry else "the result", ""
        if where and self.is_scenario:
            name, where = str(where[0]), where[1:]
        elif where and isinstance(where[0], int) and where[0] < len(self.returns):
            name, where = self.returns[where[0]], where[1:]
        elif len(where) > 1 and isinstance(where[1], int) and where[1] < len(self.each):
            name, owner, where = self.each[where[1]], f" of result[{where[0]!r}]", where[2:]
        index = f"[{', '.join(map(str, entry))}]" if entry else ""
        return name + "".join(f"[{key!r}]" for key in where) + index + owner

    def of_some(self, chosen: Collection[Where], among: Collection[Where]) -> list[str]:
        if len(chosen) > 1 and set(among) <= set(chosen) and not self.is_scenario:
            return ["the result"]
        for number, name in enumerate(self.each):
            if len(chosen) > 1 and set(chosen) == {w for w in among if w[1:] == (number,)}:
                return [f"every {name}"]
        return [self.of(where) for where in sorted(chosen, key=repr)]


def kind(value: Any) -> str:
    """What a value is, short of its numbers."""
    if value is None:
        return "None"
    if isinstance(value, dict):
        return f"a dict with the keys {show(list(value))}"
    if isinstance(value, frozenset):
        return f"a set of {len(value)}"
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of {len(value)}"
    if (array := as_array(value)) is not None:
        return f"an array of shape {array.shape}" if array.ndim else "a single number"
    if isinstance(value, Opaque):
        return f"a {value.description}"
    return f"the text {value[:40]!r}" if isinstance(value, str) else "a single number"


def listing(words: list[str]) -> str:
    if len(words) > 5:
        words = [*words[:4], f"{len(words) - 4} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def both(actual: float, expected: float) -> tuple[str, str]:
    """Two numbers, with enough digits to tell them apart."""
    digits = next((n for n in range(4, 16) if show(actual, n) != show(expected, n)), 16)
    return show(actual, digits), show(expected, digits)
