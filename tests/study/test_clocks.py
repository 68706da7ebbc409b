"""A clock that is wrong for a while loses no review, and hides no card."""

import time

import pytest
from fsrs import Rating

from gradeck.study.database import open_database
from gradeck.study.queue import Queue
from gradeck.study.schedule import DAY
from tests.study.test_queue import NOON, histories, rate


def queue_at(database, now):
    queue = Queue(database, 1)
    queue.set_cards({"a": "Art", "b": "Art"}, {})
    queue.refresh(now)
    return queue


def test_a_card_answered_under_a_fast_clock_is_due_once_the_clock_is_right(
    study, vault, clock, ratings
):
    clock(400)
    server = study(vault)
    server.rate(server.next(), 4)
    clock(0)
    server = study(vault, "--new-per-day", 1)
    reply = server.post("next")
    assert "France" in reply["card"]["front"]
    assert reply["counts"] == {"mistake": 0, "learning": 0, "review": 1, "new": 1}
    assert "derivative" in server.rate(reply["card"], 3)["card"]["front"]
    clock(14)
    assert "France" in study(vault).next()["front"]
    assert sorted(ratings()) == [3, 4]


@pytest.mark.parametrize("days_off", [3, 400, 20_000, -3, -400, -NOON // DAY + 1])
def test_an_answer_under_a_wrong_clock_makes_no_later_interval_longer(days_off):
    with open_database() as database:
        first = rate(queue_at(database, NOON), "a", Rating.Easy, NOON)
        wrong = NOON + days_off * DAY
        rate(queue_at(database, wrong), "a", Rating.Good, wrong)
        queue = queue_at(database, NOON + DAY)
        assert queue.latest["a"] == database.latest("a", NOON + DAY)
        assert queue.latest["a"].schedule.due <= NOON + 10 * DAY
        assert 8 <= rate(queue, "a", Rating.Good, NOON + DAY).schedule.days <= 14
        history = database.history("a")
    assert len(history) == 3 and history[0] == first


def test_a_first_answer_dated_1970_is_not_taken_for_decades_of_memory():
    with open_database() as database:
        rate(queue_at(database, 2 * DAY), "a", Rating.Easy, 2 * DAY)
        queue = queue_at(database, NOON)
        assert queue.next("", NOON).card == "a"
        assert rate(queue, "a", Rating.Good, NOON).schedule.days <= 10


def test_a_wrong_date_delays_nothing_when_that_day_really_comes():
    with open_database() as database:
        rate(queue_at(database, NOON + 9 * DAY), "a", Rating.Easy, NOON + 9 * DAY)
        due = rate(queue_at(database, NOON), "a", Rating.Easy, NOON).schedule.due
        assert database.latest("a", NOON + 9 * DAY).schedule.due == due


def test_undo_shows_its_card_even_if_that_is_not_due(study, vault):
    server = study(vault)
    card = server.next()
    server.rate(card, 4)
    with open_database() as database:
        card["version"] = database.latest(card["key"], time.time()).id
    assert server.post("undo", **server.rate(card, 3)["undo"])["card"]["key"] == card["key"]


def test_a_clock_at_1970_builds_a_deck_and_leaves_the_schedules_alone(gradeck, study, vault, clock):
    server = study(vault)
    server.rate(server.next(), 4)
    with open_database() as database:
        before = histories(database)
    clock(f"{100 - time.time()} / 86400")
    gradeck("deck", vault, "--with-progress")
    assert study(vault).request("/progress").status == 200
    with open_database() as database:
        assert histories(database) == before


def test_an_exercise_and_a_mistake_dated_by_a_fast_clock_come_in_time(study, workspace, clock):
    clock(400)
    workspace.solve("neuron")
    workspace.average_the_bias_gradient()
    workspace.run("check", status=1)
    workspace.run("drill")
    clock(0)
    assert "Write neuron from memory" in workspace.run("drill").stdout
    server = study(cwd=workspace.folder)
    own = server.next()
    assert own["kind"] == "mistake"
    server.rate(own, 4)
    assert study(cwd=workspace.folder).next()["key"] != own["key"]
