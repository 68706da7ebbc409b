"""Answers as students write them, through a real worker."""

import pytest

from tests.course.students import RIGHT, WRONG, find, verdict_on, workspace


def judged(grader, answer):
    return verdict_on(answer, grader.check(workspace(answer), [answer.exercise], effort=0))


@pytest.mark.parametrize("answer", RIGHT, ids=str)
def test_a_right_answer_gets_full_marks(grader, answer):
    verdict = judged(grader, answer)
    assert (verdict.status, verdict.helper) == ("passed", None), verdict.message
    assert verdict.score == verdict.max_score


@pytest.mark.parametrize("answer", WRONG, ids=str)
def test_a_wrong_answer_loses_points_and_is_never_given_the_wrong_name(grader, answer):
    verdict = judged(grader, answer)
    assert verdict.score < verdict.max_score
    assert verdict.message
    named_by_the_course = verdict.mistake if verdict.card else "unlisted"
    assert named_by_the_course == answer.verdict, verdict.message


def test_a_message_joins_what_was_seen_to_its_cause(grader):
    verdict = judged(grader, find("dense_backward", "bias-gradient-averaged"))
    assert verdict.message.startswith(
        "db is 5 times too small, and the batch has 5 rows: you averaged where the chain rule sums."
    )
    assert (verdict.score, verdict.max_score, verdict.card) == (1.5, 4, "bias-gradient-sum")
