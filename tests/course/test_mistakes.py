"""The course's own wrong implementations, as mutation tests of its checks."""

import pytest

from gradeck.notes import lesson_cards
from grader.course.syllabus import PUBLIC
from grader.diagnosis.known import closest
from tests.course.students import COURSE, WRONG
from tests.course.trusted import KEY, TASKS

MISTAKES = [mistake for task in TASKS.values() for mistake, _ in KEY.mistakes(task)]


@pytest.mark.parametrize("name", TASKS)
def test_each_mistake_is_caught_and_told_from_all_others(name):
    trials, known = KEY.trials(TASKS[name], PUBLIC), KEY.known_mistakes(TASKS[name])
    for mistake in known:
        tried = [mistake.run(number) for number in range(len(trials))]
        assert any(one.changed or not one.passed for one in tried), mistake.id
        match = closest(tried, known)
        assert match and match.mistake.id == mistake.id


def test_each_mistake_has_a_cause_a_hint_and_a_lesson_card():
    cards = lesson_cards(COURSE)
    for mistake in MISTAKES:
        assert mistake.card in cards, mistake.id
        assert mistake.hint.endswith((".", "?")), mistake.id
        assert not mistake.cause[0].isupper() and not mistake.cause.endswith("."), mistake.id


def test_each_mistake_is_also_tested_as_a_student_would_write_it():
    assert {mistake.id for mistake in MISTAKES} == {a.verdict for a in WRONG} - {"unlisted"}
