"""The student's code as a test sees it. The test runs here, and each use of that code is one step
in the worker (`sandbox/worker/steps.py`), so every comparison is made where they cannot reach it.

Data arrives as a copy, which is kept equal to the worker's. Other objects arrive as a `Proxy`.
"""

import inspect
import sys
import types
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from grader.sandbox.worker import steps
from grader.sandbox.worker.packing import fingerprint, is_changeable, overwrite, unpack
from grader.sandbox.worker.plain import is_tensor

ANY_METHOD = "*"
_MAX_SHARED = 24
"""Only the data that was used last is kept equal, since each step looks through all of it."""
_READABLE = ("__name__", "__doc__", "__dict__", "__code__", "__defaults__", "__init__", "__len__")
"""Of the special attributes. Others, such as `__array_interface__`, would be trusted by NumPy."""
_PLAIN_TYPES = (
    bool,
    int,
    float,
    complex,
    str,
    bytes,
    list,
    tuple,
    dict,
    set,
    type(None),
    np.ndarray,
)
_UNNAMED_TYPES = {kind.__name__: kind for kind in vars(types).values() if isinstance(kind, type)}


class _Forwarding:
    """Sends the use of attributes to the worker."""

    _link_: "Link"
    _number_: int

    def __getattr__(self, name: str) -> Any:
        if name == "__signature__":
            rows = self._link_.step("parameters", self)
            return Signature(
                [Parameter(n, k, default=(*d, Parameter.empty)[0]) for n, k, *d in rows]
            )
        if name.startswith("__") and name not in _READABLE:
            raise AttributeError(name)
        return self._link_.step("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._link_.step("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._link_.step("delattr", self, name)

    def __dir__(self) -> Any:
        return self._link_.step("dir", self)


class ProxyClass(_Forwarding, type):
    """A class in the worker. It is also the type of the proxies for its instances."""

    _ancestors_: list[int]
    _names_: list[tuple[str, str]]
    """The module and the name of each ancestor."""

    def __call__(cls, *operands: Any, **named: Any) -> Any:
        return cls._link_.send("__call__", cls, *operands, **named)

    def __instancecheck__(cls, other: Any) -> bool:
        return issubclass(type(other), cls)

    def __subclasscheck__(cls, other: type) -> bool:
        return type(other) is ProxyClass and cls._ancestors_[0] in other._ancestors_

    def __eq__(cls, other: object) -> bool:
        return other is cls or (other is not None and other is _known(*cls._names_[0]))

    def __hash__(cls) -> int:
        return id(cls)


class Proxy(_Forwarding):
    _names_: list[tuple[str, str]]

    def __eq__(self, other: object) -> bool:
        """A library's function is known by its name, as this process has its own copy."""
        if type(other) not in (types.FunctionType, types.BuiltinFunctionType, np.ufunc):
            return self is other
        with suppress(AttributeError):
            parts = ("__module__", "__name__")
            return all(self._link_.step("getattr", self, p) == getattr(other, p) for p in parts)
        return False

    def __hash__(self) -> int:
        return id(self)

    def __reduce_ex__(self, _: Any) -> Any:
        return steps.held, (self._number_,)

    def __deepcopy__(self, _: Any) -> Any:
        return self._link_.step("deepcopy", self)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """What `isinstance` asks for, when it is given a library's class."""
        known = filter(None, (_known(*name) for name in self._names_[:-1]))
        never = (*_PLAIN_TYPES, types.FunctionType)  # libraries would look inside of these
        return next((kind for kind in known if not issubclass(kind, never)), type(self))


class _Sent:
    """Unpickles to the result of one of the worker's functions."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> Any:
        return self._call


class Names:
    """The student's global names, for a test that sets or deletes one, or asks which there are."""

    _link_: "Link"

    def __init__(self, link: "Link") -> None:
        vars(self)["_link_"] = link

    def __getattr__(self, name: str) -> Any:
        return self._link_.step("read", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._link_.step("write", name, value)

    def __delattr__(self, name: str) -> None:
        self._link_.step("delete", name)

    def __dir__(self) -> Any:
        return self._link_.step("names")

    def __contains__(self, name: str) -> bool:
        return name in dir(self)

    __getitem__, __setitem__, __delitem__ = __getattr__, __setattr__, __delattr__


class Link:
    """One test's line to the worker."""

    def __init__(self, play: Callable[..., Any], methods: Collection[str]) -> None:
        """`play` runs a scenario in the worker, and gives what it yielded."""
        self._play, self._allowed = play, methods
        self.methods: set[str] = set()
        """Those that were given arguments."""
        self.error: BaseException | None = None
        """The last exception that came from the student's code."""
        self.last_call: tuple[str, tuple[Any, ...], Any] | None = None
        self._proxies: dict[int, Any] = {}
        self._classes: dict[int, type] = {}
        self._labels: dict[int, str] = {}
        """By `id`, the name by which a proxy was reached. A global name has a leading dot."""
        self._shared: dict[int, tuple[Any, int | None]] = {}
        """Each copy with its fingerprint, the last used at the end."""
        self._count, self._torch_state = 0, self._torch()

    def begin(self, place: str) -> None:
        steps.set_random_state(self._play(steps.begin, place=place)["random"])

    def send(self, method: str, owner: Any, /, *operands: Any, **named: Any) -> Any:
        """Calls a special method. An object in the place of data must not see what is expected."""
        label = self._labels.get(id(owner), method) if method == "__call__" else method
        if method in steps.OPERATORS and (operands or named) and not label.startswith("."):
            if label not in self._allowed and ANY_METHOD not in self._allowed:
                if method in ("__eq__", "__ne__"):
                    return NotImplemented
                raise TypeError(f"it gives a {type(owner).__name__}, where data was expected")
            self.methods.add(label)
        if method in ("__eq__", "__ne__"):
            with suppress(Exception):  # a class that equals anything says nothing by it
                if self.step(method, owner, object()) is (method == "__eq__"):
                    return NotImplemented
        self.last_call = None if method == "__call__" else self.last_call
        result = self.step("call" if method == "__call__" else method, owner, *operands, **named)
        if method == "__call__":
            self.last_call = label.lstrip("."), operands, result
        return result

    def step(self, action: str, /, *operands: Any, **named: Any) -> Any:
        self._shared = dict(list(self._shared.items())[-_MAX_SHARED:])
        changed = [
            self._share(number, value)
            for number, (value, before) in list(self._shared.items())
            if fingerprint(value) != before
        ]
        torch, before = self._torch(), self._torch_state
        self._torch_state = torch
        reply = self._play(
            steps.step,
            states=(
                steps.random_state(),
                None if np.array_equal(torch, before) else torch,
                changed,
            ),
            action=action,
            operands=tuple(map(self._sent, operands)),
            named={name: self._sent(value) for name, value in named.items()},
            kept=list(self._shared),
        )
        value = self._received(reply.get("value", reply.get("error")))
        for number, content in reply["changes"]:
            if content[0] == "class":
                self._hand_over(number, self._proxy_class(content[1], content[2:]))
                continue
            copy = overwrite(self._shared[number][0], self._received(content))
            self._shared[number] = copy, fingerprint(copy)
        steps.set_random_state(reply["random"])
        sys.stdout.write(reply["printed"])
        if "error" in reply:
            self.error = _exception(*value)
            raise self.error
        if action in ("read", "getattr") and _is_proxy(value):
            name = f".{operands[0]}" if action == "read" else operands[1]
            if not self._labels.get(id(value), "").startswith("."):
                self._labels[id(value)] = name
        return value

    def _hand_over(self, number: int, kind: type) -> None:
        """An object of the test's that the student's code has changed becomes a proxy for it."""
        own = self._shared[number][0]
        if number < 0 and not is_changeable(own) and not isinstance(own, type):
            with suppress(TypeError):  # Python allows it only for classes written in Python
                object.__setattr__(own, "__class__", kind)
                object.__setattr__(own, "__dict__", {"_number_": number})
                self._proxies[number] = self._shared.pop(number)[0]

    def _torch(self) -> Any:
        torch = sys.modules.get("torch")
        return torch and torch.get_rng_state().numpy()

    def _sent(self, value: Any) -> Any:
        if type(value) is ProxyClass:
            return _Sent(steps.held, value._number_)
        for number, proxy in self._proxies.items() if isinstance(value, type) else ():
            if proxy is value:
                return _Sent(steps.held, number)
        if _is_proxy(value) or isinstance(value, int | float | str | tuple | np.generic | None):
            return value
        for number, (copy, _) in self._shared.items():
            if copy is value:
                self._shared[number] = self._shared.pop(number)
                return _Sent(steps.held, number)
        self._count -= 1
        return self._share(self._count, value)

    def _share(self, number: int, value: Any) -> _Sent:
        self._shared[number] = value, fingerprint(value)
        return _Sent(steps.shared, number, value)

    def _received(self, packed: Any) -> Any:
        match packed:
            case None | bool() | int() | float() | str():
                return packed
            case ("same", number):
                return self._shared[number][0]
            case ("shared", int(number), content) if number > 0:
                value = self._received(content)
                self._shared[number] = value, fingerprint(value)
                if is_tensor(value) and value.requires_grad:  # its graph is in the worker
                    value.register_hook(partial(self._backward, value))
                return value
            case ("class", str(special), *ancestors):
                return self._class(special, ancestors)
            case ("object", int(number), ("class", str(special), *ancestors)):
                if number not in self._proxies:
                    kind = self._proxy_class(special, ancestors)
                    self._proxies[number] = object.__new__(kind)
                    object.__setattr__(self._proxies[number], "_number_", number)
                return self._proxies[number]
        return unpack(packed, self._received)

    def _backward(self, tensor: Any, gradient: Any) -> None:
        self.step("backward", tensor, gradient)

    def _class(self, special: str, ancestors: list[Any]) -> type:
        """The real one for data and exceptions. No other is safe for a test to call."""
        (number, module, name), *bases = ancestors
        known = _known(module, name)
        if known and (known in _PLAIN_TYPES or issubclass(known, Exception | np.number | np.bool)):
            return known
        if not any(tuple(base[1:]) == ("builtins", "Exception") for base in bases):
            return self._proxy_class(special, ancestors)
        if not isinstance(self._proxies.get(number), type):
            self._proxies[number] = type(name, (self._class("", bases),), {})
        found: type = self._proxies[number]
        return found

    def _proxy_class(self, special: str, ancestors: list[Any]) -> type:
        number, _, name = ancestors[0]
        if number not in self._classes:
            members: dict[str, Any] = {
                method: _forwarded(method)
                for method in steps.SPECIAL_METHODS
                if method in special.split()
            }
            members |= {"_link_": self, "_number_": number}
            members["_ancestors_"] = [row[0] for row in ancestors]
            members["_names_"] = [row[1:] for row in ancestors]
            self._classes[number] = type.__new__(ProxyClass, name, (Proxy,), members)
        return self._classes[number]


def getsource(definition: Any) -> str:
    """As `inspect.getsource`, for the student's functions and classes too."""
    if _is_proxy(definition):
        return str(definition._link_.step("source", definition))
    return inspect.getsource(definition)


def is_subclass(kind: type, others: Any) -> bool:
    """As `issubclass`, for a student's class and a library's too."""
    ancestors = kind._names_ if type(kind) is ProxyClass else ()
    return any(issubclass(k, others) for k in (kind, *(_known(*name) for name in ancestors)) if k)


def _forwarded(method: str) -> Callable[..., Any]:
    return lambda self, /, *operands, **named: self._link_.send(method, self, *operands, **named)


def _is_proxy(value: Any) -> bool:
    return type(value) is ProxyClass or type(type(value)) is ProxyClass


def _known(module: str, name: str) -> type | None:
    """A library's class, if the test has imported it."""
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    found = found or (_UNNAMED_TYPES.get(name) if module == "builtins" else None)
    return found if isinstance(found, type) and module != "__main__" else None


def _exception(kind: type[Exception], arguments: tuple[Any, ...], text: str) -> Exception:
    error = kind.__new__(kind)
    error.args = arguments
    with suppress(Exception):
        if str(error) == text:
            return error
    return _exception(type(kind.__name__, (kind,), {"__str__": lambda _: str(text)}), (), str(text))
