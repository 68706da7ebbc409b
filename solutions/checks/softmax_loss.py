from functools import partial

import numpy as np

from checks.helpers import Case, Rng, eighths
from gradeck import Check, Gradient, Task, Tolerance


def batch(rng: Rng, labels: list[int], classes: int, near: float | list[float] = 0) -> Case:
    """The first example is misjudged, so that its label cannot be told from its logits."""
    Z, y = eighths(rng, len(labels), classes), rng.permutation(labels)
    if Z[0].argmax() == y[0]:
        Z[0] = np.roll(Z[0], 1)
    return {"Z": Z + np.reshape(near, (-1, 1)), "y": y}


def every_class(rng: Rng) -> Case:
    return batch(rng, [0, 1, 2, *rng.integers(3, size=2).tolist()], classes=3)


def far_apart(rng: Rng) -> Case:
    return {"Z": eighths(rng, 4, 5) + np.array([1000, -1000, 1000, 0, 0])}


def confidently_wrong(rng: Rng) -> Case:
    """Even float32 holds a probability of exp(-50), but clipping or an epsilon swamps it."""
    case = batch(rng, [0, 2, 3], classes=4)
    case["Z"][0, case["y"][0]] -= 50
    return case


CHECKS = [
    Check("more examples than classes", every_class, weight=3),
    Check("as many examples as classes", partial(batch, labels=[0, 2, 2], classes=3)),
    Check("one row", partial(batch, labels=[2], classes=4)),
    Check("logits near 1000", partial(batch, labels=[1, 2, 4, 4], classes=5, near=1000), weight=2),
    Check(
        "rows near 1000 and -1000",
        partial(batch, labels=[0, 1, 3, 4], classes=5, near=[1000, -1000, 0, 0]),
        repeat=2,
        weight=2,
    ),
]
# Near 1000, float32 resolves only 6e-5.
TOLERANCE = Tolerance(rtol=5e-4)

TASKS = [
    Task(
        "softmax",
        4,
        [*CHECKS, Check("1000 and -1000 in one row", far_apart, repeat=1)],
        batch="Z",
        tolerance=TOLERANCE,
    ),
    Task(
        "softmax_loss",
        4,
        [*CHECKS, Check("a label 50 behind", confidently_wrong, repeat=1)],
        batch="Z",
        tolerance=TOLERANCE,
    ),
    Task(
        "softmax_loss_gradient",
        4,
        CHECKS,
        gradient=Gradient("softmax_loss", "Z"),
        batch="Z",
        tolerance=TOLERANCE,
    ),
]
