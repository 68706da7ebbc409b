"""A few seeds. benchmarks/seeds.py tries a thousand."""

import pytest

from benchmarks import seeds
from tests.course.students import WRONG
from tests.course.trusted import TASKS, failed_checks, function_of


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_no_seed_fails_a_right_answer(capsys):
    seeds.main(3)
    rows = capsys.readouterr().out.strip().splitlines()[2:]
    assert len(rows) == 12
    assert all(row.endswith("| 3 | 0 |") for row in rows)


@pytest.mark.parametrize("name", TASKS)
def test_partial_credit_is_the_same_for_any_seed(name):
    one_of_each = {answer.verdict: answer for answer in WRONG if answer.task == name}
    for answer in one_of_each.values():
        one, other = (failed_checks(name, function_of(answer), seed) for seed in (1, 2))
        assert one and one == other, answer
