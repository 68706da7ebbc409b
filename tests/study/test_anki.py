"""What `deck --mistakes` and `deck --with-progress` put into a real Anki collection."""

import time

import pytest
from anki.collection import Collection, ImportAnkiPackageOptions, ImportAnkiPackageRequest
from anki.consts import CARD_TYPE_NEW, CARD_TYPE_RELEARNING, CARD_TYPE_REV, QUEUE_TYPE_SUSPENDED
from fsrs import Rating, State

from gradeck.notes import load_notes
from gradeck.study.database import open_database
from gradeck.study.material import Material
from gradeck.study.schedule import CARDS, days_between, outcomes, recall


@pytest.fixture
def anki(tmp_path):
    collection = Collection(str(tmp_path / "collection.anki2"))
    yield collection
    collection.close()


def add(anki, package):
    options = ImportAnkiPackageOptions(with_scheduling=True)
    request = ImportAnkiPackageRequest(package_path=str(package), options=options)
    log = anki.import_anki_package(request).log
    assert not log.conflicting
    return log


def found(anki, search):
    return [anki.get_card(card) for card in anki.find_cards(search, order="c.id")]


@pytest.mark.parametrize("lessons", [[], ["."]], ids=["the course's", "the workspace's"])
def test_mistakes_add_their_own_card_and_no_second_lesson_card(anki, workspace, lessons):
    workspace.run("deck", *lessons, "-o", "course.apkg")
    add(anki, workspace.folder / "course.apkg")
    before = anki.card_count()
    workspace.average_the_bias_gradient()
    for _ in range(3):
        workspace.check("backprop", status=1)
    workspace.run("deck", "--mistakes")
    log = add(anki, workspace.folder / "mistakes.apkg")
    assert (len(log.new), len(log.updated) + len(log.duplicate)) == (1, 1)
    [own] = found(anki, "tag:mistake")
    assert "What went wrong here" in own.question() and "db = [" in own.question()
    assert "too small" in own.answer() and "too small" not in own.question()
    workspace.run("deck", "--mistakes")
    add(anki, workspace.folder / "mistakes.apkg")
    assert anki.card_count() == before + 1


def test_the_lesson_card_comes_along_and_the_course_deck_does_not_repeat_it(anki, workspace):
    workspace.average_the_bias_gradient()
    workspace.check("backprop", status=1)
    workspace.run("deck", "--mistakes", "--deck", "Slips")
    add(anki, workspace.folder / "mistakes.apkg")
    assert len(found(anki, "deck:Slips")) == 2
    workspace.run("deck")
    log = add(anki, workspace.folder / "course.apkg")
    assert len(log.updated) + len(log.duplicate) == 1


def test_without_a_mistake_there_is_no_deck(gradeck, workspace):
    assert "gradeck init" in gradeck("deck", "--mistakes", status=2).stderr
    assert "no mistake" in workspace.run("deck", "--mistakes", status=2).stderr
    assert not (workspace.folder / "mistakes.apkg").exists()


def test_progress_arrives_with_each_cards_state_due_day_memory_and_reviews(
    anki, gradeck, vault, tmp_path
):
    (vault / "words.md").write_text("der Hund #card-reverse\nthe dog\n")
    france, derivative, spider, _, dog = Material(load_notes([vault]).notes).decks
    answers = [(france, 3, 30), (france, 3, 29), (france, 4, 2), (spider, 4, 9), (spider, 1, 0)]
    now, latest = time.time(), {}
    with open_database() as database:
        for card, rating, days_ago in [*answers, (dog, 4, 1)]:
            version = latest[card].id if card in latest else 0
            at = now - days_ago * 86400
            latest[card] = database.answer(CARDS, card, version, Rating(rating), at, seconds=2.5)
        database.set_suspended(derivative, True)
    assert "4 cards" in gradeck("deck", vault, "--with-progress", "-o", "out.apkg").stdout
    add(anki, tmp_path / "out.apkg")

    [card], schedule = found(anki, "France"), latest[france].schedule
    assert (card.type, card.ivl, card.reps) == (CARD_TYPE_REV, schedule.days, 3)
    assert card.due - anki.sched.today == days_between(now, schedule.due)
    assert card.memory_state.stability == pytest.approx(schedule.stability, abs=1e-3)
    log = anki.db.all("SELECT ease, time FROM revlog WHERE cid = ? ORDER BY id", card.id)
    assert log == [[3, 2500], [3, 2500], [4, 2500]]
    assert [(c.type, c.lapses) for c in found(anki, "spider")] == [(CARD_TYPE_RELEARNING, 1)]
    assert [c.queue for c in found(anki, "derivative")] == [QUEUE_TYPE_SUSPENDED]
    assert {c.ord: c.type for c in found(anki, "Hund")} == {0: CARD_TYPE_NEW, 1: CARD_TYPE_REV}


@pytest.mark.parametrize("answers", [[1], [2], [3], [3, 1], [4, 1], [4], [3, 3]], ids=str)
def test_anki_predicts_the_same_recall_and_takes_the_same_next_step(
    anki, gradeck, vault, tmp_path, answers
):
    france = next(iter(Material(load_notes([vault]).notes).decks))
    now, version = time.time(), 0
    with open_database() as database:
        for minute, rating in enumerate(answers):
            at = now - 200 * 86400 + minute * 60
            version, *_, schedule = database.answer(CARDS, france, version, Rating(rating), at)
    assert "turn on FSRS" in gradeck("deck", vault, "--with-progress", "-o", "out.apkg").stdout
    anki.set_config("fsrs", True)
    add(anki, tmp_path / "out.apkg")
    [card] = found(anki, "France")
    theirs = anki.card_stats_data(card.id).fsrs_retrievability
    assert theirs == pytest.approx(recall(schedule, now), abs=0.002)
    good = anki._backend.get_scheduling_states(card.id).good.normal
    ours = outcomes(CARDS, france, schedule, now)[Rating.Good]
    assert good.WhichOneof("kind") == ours.state.name.lower()
    if ours.state == State.Review:
        assert good.review.memory_state.stability == pytest.approx(ours.stability, rel=0.01)
    else:
        assert good.learning.scheduled_secs == pytest.approx(ours.due - now)


def test_an_answer_dated_by_a_fast_clock_is_not_in_ankis_future(anki, gradeck, vault, tmp_path):
    france = next(iter(Material(load_notes([vault]).notes).decks))
    with open_database() as database:
        database.answer(CARDS, france, 0, Rating.Easy, time.time() + 400 * 86400)
    gradeck("deck", vault, "--with-progress", "-o", "out.apkg")
    add(anki, tmp_path / "out.apkg")
    [card] = found(anki, "is:due")
    [answered] = anki.db.list("SELECT id FROM revlog WHERE cid = ?", card.id)
    assert answered / 1000 <= time.time()
