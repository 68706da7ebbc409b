"""A test sees data with the types that it had in the worker."""

import datetime
from collections import Counter, deque, namedtuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from grader.sandbox.worker.packing import pack, unpack
from grader.sandbox.worker.plain import decode, encode, to_plain

TABLE = pd.DataFrame(
    {
        "n": np.array([1, 2, 3], "i4"),
        "x": [0.5, np.nan, 2],
        "text": ["a", None, "a"],
        "kind": pd.Categorical(["u", "v", "u"], ordered=True),
        "day": pd.date_range("2020-01-01", periods=3),
        "zoned": pd.date_range("2020-01-01", periods=3, tz="Europe/Berlin"),
        "maybe": pd.array([1, None, 3], "Int64"),
        "mixed": [1, "b", (2, 3)],
        "bin": pd.cut([1, 5, 9], 2),
    }
)


def packed(value):
    return value if type(value) in (bool, int, float, str, type(None)) else pack(value, packed)


def unpacked(value):
    return unpack(value, unpacked) if isinstance(value, tuple) else value


def sent(value):
    return unpacked(decode(encode(to_plain(packed(value)))))


@pytest.mark.parametrize(
    "value",
    [
        [(1, {2.5}), {"a": frozenset([None])}, deque([b"x"]), range(3), ..., 2j],
        [Counter("aab"), namedtuple("Point", "x y")(1, 2), Fraction(1, 3), Decimal("0.10")],
        [datetime.date(2020, 1, 2), np.float32(0.1), np.True_, np.str_("a"), np.dtype("f4")],
        [
            np.eye(2, dtype="u1"),
            np.array([["a", "bc"]]),
            np.array([1 + 2j], "c8"),
            np.zeros((0, 2)),
        ],
        [np.array([None, [1]], object), np.array(["2020-01-01"], "M8[D]"), np.array(3.0)],
    ],
)
def test_values_keep_their_types(value):
    assert repr(sent(value)) == repr(value)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE[[]],
        TABLE[:0],
        TABLE.set_index(["kind", "text"]),
        TABLE.set_index("day").asfreq("D"),
        TABLE.groupby("text")[["n", "x"]].agg(["min", "max"]),
    ],
)
def test_tables_keep_their_labels_and_types(table):
    pd.testing.assert_frame_equal(sent(table), table)
    for _, column in table.items():
        pd.testing.assert_series_equal(sent(column), column)


@pytest.mark.parametrize(
    "forged",
    [("range", 10**15), ("array", "V8", (1,), np.zeros(1)), ("pandas", "eval", "1"), ("eval", "1")],
)
def test_what_no_worker_would_write_is_refused(forged):
    with pytest.raises(ValueError, match="not "):
        unpacked(forged)
