"""What is checked, and for how many points. Students get this file."""

import numpy as np

from gradeck import Case, Check, Gradient, Task


def case(rng: np.random.Generator, shape: tuple[int, ...], scale: float = 1) -> Case:
    return {"z": scale * rng.normal(size=shape).round(2), "d_out": rng.normal(size=shape).round(2)}


CHECKS = [
    Check("a vector", lambda rng: case(rng, (4,))),
    Check("a matrix", lambda rng: case(rng, (2, 3))),
    Check("large inputs", lambda rng: case(rng, (20,), scale=1000)),
]
TASKS = [
    Task("softplus", 2, CHECKS),
    Task("softplus_backward", 3, CHECKS, gradient=Gradient("softplus", "z", upstream="d_out")),
]
