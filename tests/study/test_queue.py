import sqlite3
from contextlib import closing
from datetime import date, datetime

import pytest
from fsrs import Rating
from hypothesis import given, settings
from hypothesis import strategies as st

from gradeck.errors import UserError
from gradeck.study.database import database_path, open_database
from gradeck.study.progress import card_progress
from gradeck.study.queue import Queue

NOON = datetime(2027, 1, 15, 12).timestamp()
HOUR, DAY = 3600, 86400
DECKS = {"a": "Maths", "b": "Maths::Algebra", "c": "Maths 2", "d": "Art"}


def new_queue(database, new_per_day=20, urgent=None, siblings=""):
    queue = Queue(database, new_per_day)
    queue.set_cards(DECKS, urgent or {}, dict.fromkeys(siblings, siblings))
    queue.refresh(NOON)
    return queue


def histories(database):
    return {card: database.history(card) for card in database.versions()}


def rate(queue, card, rating, now):
    last = queue.latest.get(card)
    return queue.answer(card, last.id if last else 0, rating, now, 1)


def work_through(queue, now, deck=""):
    seen = []
    while card := queue.next(deck, now).card:
        seen.append(card)
        rate(queue, card, Rating.Easy, now)
    return "".join(seen)


@pytest.fixture
def database():
    with open_database() as opened:
        yield opened


def test_the_limit_for_new_cards_outlasts_a_restart_and_lifts_at_four(database):
    assert work_through(new_queue(database, 2), NOON) == "ab"
    restarted = new_queue(database, 2)
    assert work_through(restarted, NOON + 16 * HOUR - 1) == ""
    assert work_through(restarted, NOON + 16 * HOUR) == "cd"


def test_a_deck_includes_its_subdecks_but_not_a_longer_name(database):
    assert work_through(new_queue(database), NOON, "Maths") == "ab"


def test_a_forgotten_card_returns_after_its_step_or_when_nothing_else_is_left(database):
    queue = new_queue(database, 2)
    rate(queue, "a", Rating.Again, NOON)
    assert queue.next("", NOON + 59).card == "b"
    assert queue.next("", NOON + 60).card == "a"
    assert work_through(queue, NOON + 1) == "ba"


def test_a_review_is_due_from_the_start_of_its_day_and_comes_before_new_cards(database):
    queue = new_queue(database)
    days = rate(queue, "d", Rating.Easy, NOON).schedule.days
    morning = NOON + days * DAY - 8 * HOUR
    assert queue.next("", morning - 1).card == "a"
    assert queue.next("", morning).card == "d"


def test_a_mistake_comes_first_whatever_the_limit_and_schedule_until_answered(database):
    rate(new_queue(database), "c", Rating.Easy, NOON)
    queue = new_queue(database, 0, urgent={"d": NOON + 1, "c": NOON + 1})
    assert work_through(queue, NOON + 2) == "dc"


def test_siblings_come_on_different_days_also_after_a_restart(database):
    queue = new_queue(database, siblings="ab")
    assert queue.next("", NOON).counts["new"] == 3
    assert work_through(queue, NOON) == "acd"
    assert queue.waiting_for_siblings() == {"b"}
    assert work_through(new_queue(database, siblings="ab"), NOON + HOUR) == ""
    assert work_through(queue, NOON + DAY) == "b"
    first, second = (work_through(queue, NOON + days * DAY, "Maths") for days in (90, 91))
    assert {first, second} == {"a", "b"}


def test_a_card_finishes_its_steps_while_its_sibling_waits_and_undo_frees_that(database):
    queue = new_queue(database, siblings="ab")
    review = rate(queue, "a", Rating.Again, NOON)
    assert queue.next("Maths", NOON).counts == {"mistake": 0, "learning": 1, "review": 0, "new": 0}
    queue.undo("a", review.id, NOON)
    queue.set_suspended("a", True)
    assert queue.next("Maths", NOON).card == "b"


def test_an_answer_to_a_card_that_has_moved_on_is_dropped_also_across_processes(database):
    with open_database() as second:
        one, other = new_queue(database), new_queue(second)
        assert other.next("", NOON).card == "a"
        assert one.answer("a", 0, Rating.Easy, NOON, 1)
        assert other.answer("a", 0, Rating.Again, NOON, 1) is None
        assert other.next("", NOON).card == "b"
    assert [review.rating for review in database.history("a")] == [Rating.Easy]


def test_undo_restores_the_schedule_and_the_allowance_and_works_once(database):
    queue = new_queue(database, 1)
    first = rate(queue, "a", Rating.Good, NOON)
    second = rate(queue, "a", Rating.Good, NOON + 600)
    assert not queue.undo("a", first.id, NOON + 600)
    assert queue.undo("a", second.id, NOON + 600) and not queue.undo("a", second.id, NOON + 600)
    assert queue.latest["a"] == first
    assert queue.undo("a", first.id, NOON + 600)
    assert queue.next("", NOON).counts == {"mistake": 0, "learning": 0, "review": 0, "new": 1}


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([*Rating, "undo", "suspend", "unsuspend"]),
            st.sampled_from([1, 70, 700, 3 * DAY]),
            st.sampled_from(["", "", "Maths"]),
        ),
        max_size=25,
    )
)
def test_a_running_queue_agrees_with_one_read_afresh(steps):
    with open_database() as database:
        database.sql.executescript(
            "PRAGMA synchronous = OFF; DELETE FROM reviews; DELETE FROM suspended"
        )
        urgent, now = {"d": NOON}, NOON
        queue = new_queue(database, 3, urgent, "ab")
        for action, pause, deck in steps:
            now += pause
            turn = queue.next(deck, now)
            assert turn == new_queue(database, 3, urgent, "ab").next(deck, now)
            if action == "undo" and queue.latest:
                last = max(queue.latest.values(), key=lambda review: review.id)
                assert queue.undo(last.card, last.id, now)
            elif action == "unsuspend":
                queue.set_suspended("a", False)
            elif turn.card and action == "suspend":
                queue.set_suspended(turn.card, True)
            elif turn.card and action != "undo":
                assert rate(queue, turn.card, action, now)


def test_progress_counts_only_the_chosen_cards_and_tests_only_learnt_ones(database):
    queue = new_queue(database)
    for card in "abd":
        rate(queue, card, Rating.Easy, NOON - 10 * DAY)
    rate(queue, "a", Rating.Again, NOON - 2 * DAY)
    rate(queue, "a", Rating.Again, NOON - DAY)
    rate(queue, "b", Rating.Good, NOON - DAY)
    queue.set_suspended("c", True)
    progress = card_progress(queue, {"a", "b", "c"}, NOON)
    assert progress.stages == {"new": 0, "learning": 1, "young": 0, "mature": 1, "suspended": 1}
    assert (progress.recalled, progress.tested, progress.streak) == (1, 2, 2)
    assert progress.forecast[date(2027, 1, 15)] == 1
    answers = {day.day: number for day, number in progress.calendar.items() if number}
    assert answers == {5: 2, 13: 1, 14: 2}


def test_a_newer_or_damaged_database_is_refused_and_left_alone():
    with open_database():
        path = database_path()
    with closing(sqlite3.connect(path)) as sql:
        sql.execute("PRAGMA user_version = 99")
    for content, message in [
        (path.read_bytes(), "newer gradeck"),
        (b"junk" * 99, "cannot be used"),
    ]:
        path.write_bytes(content)
        with pytest.raises(UserError, match=message), open_database():
            pass
        assert path.read_bytes() == content
