"""Lets a student's task call the reference in place of a wrong helper.

The reference runs in a worker of its own. The two workers take turns, and the judge passes their
messages on. Only plain data crosses. Any other value, such as `phi`, a random generator or a
layer, stays where it is, and the other side gets a proxy that sends each use of it back.
"""

import builtins
import inspect
import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partialmethod
from importlib import import_module
from typing import Any

import numpy as np

from grader.sandbox.worker.loader import Loader
from grader.sandbox.worker.plain import Opaque, decode, encode, is_tensor, to_array, to_plain

_TENSOR = "(a tensor)"
_ARITHMETIC = ("add", "sub", "mul", "truediv", "pow", "matmul")
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "__call__": operator.call,
    "__getattr__": getattr,
    "__setattr__": setattr,
    "__iter__": list,
    "__len__": len,
    "__pos__": lambda value: value,
    **{f"__{name}__": getattr(operator, name) for name in (*_ARITHMETIC, "neg", "getitem")},
    **{f"__r{n}__": lambda a, b, n=n: getattr(operator, n)(b, a) for n in _ARITHMETIC},
}


class Link:
    """One worker's end of the conversation."""

    def __init__(
        self,
        exchange: Callable[[bytes], bytes],
        definition: Callable[[str], Any] | None = None,
    ) -> None:
        """`exchange` sends a message and waits for one. The reference's end has `definition`."""
        self._exchange, self._definition = exchange, definition
        self._lent: list[Any] = []

    def stub(self, name: str, own: Any) -> Any:
        """What takes the place of the student's `own` helper."""
        if isinstance(own, _Proxy) or getattr(own, "is_stub", None) is True:
            return own
        if isinstance(own, type):
            return _Proxy(self, name, own)
        if own is not None and not callable(own):
            return self.ask(name, "__pos__")

        def stub(*args: Any, **kwargs: Any) -> Any:
            if kwargs:  # the student may have renamed the parameters
                with suppress(TypeError, ValueError):
                    bound = inspect.signature(own).bind(*args, **kwargs)
                    args, kwargs = bound.args, bound.kwargs
            return self.ask(name, "__call__", *args, **kwargs)

        stub.is_stub = True  # type: ignore[attr-defined]
        return stub

    def ask(self, target: str | int, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        """Has the other side use one of its helpers, or a value that it has lent."""
        message = self._packed("ask", target, operation, args, kwargs)
        while True:
            kind, *parts = self._unpacked(self._exchange(message))
            if kind == "error":
                error = getattr(builtins, parts[0], None)
                raise (error if isinstance(error, type) else RuntimeError)(parts[1])
            if kind == "result":
                _copy_changes((args, kwargs), parts[1])
                return parts[0]
            message = self._answered(*parts)

    def forget(self) -> None:
        """What was lent for one task must not be found by the next."""
        self._lent.clear()

    def answer(self, message: bytes) -> bytes:
        return self._answered(*self._unpacked(message)[1:])

    def _answered(self, target: str | int, operation: str, args: Any, kwargs: Any) -> bytes:
        try:
            value = self._value(target)
            if isinstance(target, str):
                args = args[: _positional_count(value)]  # the student's may take more
            is_attribute = self._definition and operation.endswith("attr__")
            # These lead to the references' code, or would change it for other students.
            if is_attribute and (
                args[0].startswith("_") or (isinstance(target, str) and len(args) > 1)
            ):
                raise AttributeError(args[0])
            result = _OPERATIONS[operation](value, *args, **kwargs)
            return self._packed("result", result, (args, kwargs))
        except Exception as error:
            return self._packed("error", type(error).__name__, str(error))

    def _value(self, target: str | int) -> Any:
        if isinstance(target, int):
            return self._lent[target]
        assert self._definition
        return self._definition(target)

    def _packed(self, *parts: Any) -> bytes:
        return encode(to_plain(parts, self._lend))

    def _lend(self, value: Any) -> Any:
        if isinstance(value, _Proxy):
            return Opaque(f"yours {vars(value)['_target']}")
        if is_tensor(value):  # its numbers cross, but not its place in autograd's graph
            return {_TENSOR: (to_array(value), str(value.dtype).removeprefix("torch."))}
        if self._definition and not _is_the_courses(value):
            return list(value) if inspect.isgenerator(value) else Opaque("hidden 0")
        self._lent.append(value)
        return Opaque(f"mine {len(self._lent) - 1}")

    def _unpacked(self, message: bytes) -> Any:
        def restored(item: Any) -> Any:
            if isinstance(item, Opaque):
                owner, number = item.description.split()
                if owner == "hidden":
                    return None
                if owner == "mine":
                    return _Proxy(self, int(number))
                return self._value(int(number) if number.isdigit() else number)
            if isinstance(item, dict) and _TENSOR in item:
                torch = import_module("torch")
                return torch.as_tensor(item[_TENSOR][0], dtype=getattr(torch, item[_TENSOR][1]))
            if isinstance(item, frozenset):
                return set(item)
            if isinstance(item, dict):
                return {key: restored(part) for key, part in item.items()}
            if isinstance(item, tuple | list):
                return type(item)(map(restored, item))
            return np.float64(item) if isinstance(item, float) else item

        return restored(decode(message))


class _Proxy:
    def __init__(self, link: Link, target: str | int, own_class: type = object) -> None:
        vars(self).update(_link=link, _target=target, _own_class=own_class)

    def __mro_entries__(self, _: object) -> tuple[type]:
        """A subclass needs a real class, so it keeps the student's own."""
        return (vars(self)["_own_class"],)

    def _use(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        if operation == "__getattr__" and args[0].startswith("__"):
            raise AttributeError(args[0])
        result = vars(self)["_link"].ask(vars(self)["_target"], operation, *args, **kwargs)
        return iter(result) if operation == "__iter__" else result


for _operation in _OPERATIONS:
    setattr(_Proxy, _operation, partialmethod(_Proxy._use, _operation))
_Proxy.__bool__ = lambda _: True  # type: ignore[attr-defined]


def _is_the_courses(value: Any) -> bool:
    """An object, a method or a function that the reference's own files define."""
    owner = value.__self__ if inspect.ismethod(value) else value
    module = inspect.getmodule(owner if inspect.isfunction(owner) else type(owner))
    return isinstance(getattr(module, "__loader__", None), Loader)


def _positional_count(function: Any) -> int | None:
    code = getattr(function, "__code__", None)
    return None if not code or code.co_flags & inspect.CO_VARARGS else int(code.co_argcount)


def _copy_changes(ours: Any, theirs: Any) -> Any:
    """Writes what the other side did to its copy of an argument into the argument itself."""
    if isinstance(ours, np.ndarray) and np.shape(theirs) == ours.shape:
        if ours.flags.writeable and ours.tobytes() != np.asarray(theirs, ours.dtype).tobytes():
            ours[...] = theirs
    elif is_tensor(ours) and is_tensor(theirs) and ours.shape == theirs.shape:
        if not ours.equal(theirs):
            ours.data.copy_(theirs)
    elif isinstance(ours, dict) and isinstance(theirs, dict):
        ours.update({key: _copy_changes(ours.get(key), part) for key, part in theirs.items()})
    elif isinstance(ours, tuple | list) and isinstance(theirs, tuple | list):
        parts = [*map(_copy_changes, ours, theirs), *theirs[len(ours) :]]
        if isinstance(ours, list):
            ours[:] = parts
    elif not (isinstance(ours, int | float) and isinstance(theirs, int | float) and ours == theirs):
        return theirs
    return ours
