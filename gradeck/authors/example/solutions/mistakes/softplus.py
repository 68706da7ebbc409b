"""Wrong answers that the grader should name. Students never get this file."""

import numpy as np

from gradeck import mistake


@mistake(
    "softplus",
    "exp-overflows",
    cause="exp(z) overflows before the log can shrink it",
    hint="NumPy has a function for the log of a sum of exponentials.",
    card="softplus-overflow",
)
def as_written(z: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(1 + np.exp(z)))


@mistake(
    "softplus_backward",
    "slope-of-relu",
    cause="you use ReLU's slope, a step, where softplus has a smooth one",
    card="softplus-slope",
)
def with_a_step(d_out: np.ndarray, z: np.ndarray) -> np.ndarray:
    return np.where(z > 0, d_out, 0.0)
