"""Stand-ins for libraries that only draw, show progress or compile, and so change no result.

They spare a worker the time that the real ones take, and the grading machine their installation.
"""

import dis
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

LIBRARIES = ("matplotlib", "mpl_toolkits", "numba", "plotly", "pylab", "seaborn", "tqdm")
"""Before a student is charged, each of these that is installed is tried for real."""
NOTEBOOK_LIBRARIES = ("IPython", "google.colab", "ipywidgets", "nose", "otter")
"""These need a notebook's server, or are another grader's, so the real ones would be no help."""
_PYPLOT = """annotate axhline axis axvline bar clf close cm colorbar contour contourf draw figure
    fill_between gca gcf grid hist imshow ion legend loglog pause plot rcParams savefig scatter
    semilogx semilogy show subplot subplots suptitle text tight_layout title xlabel xlim xscale
    xticks ylabel ylim yscale yticks"""


class StandIn:
    """Accepts anything and does nothing. As a decorator it leaves the function as it is."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _subplots if name == "subplots" else StandIn()

    def __call__(self, *args: Any, **_: Any) -> Any:
        return args[0] if args and isinstance(args[0], FunctionType | type) else StandIn()

    def __getitem__(self, *_: Any) -> "StandIn":
        return StandIn()

    __setitem__ = __enter__ = __getitem__

    def __exit__(self, *_: Any) -> None:
        pass

    def __iter__(self) -> Iterator["StandIn"]:
        """As many as the caller unpacks, as in `line, = plt.plot(...)`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return (StandIn() for _ in range(count if "UNPACK" in dis.opname[operation] else 1))


class _Module(StandIn, ModuleType):
    def __init__(self, name: str, **members: Any) -> None:
        super().__init__(name)
        vars(self).update(members, __all__=list(members), __version__="0")


def needs_a_notebook(module: str) -> bool:
    return any(f"{module}.".startswith(f"{library}.") for library in NOTEBOOK_LIBRARIES)


def stand_in(name: str) -> ModuleType:
    """For a module of one of the libraries above."""
    library = name.partition(".")[0]
    if library == "tqdm":
        module = _Module(name, **dict.fromkeys(("tqdm", "tqdm_notebook"), _ProgressBar))
        vars(module).update(trange=_counted, tnrange=_counted)
        vars(module).update(dict.fromkeys(("auto", "autonotebook", "notebook", "std"), module))
        return module
    if library == "numba":
        compilers = dict.fromkeys(("jit", "njit"), StandIn())
        return _Module(name, **compilers, prange=range, vectorize=_vectorize, guvectorize=_absent)
    drawing = {member: getattr(StandIn(), member) for member in _PYPLOT.split()}
    if library == "pylab" or name.endswith(".pylab"):
        return _Module(name, **{**_numpy_names(), **drawing}, np=np, plt=StandIn())
    return _Module(name, **drawing)


def _numpy_names() -> dict[str, Any]:
    """As pylab gathers them. It leaves Python's own `max`, `min` and so on alone."""
    modules = map(import_module, ("numpy", "numpy.fft", "numpy.random", "numpy.linalg"))
    kept = {"abs", "bool", "max", "min", "pow", "round", "testing", "test", "f2py", "core"}
    return {n: getattr(m, n) for m in modules for n in m.__all__ if n in vars(m) and n not in kept}


def _subplots(nrows: int = 1, ncols: int = 1, *, squeeze: bool = True, **_: Any) -> Any:
    axes = np.empty((nrows, ncols), object)
    axes.fill(StandIn())
    return StandIn(), axes.squeeze()[()] if squeeze else axes


class _ProgressBar(StandIn):
    write = staticmethod(print)

    def __init__(self, iterable: Any = None, *_: Any, total: Any = None, **__: Any) -> None:
        self.iterable, self.total, self.n = iterable, total, 0

    def __iter__(self) -> Iterator[Any]:
        yield from self.iterable

    def __len__(self) -> int:
        return len(self.iterable) if self.total is None else int(self.total)

    def __bool__(self) -> bool:
        return True

    def __enter__(self, *_: Any) -> "_ProgressBar":
        return self

    def update(self, n: int = 1) -> None:
        self.n += n


def _counted(*span: int, **options: Any) -> Iterable[int]:
    return _ProgressBar(range(*span), **options)


def _vectorize(function: Any = None, **_: Any) -> Callable[..., Any]:
    if not isinstance(function, FunctionType):  # signatures come first
        return _vectorize
    each = np.frompyfunc(function, function.__code__.co_argcount, 1)
    return lambda *args: np.array(np.asarray(each(*args)).tolist())[()]


def _absent(*_: Any, **__: Any) -> None:
    raise ModuleNotFoundError("No module named 'numba'", name="numba")
