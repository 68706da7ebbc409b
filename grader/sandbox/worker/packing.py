"""Data with its exact types, written as plain data: a test may ask what type a result has.

The worker packs, and the judge unpacks. Unpacking calls only the constructors that are listed here.
"""

import datetime
import pickle
import sys
import zlib
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable
from contextlib import suppress
from decimal import Context, Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any

import cloudpickle
import numpy as np

from grader.sandbox.worker.plain import MAX_ITEMS, is_tensor, to_array

_COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, set, frozenset, deque)}
_MAPPINGS: dict[str, Callable[[Any], Any]] = {
    "dict": dict,
    "OrderedDict": OrderedDict,
    "Counter": lambda pairs: Counter(dict(pairs)),
    "defaultdict": lambda pairs: defaultdict(None, pairs),
}
_FROM_TEXT: dict[type, Callable[[str], Any]] = {
    complex: complex,
    Decimal: Context(prec=1000, Emax=1000).create_decimal,
    Fraction: lambda text: Fraction(*map(int, text.split("/"))),
    datetime.date: datetime.date.fromisoformat,
    datetime.datetime: datetime.datetime.fromisoformat,
}
_PANDAS_SCALARS = ("Timestamp", "Timedelta", "NaTType", "NAType")


def pack(value: Any, inner: Callable[[Any], Any]) -> tuple[Any, ...] | None:
    """None for what is not data. `inner` packs each part."""
    kind, name = type(value), type(value).__name__
    if _COLLECTIONS.get(name) is kind:
        return name, *map(inner, value)
    if kind in (dict, OrderedDict, Counter, defaultdict):
        return name, *(inner(part) for pair in value.items() for part in pair)
    if isinstance(value, tuple) and kind.__bases__ == (tuple,) and hasattr(kind, "_fields"):
        return "namedtuple", name, kind._fields, *map(inner, value)
    if kind in _FROM_TEXT:
        return "text", name, str(value)
    if kind is bytes:
        return "bytes", value.hex()
    if kind is range and not value[MAX_ITEMS:]:
        return "range", value.start, value.stop, value.step
    if kind in (type({}.keys()), type({}.items())):
        return "view", *map(inner, value)
    if value is ...:
        return ("...",)
    if isinstance(value, np.dtype):
        return "dtype", value.str
    if isinstance(value, np.ndarray | np.generic):
        return _pack_array(value, inner)
    if is_tensor(value):
        gradient = inner(value.grad) if value.is_leaf else None
        return "tensor", str(value.dtype), value.requires_grad, inner(to_array(value)), gradient
    if kind.__module__ == "torch" and name in ("Size", "dtype"):
        return ("Size", *value) if name == "Size" else ("torch.dtype", str(value))
    return _pack_pandas(value, inner) if kind.__module__.startswith("pandas") else None


def _pack_array(value: Any, inner: Callable[[Any], Any]) -> tuple[Any, ...] | None:
    array = np.asarray(value)
    form = "matrix" if isinstance(value, np.matrix) else "array"
    if array.dtype.kind in "OUST":
        content: Any = inner(array.ravel().tolist())
    elif array.dtype.kind in "mMc":
        content = array.ravel().view(np.int64 if array.dtype.kind != "c" else array.real.dtype)
    else:
        content = array
    form = "scalar" if isinstance(value, np.generic) else form
    return None if array.dtype.kind == "V" else (form, array.dtype.str, array.shape, content)


def _pack_pandas(value: Any, inner: Callable[[Any], Any]) -> tuple[Any, ...] | None:
    pd, name = sys.modules["pandas"], type(value).__name__
    if name in _PANDAS_SCALARS:
        return "pandas", name, str(value)
    if isinstance(value, pd.DataFrame):
        columns = (inner(column.array) for _, column in value.items())
        return "pandas", "DataFrame", inner(value.index), inner(value.columns), *columns
    if isinstance(value, pd.Series):
        return "pandas", "Series", inner(value.array), inner(value.index), inner(value.name)
    if isinstance(value, pd.RangeIndex):
        return "pandas", name, value.start, value.stop, value.step, inner(value.name)
    if isinstance(value, pd.MultiIndex):
        levels = [value.get_level_values(n) for n in range(value.nlevels)]
        return "pandas", name, *map(inner, levels)
    if isinstance(value, pd.Index):
        step = getattr(value, "freqstr", None) if name == "DatetimeIndex" else None
        return "pandas", "Index", inner(value.array), inner(value.name), step
    if isinstance(value, pd.Categorical):
        return "pandas", name, inner(value.codes), inner(value.categories), bool(value.ordered)
    if isinstance(value, pd.Interval):
        return "pandas", name, inner(value.left), inner(value.right), value.closed
    if isinstance(value, pd.Period):
        return "pandas", name, str(value), value.freqstr
    if isinstance(value, pd.api.extensions.ExtensionArray):
        is_numpy = name == "NumpyExtensionArray" or isinstance(value.dtype, np.dtype)
        if is_numpy:
            return "pandas", "numpy", inner(np.asarray(value))
        return "pandas", "array", inner(list(value)), str(value.dtype)
    return None


def unpack(packed: Any, inner: Callable[[Any], Any]) -> Any:
    """Raises for anything that `pack` could not have written. `inner` unpacks each part."""
    match packed:
        case (str(name), *parts) if name in _COLLECTIONS:
            return _COLLECTIONS[name](map(inner, parts))
        case (str(name), *parts) if name in _MAPPINGS:
            values = list(map(inner, parts))
            return _MAPPINGS[name](zip(values[::2], values[1::2], strict=True))
        case ("namedtuple", str(name), fields, *parts):
            return namedtuple(name, fields, rename=True)(*map(inner, parts))
        case ("text", name, str(text)):
            return next(read for kind, read in _FROM_TEXT.items() if kind.__name__ == name)(text)
        case ("bytes", text):
            return bytes.fromhex(text)
        case ("range", *span) if not range(*span)[MAX_ITEMS:]:
            return range(*span)
        case ("view", *parts):
            return dict.fromkeys(map(inner, parts)).keys()
        case ("...",):
            return ...
        case ("dtype", str(name)):
            return np.dtype(name)
        case ("array" | "matrix" | "scalar" as form, str(name), shape, content):
            array = _unpack_array(np.dtype(name), content, inner).reshape(shape)
            return (
                np.asmatrix(array) if form == "matrix" else array[()] if form == "scalar" else array
            )
        case ("tensor", name, bool(has_gradient), content, gradient):
            tensor = import_module("torch").tensor(inner(content)).to(_torch_type(name))
            tensor.grad = inner(gradient)
            return tensor.requires_grad_(has_gradient)
        case ("Size", *sides):
            return import_module("torch").Size(sides)
        case ("torch.dtype", name):
            return _torch_type(name)
        case ("pandas", name, *parts):
            return _unpack_pandas(name, list(map(inner, parts)))
    raise ValueError("not packed data")


def _torch_type(name: str) -> Any:
    kinds = vars(torch := import_module("torch")).values()
    return next(kind for kind in kinds if type(kind) is torch.dtype and str(kind) == name)


def _unpack_array(dtype: np.dtype[Any], content: Any, inner: Callable[[Any], Any]) -> np.ndarray:
    if dtype.kind == "O":
        return np.fromiter(inner(content), object)
    if dtype.kind in "US":  # as wide as its texts are, whatever width is claimed
        return np.array(list(inner(content)), dtype.kind)
    if type(content) is not np.ndarray or dtype.kind not in "biufmMc":
        raise ValueError("not an array")
    if dtype.kind == "c":
        return content.astype(np.finfo(dtype).dtype).view(dtype)
    return content.astype(dtype)


def _unpack_pandas(name: str, parts: list[Any]) -> Any:
    pd = import_module("pandas")
    match name, parts:
        case "NaTType" | "NAType", _:
            return pd.NaT if name == "NaTType" else pd.NA
        case "Timestamp" | "Timedelta" | "Interval" | "Period", _:
            return getattr(pd, name)(*parts)
        case "DataFrame", (index, columns, *arrays):
            series = {n: pd.Series(array, dtype=array.dtype) for n, array in enumerate(arrays)}
            frame = pd.DataFrame(series, index=None if arrays else index)
            return frame.set_axis(index).set_axis(columns, axis=1)
        case "Series", (array, index, label):
            return pd.Series(array, index, array.dtype, label)
        case "RangeIndex", (*span, label) if not range(*span)[20 * MAX_ITEMS :]:
            return pd.RangeIndex(*span, name=label)
        case "MultiIndex", levels:
            return pd.MultiIndex.from_arrays(levels)
        case "Index", (array, label, step):
            if step:
                return pd.DatetimeIndex(array, freq=step, name=label)
            return pd.Index(array, array.dtype, name=label, tupleize_cols=False)
        case "Categorical", (codes, categories, ordered):
            return pd.Categorical.from_codes(codes, categories, ordered)
        case "numpy", (array,):
            return array
        case "array", (values, str(dtype)):
            return pd.array(values, dtype)
    raise ValueError("not a pandas object")


def is_changeable(value: Any) -> bool:
    """Whether it is data that code can change in place."""
    kinds = (list, dict, set, deque, OrderedDict, Counter, defaultdict)
    is_array = isinstance(value, np.ndarray) and value.dtype.kind != "V"
    return type(value) in kinds or is_array or is_tensor(value) or _is_table(value)


def _is_table(value: Any) -> bool:
    pd = sys.modules.get("pandas")
    return pd is not None and isinstance(value, pd.DataFrame | pd.Series)


def fingerprint(value: Any) -> int | None:
    """Differs after a change. None for what cannot be pickled."""
    if is_tensor(value):
        value = to_array(value), value.is_leaf and value.grad is not None and to_array(value.grad)
    for pickler in (pickle, cloudpickle):
        with suppress(Exception):
            return zlib.crc32(pickler.dumps(value))
    return None


def overwrite(old: Any, new: Any) -> Any:
    """Makes `old` equal to `new` in place, so that all who hold it see that. Else gives `new`."""
    is_alike = type(old) is type(new) or (is_tensor(old) and is_tensor(new))
    if not is_alike or old is new or not is_changeable(old):
        return new
    if isinstance(old, np.ndarray) or is_tensor(old):
        if (old.shape, old.dtype) != (new.shape, new.dtype):
            return new
        (old.data if is_tensor(old) else old)[...] = new.data if is_tensor(new) else new
        if is_tensor(old) and old.is_leaf:
            old.grad = new.grad
    elif _is_table(old):
        old.__init__(new, copy=True)  # pandas has no other way to replace all of a table
    elif isinstance(old, list):
        old[:] = [*map(_merged, old, new), *new[len(old) :]]
    elif isinstance(old, dict):
        merged = {key: _merged(old.get(key), part) for key, part in new.items()}
        old.clear()
        old.update(merged)
    else:
        old.clear()
        (old.update if isinstance(old, set) else old.extend)(new)
    return old


def _merged(old: Any, new: Any) -> Any:
    """A part that is the same stays the same object. One that differs may have been replaced."""
    return old if is_changeable(old) and fingerprint(old) == fingerprint(new) else new
