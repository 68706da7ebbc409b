"""Plain data: the only kind that crosses from a worker to the judge.

It is None, bool, int, float, str, tuples, lists, sets and dicts of these, arrays of three types,
and `Opaque` for all else. On the wire it is JSON followed by the arrays' bytes.
"""

import json
import math
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_ITEMS = 500_000
MAX_DEPTH = 24
_MAX_INTEGER = 10**4000  # Python writes no longer one as text
_SCALARS = {type(None), bool, int, float, str}
_AS_THEY_ARE = _SCALARS - {int}
_CONTAINERS = {"tuple": tuple, "list": list, "frozenset": frozenset}
_SEQUENCES = tuple(_CONTAINERS.values())
_DTYPES = {"b": np.dtype("?"), "i": np.dtype("<i8"), "u": np.dtype("<i8"), "f": np.dtype("<f8")}


@dataclass(frozen=True, repr=False)
class Opaque:
    description: str

    def __repr__(self) -> str:
        return f"<{self.description}>"


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return isinstance(value, getattr(torch, "Tensor", ()))


def to_array(tensor: Any) -> np.ndarray:
    numbers = tensor.detach().cpu()
    if numbers.dtype.is_floating_point and numbers.element_size() < 4:  # NumPy has no bfloat16
        numbers = numbers.float()
    array: np.ndarray = (numbers.to_dense() if numbers.is_sparse else numbers).numpy(force=True)
    return array


def too_large(max_bytes: int) -> OverflowError:
    return OverflowError(f"the result is larger than {max_bytes >> 20} MB")


def to_plain(
    value: Any, other: Callable[[Any], Any] | None = None, max_bytes: int = sys.maxsize
) -> Any:
    """A copy that shares nothing with `value`.

    Iterators are run to their end, and other objects are described, unless `other` is there to
    say what stands for them. Arrays past `max_bytes` are refused before they are copied, as that
    would use up the student's time.
    """
    room, size = MAX_ITEMS, 0

    def convert(item: Any) -> Any:
        nonlocal room, size
        room -= 1
        if room < 0:
            raise OverflowError(f"the result has more than {MAX_ITEMS:,} items")
        if isinstance(item, np.generic):
            item = float(item) if item.dtype.kind == "f" else item.item()
        if (kind := type(item)) in _AS_THEY_ARE:
            return item
        if kind is np.ndarray and item.dtype.kind in _DTYPES:
            dtype = _DTYPES[item.dtype.kind]
            size += item.size * dtype.itemsize
            if size > max_bytes:
                raise too_large(max_bytes)
            return item.astype(dtype, order="C")
        if kind is tuple or kind is list:
            return kind([convert(part) for part in item])  # `map` would recurse in C, and crash
        if kind is dict:
            return {_as_key(convert(key)): convert(part) for key, part in item.items()}
        if isinstance(item, str):
            return str(item)
        if isinstance(item, int) and abs(item) < _MAX_INTEGER:
            return int(item)
        if isinstance(item, numbers.Number) and not isinstance(item, complex):
            return float(item)  # type: ignore[arg-type]
        if isinstance(item, bytes | bytearray):
            return repr(bytes(item))
        if isinstance(item, Set):
            return frozenset(_as_key(convert(part)) for part in item)
        if isinstance(item, complex) or (
            hasattr(type(item), "__array__") and not (other and is_tensor(item))
        ):
            array = to_array(item) if is_tensor(item) else np.asarray(item)
            if array.dtype.kind in "OUS":
                return convert(array.tolist())
            if array.dtype.kind == "c":
                return {"real": convert(array.real), "imag": convert(array.imag)}
            if array.dtype.kind not in _DTYPES:
                return Opaque(f"array of {array.dtype}")
            return convert(array).view(np.matrix if isinstance(item, np.matrix) else np.ndarray)
        if isinstance(item, Mapping):
            return convert(dict(item.items()))
        if other and not isinstance(item, tuple | list | range):
            standing_in = other(item)
            return standing_in if isinstance(standing_in, Opaque) else convert(standing_in)
        if isinstance(item, Iterable):
            parts = [convert(part) for part in item]
            return tuple(parts) if isinstance(item, tuple) else parts
        if callable(item):
            return Opaque(f"function {getattr(item, '__name__', '')}".strip())
        return Opaque(type(item).__name__)

    return convert(value)


def _as_key(plain: Any) -> Any:
    """What a dict or a set can hold."""
    if isinstance(plain, tuple | list):
        return tuple(map(_as_key, plain))
    return repr(plain) if isinstance(plain, np.ndarray | dict) else plain


def encode(plain: Any) -> bytes:
    buffers = []

    def tagged(item: Any) -> Any:
        if type(item) in _SCALARS:
            return item
        if isinstance(item, np.ndarray):
            buffers.append(item.tobytes())
            return [
                "matrix" if isinstance(item, np.matrix) else "array",
                item.dtype.kind,
                item.shape,
            ]
        if isinstance(item, _SEQUENCES):
            return [type(item).__name__, *map(tagged, item)]
        if isinstance(item, dict):
            return ["dict", *([tagged(key), tagged(part)] for key, part in item.items())]
        return ["opaque", item.description] if isinstance(item, Opaque) else item

    return b"".join([json.dumps(tagged(plain)).encode(), b"\n", *buffers])


def decode(message: bytes) -> Any:
    """Raises ValueError for anything that `encode` could not have written."""
    header, _, buffers = message.partition(b"\n")
    offset = 0

    def untagged(item: Any, depth: int) -> Any:
        nonlocal offset
        if depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        if type(item) in _SCALARS:
            return item
        match item:
            case ["tuple" | "list" | "frozenset" as kind, *parts]:
                return _CONTAINERS[kind]([untagged(part, depth + 1) for part in parts])
            case ["array" | "matrix" as kind, dtype, shape] if _is_shape(shape):
                flat = np.frombuffer(buffers, _DTYPES[dtype], math.prod(shape), offset)
                offset += flat.nbytes
                array = flat.reshape(shape).copy()
                return array.view(np.matrix) if kind == "matrix" else array
            case ["dict", *pairs]:
                return {untagged(k, depth + 1): untagged(v, depth + 1) for k, v in pairs}
            case ["opaque", str(description)]:
                return Opaque(description[:100])
        raise ValueError("not plain data")

    try:
        return untagged(json.loads(header.decode()), 0)
    except (TypeError, KeyError, OverflowError, RecursionError) as error:
        raise ValueError("not plain data") from error


def _is_shape(shape: Any) -> bool:
    if type(shape) is not list or len(shape) > MAX_DEPTH or {*map(type, shape)} - {int}:
        return False
    if min(shape, default=1) > 0:
        return True
    # An empty array costs no bytes, whatever its other sides claim.
    return min(shape) == 0 and math.prod(filter(None, shape)) <= MAX_ITEMS
