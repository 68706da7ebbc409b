"""A call reaches the code whole, whatever its arguments hold."""

import numpy as np
import pytest

from grader.sandbox.worker.calling import make_call
from grader.sandbox.worker.messages import Call


@pytest.mark.parametrize("holder", [list, tuple, np.array])
def test_code_travels_inside_an_argument(holder):
    call = Call("first", {"functions": holder([lambda: 7]), "x": np.ones(2)}, 2)
    outcome = make_call(call.packed, lambda *_: lambda functions, x: functions[0]() + x.sum())
    assert outcome.value == 9
