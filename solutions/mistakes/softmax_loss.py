from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from checks.helpers import Activation, Array
from softmax_loss import log_softmax, softmax, softmax_loss, softmax_loss_gradient

from gradeck import mistake
from mistakes import common

LOSS, GRADIENT = "softmax_loss", "softmax_loss_gradient"

softmax_twice = partial(
    mistake,
    id="softmax-twice",
    cause="softmax is applied twice, so probabilities are treated as logits",
    hint="Log-softmax and log-sum-exp have the softmax built in: give them Z itself.",
    card="softmax-once",
)
labels_as_one_hot = partial(
    mistake,
    id="labels-as-one-hot",
    cause="you compute with the labels as if they were one-hot rows, but they are column numbers",
    hint="A label of 2 does not mean twice as much. It says which entry of the row is meant.",
    card="labels-are-indices",
    variants={"shape": [(-1,), (-1, 1)]},
)
all_label_columns = partial(
    mistake,
    id="labels-not-paired",
    cause="every row takes the columns of all the labels, as `[:, y]` does, and not just its own",
    hint="Pair each label with the number of its row.",
    card="pair-rows-with-labels",
)
classes_from_labels = partial(
    mistake,
    id="class-count-from-labels",
    cause="you count the classes from the labels, but a batch need not hold every class",
    hint="Z says how many classes there are.",
    card="class-count",
    variants={"count": [lambda y: y.max() + 1, lambda y: len(set(y))]},
)
softmax_missing = partial(
    mistake,
    id="logits-as-probabilities",
    cause="you use Z as if it held probabilities, but it holds logits",
    hint="Logits may be negative, and a row of them does not sum to 1.",
    card="softmax-formula",
)


def loss_of(P: Array, y: Array) -> Array:
    return -np.log(P[np.arange(len(y)), y]).mean()


def gradient_of(P: Array, y: Array) -> Array:
    return (P - np.eye(P.shape[1])[y]) / len(y)


def in_softmax(id: str, **details: Any) -> Callable[[Callable[..., Array]], list[Any]]:
    """Marks a wrong softmax, and the loss and the gradient that work it out for themselves."""
    mark: Any = partial(mistake, id=id, **details)
    return lambda wrong: [
        mark("softmax")(wrong),
        mark(LOSS)(lambda Z, y, **variant: loss_of(wrong(Z, **variant), y)),
        mark(GRADIENT)(lambda Z, y, **variant: gradient_of(wrong(Z, **variant), y)),
    ]


def row_max(Z: Array) -> Array:
    return Z.max(axis=1, keepdims=True)


def normalised(Z: Array, axis: int | None = 1) -> Array:
    return np.exp(Z) / np.exp(Z).sum(axis=axis, keepdims=True)


@in_softmax(
    "maximum-not-subtracted",
    cause="the exponentials of large logits overflow, since the row's maximum is not subtracted",
    hint="Adding one number to a whole row leaves its softmax as it is. Which number is safest?",
    card="softmax-subtract-max",
    variants={"in_logs": [False, True]},
)
def unshifted(Z: Array, in_logs: bool) -> Array:
    return np.exp(Z - np.log(np.exp(Z).sum(axis=1, keepdims=True))) if in_logs else normalised(Z)


@in_softmax(
    "global-maximum",
    cause="you shift by the whole batch's maximum, so a row far below it underflows to 0 / 0",
    hint="Each row needs a shift of its own.",
    card="softmax-row-max",
)
def one_shift(Z: Array) -> Array:
    return normalised(Z - Z.max())


@in_softmax(
    "normalised-over-batch",
    cause="you divide by the sum over the whole batch, but each row must sum to 1 by itself",
    hint="Without an axis, a sum takes in every entry.",
    card="softmax-axis",
    variants={"shift": [np.max, row_max]},
)
def over_everything(Z: Array, shift: Activation) -> Array:
    return normalised(Z - shift(Z), axis=None)


@in_softmax(
    "normalised-over-columns",
    cause="your columns sum to 1, as if each column were an example, but here each row is one",
    hint="A sum over axis 0 runs down the rows, across the examples.",
    card="softmax-axis",
    variants={"shift": [lambda Z: Z.max(axis=0), np.max, row_max]},
)
def over_examples(Z: Array, shift: Activation) -> Array:
    return normalised(Z - shift(Z), axis=0)


@in_softmax(
    "keepdims-missing",
    cause="a row's maximum or sum has shape (N,), and is lined up with the columns, not the rows",
    hint="One number per row has to be a column, of shape (N, 1).",
    card="keepdims",
    variants={
        "flaw": [
            (lambda Z: Z.max(axis=1), True),
            *(
                (shift, False)
                for shift in (lambda Z: Z.max(axis=1), row_max, np.max, np.zeros_like)
            ),
        ]
    },
)
def flat_reductions(Z: Array, flaw: tuple[Activation, bool]) -> Array:
    shift, keepdims = flaw
    E = np.exp(Z - shift(Z))
    return E / E.sum(axis=1, keepdims=keepdims)


@in_softmax(
    "maximum-of-columns",
    cause="you subtract each column's maximum, which changes the gaps within a row",
    hint="Softmax ignores a shift only if it is the same for the whole row.",
    card="softmax-shift",
)
def column_shift(Z: Array) -> Array:
    return normalised(Z - Z.max(axis=0))


@in_softmax(
    "exponential-missing",
    cause="you normalise the logits themselves, not their exponentials",
    hint="Logits may be negative, and probabilities may not.",
    card="softmax-formula",
    variants={"shift": [np.zeros_like, row_max]},
)
def linear(Z: Array, shift: Activation) -> Array:
    return (Z - shift(Z)) / (Z - shift(Z)).sum(axis=1, keepdims=True)


@in_softmax(
    "logits-clipped",
    cause="you clip large logits, which wipes out the gaps between them",
    hint="Only the gaps within a row matter, so move the row instead of cutting it.",
    card="softmax-shift",
)
def clipped(Z: Array) -> Array:
    return normalised(np.clip(Z, -500, 500))


@mistake(
    "softmax",
    "shift-not-maximum",
    cause="your shift leaves exponents far above 0 in a row whose logits lie far apart",
    hint="After the shift, no logit should be positive.",
    card="softmax-subtract-max",
    variants={"centre": [np.mean, np.min]},
)
def other_shift(Z: Array, centre: Any) -> Array:
    return normalised(Z - centre(Z, axis=1, keepdims=True))


@common.argument_changed("softmax")
def shifted_in_place(Z: Array) -> Array:
    Z -= row_max(Z)
    return normalised(Z)


@common.other_logarithm(LOSS)
def other_base(Z: Array, y: Array, base: int) -> Array:
    return softmax_loss(Z, y) / np.log(base)


@softmax_twice(LOSS)
def loss_of_probabilities(Z: Array, y: Array) -> Array:
    return softmax_loss(softmax(Z), y)


@common.mean_over_entries(LOSS)
def mean_of_all(Z: Array, y: Array) -> Array:
    return softmax_loss(Z, y) / Z.shape[1]


@common.loss_summed(LOSS)
def summed(Z: Array, y: Array) -> Array:
    return softmax_loss(Z, y) * len(Z)


@common.minus_lost(LOSS)
def log_likelihood(Z: Array, y: Array) -> Array:
    return -softmax_loss(Z, y)


@labels_as_one_hot(LOSS)
def weighted_by_labels(Z: Array, y: Array, shape: tuple[int, ...]) -> Array:
    return -np.sum(y.reshape(shape) * log_softmax(Z)) / len(Z)


@labels_as_one_hot(LOSS)
def weighted_mean(Z: Array, y: Array, shape: tuple[int, ...]) -> Array:
    return -np.mean(y.reshape(shape) * log_softmax(Z))


@all_label_columns(LOSS, variants={"total": [np.mean, lambda logs: logs.sum() / len(logs)]})
def columns_picked(Z: Array, y: Array, total: Activation) -> Array:
    return -total(log_softmax(Z)[:, y])


@mistake(
    LOSS,
    "labels-pick-rows",
    cause="your labels pick whole rows, but each names one column of its own row",
    hint="Pair each label with the number of its row.",
    card="pair-rows-with-labels",
)
def rows_picked(Z: Array, y: Array) -> Array:
    return -log_softmax(Z)[y].mean()


@mistake(
    LOSS,
    "clipping-flattens",
    cause="clipping, or a small number inside the logarithm, caps the loss of the worst mistakes",
    hint="A label that is 50 behind costs about 50. Leave its probability as small as it is.",
    card="clipping-flattens",
    variants={"eps": [*common.EPSILONS, 1e-20]},
)
def padded(Z: Array, y: Array, eps: float) -> Array:
    return loss_of(softmax(Z) + eps, y)


@softmax_missing(LOSS)
def log_of_logits(Z: Array, y: Array) -> Array:
    return loss_of(Z, y)


@softmax_twice(GRADIENT)
def gradient_of_probabilities(Z: Array, y: Array) -> Array:
    return softmax_loss_gradient(softmax(Z), y)


@common.mean_over_entries(GRADIENT)
def over_size(Z: Array, y: Array) -> Array:
    return softmax_loss_gradient(Z, y) / Z.shape[1]


@common.gradient_summed(GRADIENT)
def not_averaged(Z: Array, y: Array) -> Array:
    return softmax_loss_gradient(Z, y) * len(Z)


@common.gradient_negated(GRADIENT)
def downhill(Z: Array, y: Array) -> Array:
    return -softmax_loss_gradient(Z, y)


@labels_as_one_hot(GRADIENT)
def labels_subtracted(Z: Array, y: Array, shape: tuple[int, ...]) -> Array:
    return (softmax(Z) - y.reshape(shape)) / len(Z)


@labels_as_one_hot(GRADIENT)
def subtracted_and_summed(Z: Array, y: Array, shape: tuple[int, ...]) -> Array:
    return softmax(Z) - y.reshape(shape)


@all_label_columns(GRADIENT)
def columns_lowered(Z: Array, y: Array) -> Array:
    P = softmax(Z)
    P[:, y] -= 1
    return P / len(Z)


@classes_from_labels(GRADIENT)
def narrow_one_hot(Z: Array, y: Array, count: Activation) -> Array:
    return (softmax(Z) - np.eye(count(y))[y]) / len(Z)


@classes_from_labels(LOSS)
def narrow_one_hot_loss(Z: Array, y: Array, count: Activation) -> Array:
    return -np.sum(np.eye(count(y))[y] * log_softmax(Z)) / len(Z)


@softmax_missing(GRADIENT)
def logits_minus_labels(Z: Array, y: Array) -> Array:
    return gradient_of(Z, y)
