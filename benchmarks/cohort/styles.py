"""The samples' code as different students would write it, so that no cache can know it."""

import random
import re

from gradeck.samples import written

IMPORTS = "import numpy as np\n\n\n"
_LOCALS = re.compile(r"\b(a|error|dw|db|sums|inputs|gradients)\b")
_SAME_MEANING = (
    ("X @ w", "X.dot(w)"),
    ("error @ X", "X.T @ error"),
    ("np.mean(error)", "error.sum() / error.size"),
    ("np.sum((y_hat - y) ** 2)", "np.square(y - y_hat).sum()"),
    ("1.0 * (z > 0)", "np.where(z > 0, 1.0, 0.0)"),
    ("np.tanh(z) ** 2", "np.square(np.tanh(z))"),
)


def own_version(student: int, exercise: str, *mistakes: tuple[str, str]) -> str:
    rng = random.Random(student)
    code = written(exercise, *mistakes, *rng.sample(_SAME_MEANING, rng.randrange(5)))
    code = _LOCALS.sub(rf"\1_{student}", code)
    return re.sub(r"(?m)^def .*:\n", rf'\g<0>    """As student {student} sees it."""\n', code)
