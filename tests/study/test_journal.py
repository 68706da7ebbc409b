import subprocess
import sys
from dataclasses import replace

import pytest

from gradeck.courses import find_course
from gradeck.errors import UserError
from gradeck.study import journal
from grader.results import Example, Location, Result, Slip, Verdict

COURSE = find_course(None)
LOSS = Verdict("sigmoid_loss", "sigmoid_loss", "passed", 1, 1)
GRADIENT = replace(LOSS, name="sigmoid_loss_gradient")
WRONG = replace(LOSS, status="failed", mistake="sign", example=Example("z = 0", "0.7", "-0.7"))


@pytest.fixture
def check(tmp_path):
    (tmp_path / ".gradeck").mkdir()

    def record(*tasks, course=COURSE):
        journal.record(tmp_path, course, Result(tasks))
        return journal.read(tmp_path, course)

    return record


def test_the_same_mistake_counts_once_until_it_is_fixed_and_made_again(check):
    first = check(WRONG)
    for _ in range(20):
        check(replace(LOSS, status="error"))
        assert check(WRONG) == first
    check(LOSS)
    [again] = check(WRONG).mistakes
    assert again.times == 2 and again.made_at >= first.mistakes[0].made_at


def slipped(kind="operator", edit=None, **changes):
    slip = Slip(kind, "Not this.", Location("a.py", 2, "return a + b", span=(9, 10)), edit)
    return replace(WRONG, slips=(slip,), **changes)


def test_a_slip_is_remembered_though_no_mistake_has_a_name(check):
    [mistake] = check(slipped(mistake=None)).mistakes
    assert (mistake.name, mistake.code, mistake.edit) == ("operator", "return a + b", "")
    assert mistake.marked_code == "return a + b\n         ^"


def test_a_mistake_gains_its_line_and_then_its_edit_without_doubling(check):
    [first] = check(WRONG).mistakes
    check(slipped())
    check(slipped(edit="return a - b"))
    [last] = check(slipped()).mistakes
    assert (last.code, last.edit) == ("return a + b", "return a - b")
    assert (last.times, last.first_made_at) == (1, first.first_made_at)


def test_two_slips_with_one_symptom_are_two_mistakes(check):
    for kind in ("operator", "order", "operator", "order"):
        mistakes = check(slipped(kind)).mistakes
    assert [mistake.slip for mistake in mistakes] == ["operator", "order"]


@pytest.mark.parametrize("change", [{"mistake": None}, {"helper": "sigmoid"}, {"example": None}])
def test_only_a_named_mistake_in_the_function_itself_is_remembered(check, change):
    assert check(replace(WRONG, **change)).mistakes == []


def test_an_exercise_is_solved_once_all_its_functions_pass_together(check):
    assert not check(LOSS, replace(GRADIENT, status="todo")).solved
    assert not check(WRONG, GRADIENT).solved
    solved = check(LOSS, GRADIENT).solved
    assert list(solved) == ["sigmoid_loss"]
    assert check(WRONG, GRADIENT).solved == check(LOSS, GRADIENT).solved == solved


def test_courses_are_kept_apart(check):
    mine = check(WRONG)
    assert check(course=replace(COURSE, id="other")).mistakes == []
    check(LOSS, GRADIENT, course=replace(COURSE, id="other"))
    assert check() == mine


@pytest.mark.parametrize(
    ("content", "message"),
    [("<<<<<<<", "damaged"), ("[]", "damaged"), ('{"format": 3}', "newer gradeck")],
)
def test_an_unreadable_journal_is_kept_and_only_warns_a_check(
    check, tmp_path, capsys, content, message
):
    (tmp_path / journal.JOURNAL).write_text(content)
    with pytest.raises(UserError, match=message):
        check(WRONG)
    assert message in capsys.readouterr().err
    assert (tmp_path / journal.JOURNAL).read_text() == content


def test_check_does_not_pay_for_the_study_libraries():
    code = "import sys, gradeck.study.journal; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gradeck.study.journal" in loaded
    assert not {"fsrs", "flask", "markdown_it", "sqlite3", "numpy"} & set(loaded)
