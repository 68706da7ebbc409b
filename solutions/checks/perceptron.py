"""Fixed stories, told with other numbers for each seed.

Which rows are misclassified decides what a wrong rule gets away with, so it must not depend on
the draw. Reordering and mirroring the inputs, and scaling w, b and lr together, keeps the sign of
every x . w + b. With whole inputs, w and lr in tenths and b between two tenths, it is never 0.
The scale varies so little that it never crosses 1/2 either, a common wrong threshold.
"""

from functools import partial

import numpy as np

from checks.helpers import Case, Rng
from gradeck import Check, Task

W, LR = [0.4, -0.3, 0.1], 0.3


def story(rng: Rng, X: list[list[int]], y: list[int], b: float) -> Case:
    order, mirror = rng.permutation(3), rng.choice([-1.0, 1.0], 3)
    scale = rng.integers(113, 142) / 100
    return {
        "X": np.array(X)[:, order] * mirror,
        "y": np.array(y),
        "w": (scale * np.array(W)[order] * mirror).round(3),
        "b": round(float(scale * b), 4),
        "lr": round(float(scale * LR), 3),
    }


def check(name: str, X: list[list[int]], y: list[int], b: float, weight: float = 1) -> Check:
    return Check(name, partial(story, X=X, y=y, b=b), repeat=2, weight=weight)


TASKS = [
    Task(
        "perceptron_epoch",
        6,
        [
            check("one row: a 1 taken for a 0", [[-1, 2, 3]], [1], b=0.15),
            check("one row: a 0 taken for a 1", [[3, 1, -2]], [0], b=0.25),
            check(
                "right rows change nothing", [[1, -1, 2], [-2, 1, 1], [1, 1, 1]], [1, 0, 1], 0.15
            ),
            check("the bias decides", [[1, 2, 1], [2, -1, 3]], [0, 0], b=0.45),
            check("each row sees the last update", [[1, 2, -1], [2, 3, -1]], [1, 1], -0.15, 2),
            check(
                "a whole pass",
                [[2, 1, -1], [1, 1, -2], [-1, 2, 1], [-2, 1, 3], [1, -3, 2]],
                [0, 0, 1, 0, 1],
                b=0.25,
                weight=3,
            ),
        ],
        returns=("w", "b"),
        batch="X",
    )
]
