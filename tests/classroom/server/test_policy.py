from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradeck.assignments import read_assignments
from gradeck.classroom.platforms.roster import Enrolment
from gradeck.classroom.storage.assignments import Pinned
from gradeck.classroom.storage.attempts import Origin
from gradeck.classroom.storage.opening import open_database
from gradeck.classroom.term import Term
from gradeck.errors import UserError
from gradeck.policy import Penalty, Policy
from gradeck.student.handin.packing import pack
from grader.course.folder import load_course
from grader.results import Result, Verdict
from grader.submission.files import Submission
from tests.classroom.server.running import write_course

BERLIN = 'timezone = "Europe/Berlin"\n'
DUE = BERLIN + "deadline = 2027-01-31\n"
DAY = 86400


@pytest.fixture
def policy(tmp_path):
    return lambda text: read_assignments(load_course(write_course(tmp_path, text)))[0].policy


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        (DUE, "2027-01-31 22:59:59"),
        (BERLIN + 'deadline = "2027-07-31 17:00"', "2027-07-31 15:00:59"),
        (BERLIN + "deadline = 2027-07-31T17:00:00", "2027-07-31 15:00:00"),
        ("deadline = 2027-01-31T23:59:59-12:00", "2027-02-01 11:59:59"),
        ('deadline = "2027-01-31 12:00 +05:30"', "2027-01-31 06:30:59"),
        (BERLIN + 'deadline = "2027-01-31T12:00Z"', "2027-01-31 12:00:59"),
    ],
)
def test_deadlines(policy, text, utc):
    assert policy(text).deadline == datetime.fromisoformat(f"{utc}Z").timestamp()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('deadline = "2027-01-31 23:59"', "no time zone"),
        (BERLIN + 'deadline = "01/02/2027"', "not a time"),
        (BERLIN + 'deadline = "2027-02-30 10:00"', "not a time"),
        (BERLIN + 'deadline = "2027-01-31 11:59 PM"', "not a time"),
        (BERLIN + 'deadline = "2027-03-28 02:30"', "clocks change"),
        (BERLIN + 'deadline = "2027-10-31 02:30"', "clocks change"),
        ('timezone = "Berlin"', "not a time zone"),
        ('timezone = "../x"', "not a time zone"),
        (DUE + "late_penalty = 0.1", "10% per day"),
        (DUE + 'late_penalty = "120%"', "10% per day"),
        (DUE + "late_days = 2", "needs a late_penalty"),
        ('late_penalty = "10%"', "no deadline"),
        ("attempts = true", "whole number"),
        ('counts = "first"', "best"),
        ("max_attempts = 3", "takes timezone"),
        ("[submission]\nattempts = 3", "put attempts below"),
    ],
)
def test_what_is_unclear_is_refused(policy, text, reason):
    with pytest.raises(UserError, match=reason):
        policy(text)


@pytest.mark.parametrize(
    ("text", "shares"),
    [
        ("", [0, 1, 1, 1, 1]),
        ('late_penalty = "20%"', [0, 0.2, 0.2, 0.2, 0.2]),
        ('late_penalty = "10% per day"', [0, 0.1, 0.1, 0.2, 1]),
        ('late_penalty = "2 %/hour"', [0, 0.02, 0.48, 0.5, 1]),
        ('late_penalty = "0%"\nlate_days = 1', [0, 0, 0, 1, 1]),
    ],
)
def test_penalties(policy, text, shares):
    found = policy(DUE + text)
    assert [found.penalty(late) for late in (0, 1, DAY, DAY + 1, 30 * DAY)] == shares


@given(st.floats(0, 100), st.sampled_from([None, "hour", "day"]), st.lists(st.integers(-9, 10**7)))
def test_later_never_costs_less(percent, period, times):
    shares = [Policy(late_penalty=Penalty(percent, period)).penalty(t) for t in sorted(times)]
    assert [0, *shares, 1] == sorted([0, *shares, 1])


@pytest.mark.parametrize(
    ("counts", "attempts", "score"),
    [
        ("best", [(0, 9), (0, 4)], 9),
        ("last", [(0, 9), (0, 4)], 4),
        ("best", [(0, 7), (1, 10)], 7),
        ("best", [(0, 4), (1, 10)], 5),
        ("last", [(0, 7), (1, 10)], 5),
        ("last", [(0, 7), (2, 10)], 7),
        ("best", [(2, 10)], 0),
        ("best", [(0, None), (0, 4)], None),
        ("last", [(0, None), (0, 4)], 4),
        ("best", [(0, 4), (0, "The grader failed.")], None),
        ("best", [(0, "Install scipy."), (0, 4)], None),
        ("best", [(0, "Install scipy."), (0, 10)], 10),
        ("best", [(0, 6), (1, "Install scipy.")], 6),
        ("last", [(0, "Install scipy."), (0, 4)], 4),
        ("last", [(0, 10), (0, "Install scipy.")], None),
    ],
)
def test_which_attempt_counts(tmp_path, counts, attempts, score):
    """Each attempt is its days late and its score, or None while it waits."""
    rules = {"deadline": "1971-01-01 00:00:00Z", "late_penalty": "50% per day", "counts": counts}
    with open_database(tmp_path) as database:
        term = Term(database, tmp_path)
        term.people.enrol([Enrolment("1", "Ada", "")])
        term.save(pinned := Pinned("", "", ("a",), rules))
        (ada,) = term.students()
        for number, (days, outcome) in enumerate(attempts):
            work = pack(Submission({"a.py": b"x = %d" % number}))
            attempt, _ = term.receive("", ada, work, Origin(), (365 + days) * DAY)
            if isinstance(outcome, int):
                outcome = Result((Verdict("a", "f", "failed", outcome, 10),))
            if outcome:
                term.record("", attempt, "secret", outcome)
        (row,) = term.rows(pinned)
    assert (row.score if row.result else None) == score
