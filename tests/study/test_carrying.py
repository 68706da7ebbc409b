"""Schedules from elsewhere in the study database."""

import shutil
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from fsrs import Rating

from cards.model import Review, Schedule
from gradeck.notes import load_notes
from gradeck.study.carrying import schedule_of, take_progress, take_written
from gradeck.study.database import database_path, open_database
from gradeck.study.material import card_key
from gradeck.study.schedule import CARDS, day_of
from tests.study.test_queue import histories

NOW = datetime.now(UTC)


def answered(*days_ago, **details):
    times = [NOW - timedelta(days) for days in days_ago]
    reviews = tuple(Review(at, 3, "review", at + timedelta(20)) for at in times)
    return Schedule("review", reviews[-1].next_due, reviews, **details)


def test_a_database_of_the_first_release_keeps_its_rows_and_takes_more():
    database_path().parent.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("released") / "study.sqlite3", database_path())
    with open_database() as database:
        before = histories(database), database.suspended()
        assert (sum(map(len, before[0].values())), len(before[1])) == (5, 1)
        database.set_retention(0.85)
        take_progress(database, {("new", 0): answered(3, ease=2.1)})
    with open_database() as database:
        after = histories(database)
        assert len(after.pop("new 0")) == 1
        assert (after, database.suspended()) == before
        assert (database.retention(), schedule_of(database, "new 0").ease) == (0.85, 2.1)


def test_an_older_export_adds_its_reviews_and_undoes_nothing():
    with open_database() as database:
        own = database.answer(CARDS, "a 0", 0, Rating.Again, time.time()).schedule
        for _ in range(2):
            take_progress(database, {("a", 0): answered(40, 20, suspended=True)})
        history = database.history("a 0")
        assert [review.rating for review in history] == [3, 3, 1]
        assert history[-1].schedule.due == own.due
        assert not database.suspended() and not database.started_between(0, time.time())


def test_the_memory_is_ankis_if_it_has_one_and_otherwise_follows_from_the_log():
    with open_database() as database:
        fsrs = answered(40, 20, stability=33.0, difficulty=4.0)
        take_progress(database, {("fsrs", 0): fsrs, ("sm2", 0): answered(40, 20)})
        assert database.history("fsrs 0")[-1].schedule[3:5] == (33.0, 4.0)
        first, second = (review.schedule.stability for review in database.history("sm2 0"))
        assert first == pytest.approx(20, abs=1) and second > first


def test_a_schedule_in_the_notes_holds_until_the_card_is_answered_here(tmp_path):
    def take(due):
        note = f"#flashcards\n\nFrance::Paris\n<!--SR:!{due},30,250-->\n"
        (tmp_path / "a.md").write_text(note)
        [card] = load_notes([tmp_path]).notes
        return card_key(card.guid, 0), take_written(database, [card])

    with open_database() as database:
        for due, is_new in [("2021-03-01", True), ("2021-03-01", False), ("2021-04-01", True)]:
            key, taken = take(due)
            [only] = database.history(key)
            assert (taken, str(day_of(only.schedule.due))) == (is_new, due)
        after = database.answer(CARDS, key, only.id, Rating.Good, time.time())
        assert after.schedule.days > 30
        assert not take("2099-01-01")[1]
