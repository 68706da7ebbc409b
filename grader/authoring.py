"""What a course's author writes. A course imports these names from `gradeck`.

For an exercise NAME, `solutions/` holds:

    NAME.py            the reference
    checks/NAME.py     `TASKS = [Task(...), ...]`, one per task. Public: it goes into handouts
    hidden/NAME.py     `CHECKS = {task: [Check(...), ...]}`, which count for the mark. Private
    mistakes/NAME.py   functions marked `@mistake`, or lists of them. Private

`solutions/` is the root for imports among them. Checks may import only from `checks`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

Case = Mapping[str, Any]
"""Values by name: arrays, tensors, scalars, lists, tuples, dicts, functions, random generators.

A function is called with the values that its reference's parameters name, so one case can serve
a forward pass and its backward pass. Every call gets fresh copies, of a generator too.
"""

CACHE = "cache"
"""In `Task.returns`: a part that is not compared, but handed to the backward pass as it is."""


@dataclass(frozen=True)
class Tolerance:
    """An entry may be off by `rtol * |expected| + floor * scale + atol`.

    `scale` is the largest expected entry of that part of the result, over the check's cases. The
    defaults let float32 pass, while a small part is still held to its own size.
    """

    rtol: float = 1e-4
    floor: float = 5e-6
    atol: float = 1e-12


@dataclass(frozen=True)
class Measure:
    """One fact about a result that cannot be compared entry by entry.

    It holds when `value` is `expected`; numbers may differ by `within`. The student reads
    "<name> is <value>, but should be <expected>". A known mistake is recognised when all of its
    measures have the student's values, so choose values that do not depend on the draw.
    """

    name: str
    value: Any
    expected: Any = True
    within: float = 0.0


@dataclass(frozen=True)
class Check:
    """A named group of cases. It earns its share of the points when all of them pass.

    `case(rng)` draws one case, and is called `repeat` times. It may put `rng` itself in the case.

    The function's result is compared with the reference's, unless there is a `measure`: a
    generator of `Measure`s, whose parameters name values of the case and the function under test.
    Results reach it as arrays (float64, int64 or bool; np.matrix as 2-D), Python scalars, tuples,
    lists (generators too) and dicts. If a result of the wrong form makes it raise, the case fails.

        def spread(he, fan_in, fan_out, rng):
            W = he(fan_in, fan_out, rng)
            yield Measure("the variance times fan_in", W.var() * fan_in, 2, within=0.1)

    A `scenario` takes the place of the plain call. It is a generator that runs beside the student's
    code, and whose parameters name their definitions and values of the case; `task` is the task's
    own. It yields pairs of a name and a value, which are compared with those for the reference.

        def both_passes(Linear, W, A, dZ):
            layer = Linear(W)
            yield "Z", layer.forward(A)
            yield "dA", layer.backward(dZ)

    If a check has both, the measure's parameters name what the scenario yielded, or `yielded` for
    a dict of all that. A check with no `case` is run once.

    A `test` is a function of plain asserts, whose parameters name the student's definitions. It
    runs in the judge, and passes if it raises nothing. It may return its share of the points.

        def small_inputs(squares):
            assert squares(2) == [1, 4]
    """

    name: str
    case: Callable[[Any], Case] | None = None
    _: KW_ONLY
    repeat: int = 3
    weight: float = 1
    measure: Callable[..., Iterable[Measure]] | None = None
    scenario: Callable[..., Iterator[tuple[str, Any]]] | None = None
    test: Callable[..., float | None] | None = None
    at: str = ""
    """The place in a notebook whose state the `test` sees: a test cell's id, or a question's."""
    methods: Sequence[str] = ()
    """The methods of the student's objects that the `test` gives arguments to, or "*" for any."""
    part_of: str = ""
    """Another check of the task. This one has no share, but that one needs it to pass."""
    hidden: bool = field(default=False, init=False)
    """True for the checks in `solutions/hidden/`."""


@dataclass(frozen=True)
class Gradient:
    """Says that a function returns the gradient of `sum(of(...) * upstream)`.

    `of` names a function of the course, or is a function whose parameters name values of the case
    and functions of the course: `lambda mse, neuron, X, y, w, b, f: mse(neuron(X, w, b, f), y)`.
    `wrt` names the case's value, or a tuple of them in the order of the result. A value may be a
    nest of lists, tuples and dicts. `upstream` names the gradient that arrives from above, if any.

    Where `of` names a function that returns a CACHE, a parameter called `cache` is given it.

    In a scenario, `of` names a value that it yields, and the gradient by `W` is yielded as "dW".
    """

    of: str | Callable[..., Any]
    wrt: str | tuple[str, ...]
    upstream: str | None = None


@dataclass(frozen=True)
class Task:
    """One function, class or variable to write.

    For messages, `returns` names the parts of a tuple, `each` those of each item in a list, and
    `batch` the argument whose rows are the examples. Leaving the arguments unchanged, but for those
    in `may_change`, is one more check, of weight 1, which counts only beside another that passes.

    An answer that uses one of the names in `forbidden` earns nothing: "sorted", "torch.autograd",
    any method such as ".sort", or the keywords "for" and "while".
    """

    name: str
    points: float
    checks: Sequence[Check]
    _: KW_ONLY
    returns: tuple[str, ...] = ()
    each: tuple[str, ...] = ()
    gradient: Gradient | None = None
    batch: str | None = None
    may_change: tuple[str, ...] = ()
    forbidden: Sequence[str] = ()
    tolerance: Tolerance = Tolerance()

    @property
    def has_tests(self) -> bool:
        """Then the name may be a mere title, and the checks alone decide the mark."""
        return any(check.test for check in self.checks)


@dataclass(frozen=True)
class Mistake:
    task: str
    id: str
    cause: str
    hint: str
    card: str | None
    code: Callable[..., Any]
    variants: Mapping[str, Sequence[Any]] = field(default_factory=dict)


def mistake(
    task: str,
    id: str,
    *,
    cause: str,
    hint: str = "",
    card: str | None = None,
    variants: Mapping[str, Sequence[Any]] | None = None,
) -> Callable[[Callable[..., Any]], Mistake]:
    """Marks a wrong implementation of `task`. A submission that behaves like it is told `cause`.

    `cause` is one sentence that may follow a colon ("you averaged where the chain rule sums"): the
    grader puts what it saw in front. `card` is the block id of a lesson card. Several functions
    may share an `id`, and `variants={"eps": [1e-7, 1e-12]}` tries each value of a keyword.

    To behave alike is to give the same numbers, right or wrong, on every case. Cases where only
    one of the two overflows or raises are passed over if others agree on wrong numbers; if none
    does, both must overflow in the same entries, or raise the same error.
    """
    return lambda code: Mistake(task, id, cause, hint, card, code, variants or {})
