import time
from datetime import date, datetime

import pytest
from fsrs import Rating, State
from hypothesis import given
from hypothesis import strategies as st

from gradeck.study.schedule import CARDS, EXERCISES, day_of, day_start, describe_days, outcomes


def at(*clock):
    return datetime(*clock).timestamp()


@pytest.fixture
def berlin():
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone of a process cannot be set here")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("day", [(2027, 1, 15), (2027, 3, 28), (2027, 10, 31)])
def test_the_day_turns_at_four_on_the_local_clock_also_when_clocks_change(berlin, day):
    assert day_of(at(*day, 4, 0)) == date(*day)
    assert (date(*day) - day_of(at(*day, 3, 59))).days == 1
    assert day_start(at(*day, 3, 59), 1) == at(*day, 4, 0)


@pytest.mark.parametrize("fraction", [0, 0.1234561, 0.1234569])
def test_a_new_card_goes_through_the_learning_steps(fraction):
    now = at(2027, 1, 15, 12) + fraction
    first = outcomes(CARDS, "a", None, now)
    assert [first[rating].interval for rating in list(Rating)[:3]] == ["1m", "6m", "10m"]
    assert first[Rating.Easy].state == State.Review
    assert outcomes(CARDS, "a", first[Rating.Good], now + 600)[Rating.Good].interval == "2d"


def test_a_night_counts_as_a_day_however_short():
    last = outcomes(CARDS, "a", None, at(2027, 1, 15, 23))[Rating.Good]

    def stability(*clock):
        return outcomes(CARDS, "a", last, at(*clock))[Rating.Good].stability

    assert stability(2027, 1, 16, 3) < stability(2027, 1, 16, 5) == stability(2027, 1, 16, 23, 30)


def test_cards_learnt_together_spread_over_several_days():
    now = at(2027, 1, 15, 12)
    assert len({outcomes(CARDS, str(n), None, now)[Rating.Easy].days for n in range(30)}) > 1


@given(
    st.sampled_from([CARDS, EXERCISES]),
    st.lists(st.tuples(st.sampled_from(Rating), st.integers(-3600, 90 * 86400)), max_size=12),
)
def test_better_ratings_wait_longer_and_the_buttons_hold_all_day(scheduler, answers):
    now, last = at(2027, 1, 15, 12), None
    for rating, pause in answers:
        now += pause
        found = outcomes(scheduler, "a", last, now)
        dues = [schedule.due for schedule in found.values()]
        assert now < dues[0] and dues == sorted(dues)
        that_night = outcomes(scheduler, "a", last, day_start(now, 1) - 1)
        assert [s.interval for s in that_night.values()] == [s.interval for s in found.values()]
        last = found[rating]


def test_long_intervals_read_as_months_and_years():
    assert list(map(describe_days, [1, 29, 30, 46, 365, 900])) == [
        *("1d", "29d", "1mo", "1.5mo", "1y", "2.5y")
    ]
