"""Stand-ins for libraries that only draw, show progress or compile, and so change no result."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

_SHOW_ONLY = {"IPython", "google", "ipywidgets", "matplotlib", "plotly", "seaborn", "tqdm"}


def stand_in(library: str) -> object | None:
    if library == "numba":
        return SimpleNamespace(jit=_uncompiled, njit=_uncompiled, prange=range)
    return Inert() if library in _SHOW_ONLY else None


def _uncompiled(function: Any = None, **_: Any) -> Any:
    """As `@njit`, or `@njit(...)`."""
    return function if callable(function) else _uncompiled


class Inert:
    """Accepts anything and does nothing, but still walks what a progress bar wraps."""

    def __init__(self, items: Any = None) -> None:
        self._items = items

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name in ("tqdm", "tqdm_notebook"):
            return _ProgressBar()
        return (lambda *span, **_: Inert(range(*span))) if name == "trange" else Inert()

    def __call__(self, *_: Any, **__: Any) -> "Inert":
        return Inert()

    __getitem__ = __setitem__ = __enter__ = __call__

    def __exit__(self, *_: Any) -> None:
        pass

    def __iter__(self) -> Iterator[Any]:
        # Two, for `figure, axes = plt.subplots()`.
        return iter((Inert(), Inert()) if self._items is None else self._items)


class _ProgressBar(Inert):
    def __call__(self, iterable: Any = None, *_: Any, **__: Any) -> Inert:
        return Inert(iterable)
