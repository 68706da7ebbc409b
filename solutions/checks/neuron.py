from functools import partial

from checks.helpers import SINE, TANH, Case, Rng, numbers, sizes, triple
from gradeck import Check, Task


def examples(rng: Rng, rows: int, inputs: int, activation: Case = TANH) -> Case:
    """The first row lands where tanh bends: near 0 it is a line, and far out it is flat."""
    X, w = numbers(rng, rows, inputs), numbers(rng, inputs, high=0.9)
    b = 0.0
    while abs(b) < 0.2:
        b = round(float(numbers(rng, low=0.7, high=1.3) - X[0] @ w), 2)
    return {"X": X, "w": w, "b": b, **activation}


def large_inputs(rng: Rng) -> Case:
    X = 1000 * sizes(rng, 6, 3)
    return {"X": X, "w": sizes(rng, 3), "b": float(1000 * sizes(rng)), "phi": triple}


TASKS = [
    Task(
        "neuron",
        4,
        [
            Check("more examples than inputs", partial(examples, rows=5, inputs=3), weight=3),
            Check("as many examples as inputs", partial(examples, rows=3, inputs=3), repeat=2),
            Check("one row", partial(examples, rows=1, inputs=3)),
            Check(
                "another activation", partial(examples, rows=4, inputs=5, activation=SINE), weight=2
            ),
            Check("large inputs", large_inputs, repeat=2),
        ],
        batch="X",
    )
]
