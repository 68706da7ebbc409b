"""Reviews, due dates and suspensions between Anki and `study`, and takeovers."""

import io
import time

import pytest
from anki.collection import ExportAnkiPackageOptions
from anki.consts import CARD_TYPE_RELEARNING, CARD_TYPE_REV

from gradeck.study.database import open_database
from gradeck.study.schedule import DAY, days_between
from tests.cards.vaults import text
from tests.sync.conftest import Anki, key_of, studied, study

FRANCE = "What is the capital of France? #card\nParis\n\n"
NOTHING = "Nothing to change.\n"
REVERSED = "Basic (and reversed card)"


@pytest.fixture
def france(notes, anki, sync):
    notes.write(FRANCE)
    sync()
    return anki.card("France")


def days_until_due(key):
    return days_between(time.time(), studied(key)[-1].schedule.due)


def standing(anki, card):
    """All of a card's progress that a learner would miss."""
    card.load()
    due = card.due - anki.sched.today if card.type == CARD_TYPE_REV else card.type and card.due
    ease = card.factor if card.type == CARD_TYPE_REV else 0
    return card.type, card.queue, due, card.ivl, ease, card.reps, card.lapses, anki.ratings(card)


@pytest.fixture
def old_deck(anki):
    """Five cards of other note types, each at another stage, in a collection 400 days old."""
    anki.crt -= 400 * DAY
    mature, relearning = anki.add("der Hund", "the dog", kind=REVERSED, tags=["marked"]).cards()
    first, second = anki.add("{{c2::Water}} boils at {{c5::100}}", kind="Cloze").cards()
    [new] = anki.add("Unseen", "So far").cards()
    anki.answer(mature, 3, 3, 2)
    mature.due, mature.ivl = anki.sched.today + 37, 50
    anki.update_card(mature)
    anki.answer(relearning, 4, 1)
    anki.answer(first, 4)
    anki.db.execute("UPDATE revlog SET id = id - ? WHERE cid = ?", 15 * DAY * 1000, first.id)
    first.due = anki.sched.today - 9
    anki.update_card(first)
    anki.answer(second, 4, 4)
    anki.sched.suspend_cards([second.id])
    return [mature, relearning, first, second, new]


def export(anki, path, legacy=False):
    options = ExportAnkiPackageOptions(with_scheduling=True, legacy=legacy)
    anki.export_anki_package(out_path=str(path), options=options, limit=None)
    return path


def test_reviews_in_anki_reach_study_even_if_they_arrive_late(anki, sync, france):
    anki.crt -= 400 * DAY
    anki.answer(france, 1, 4)
    anki.db.execute("UPDATE revlog SET id = id - ?", 20 * DAY * 1000)
    assert sync() == "Synced: 2 reviews from Anki.\n"
    assert [review.rating for review in studied(key_of(france))] == [1, 4]
    assert days_until_due(key_of(france)) == france.ivl
    anki.sched.set_due_date([france.id], "40")
    sync()
    assert days_until_due(key_of(france)) == 40


@pytest.mark.parametrize("ratings", [[4], [4, 1]])
def test_reviews_in_study_reach_anki(anki, sync, france, ratings):
    for at, rating in enumerate(ratings):
        last = study(key_of(france), rating, time.time() - 100 + at).schedule
    assert "to Anki" in sync()
    france.load()
    assert anki.ratings(france) == ratings
    assert france.memory_state.stability == pytest.approx(last.stability, abs=1e-3)
    if ratings == [4]:
        assert (france.due - anki.sched.today, france.ivl) == (last.days, last.days)
    else:
        assert (france.type, france.due) == (CARD_TYPE_RELEARNING, int(last.due))
    before = anki.everything(), studied(key_of(france))
    assert sync() == NOTHING
    assert (anki.everything(), studied(key_of(france))) == before


def test_reviews_on_both_sides_are_merged_and_the_later_decides(anki, sync, france):
    study(key_of(france), 2, time.time() - 3 * DAY)
    anki.answer(france, 4)
    due = france.due
    assert sync() == "Synced: 1 review from Anki, 1 review to Anki.\n"
    france.load()
    assert anki.ratings(france) == [r.rating for r in studied(key_of(france))] == [2, 4]
    assert (france.due, days_until_due(key_of(france))) == (due, due - anki.sched.today)


def test_a_review_whose_millisecond_is_taken_still_arrives(anki, sync, france):
    at = int(time.time()) - 50
    for key in range(at * 1000, at * 1000 + 4):
        anki.db.execute("INSERT INTO revlog VALUES (?, 1, 0, 3, 1, 1, 2500, 1, 1)", key)
    study(key_of(france), 4, at)
    sync()
    assert anki.ratings(france) == [4]


def test_a_suspension_and_its_end_travel_both_ways(anki, sync, france):
    anki.sched.suspend_cards([france.id])
    sync()
    with open_database() as database:
        assert database.suspended() == {key_of(france)}
        database.set_suspended(key_of(france), False)
    sync()
    assert anki.active()


def test_a_schedule_in_the_notes_goes_to_a_card_that_has_no_reviews(notes, anki, sync):
    due = time.strftime("%Y-%m-%d", time.localtime(time.time() - 4 * 3600 + 12 * DAY))
    notes.write(f"#flashcards\n\nFrance::Paris\n<!--SR:!{due},30,210-->\n")
    sync()
    card = anki.card("France")
    assert standing(anki, card) == (CARD_TYPE_REV, CARD_TYPE_REV, 12, 30, 2100, 0, 0, [])
    assert days_until_due(key_of(card)) == 12
    anki.answer(card, 1)
    sync()
    assert sync() == NOTHING
    assert days_until_due(key_of(card)) <= 1
    with open_database() as database:
        assert len(database.since(0)) == 1


@pytest.mark.parametrize("legacy", [False, True])
def test_an_imported_deck_keeps_its_progress_and_does_not_double(
    notes, anki, run, old_deck, tmp_path, legacy
):
    before = sorted(standing(anki, card) for card in old_deck)
    package = export(anki, tmp_path / "old.apkg", legacy)
    for _ in range(2):
        assert "progress of 4 cards, with 8 reviews" in run("import", package, "-o", notes.root)
    run("deck", notes.root, "--with-progress", "-o", notes.package)
    fresh = Anki(str(tmp_path / "fresh.anki2"))
    fresh.take(notes.package, progress=True)
    assert sorted(standing(fresh, card) for card in fresh.cards()) == before
    fresh.close()
    assert len(anki.offer(notes.package).conflicting) == 3
    assert sorted(standing(anki, card) for card in anki.cards()) == before


def test_a_deck_that_gradeck_built_comes_back_with_its_ids(notes, anki, run, sync, tmp_path):
    notes.write(FRANCE + "Dog #card-reverse\nHund\n\n==Water== is ==wet== #card-cloze\n")
    sync()
    anki.edit("Dog", Extra="Mine")
    anki.answer(card := anki.card("Hund"), 4)
    run("import", export(anki, tmp_path / "own.apkg"), "-o", tmp_path / "back")
    assert [review.rating for review in studied(key_of(card))] == [4]
    run("deck", tmp_path / "back", "-o", notes.package)
    assert not anki.take(notes.package).new
    assert anki.card_count() == 5 and not anki.get_empty_cards().notes
    assert anki.ratings(card) == [4]


def test_imported_cards_are_taken_over_once_that_has_been_shown(
    notes, anki, run, sync, old_deck, tmp_path
):
    run("import", export(anki, tmp_path / "old.apkg"), "-o", notes.root)
    anki.answer(old_deck[1], 1)
    before = sorted(standing(anki, card) for card in old_deck)
    untouched = anki.everything()
    for options in ([], ["--dry-run", "--take-over"]):
        assert "5 in Old" in sync(*options)
        assert anki.everything() == untouched
    assert "3 taken over" in sync("--take-over")
    assert sorted(standing(anki, card) for card in anki.cards("note:gradeck*")) == before
    assert len(anki.active()) == 4
    assert len(anki.cards("is:suspended tag:gradeck::replaced")) == 5
    assert sync() == NOTHING

    time.sleep(1)  # a package replaces only what is a whole second older
    notes.write({"Old.md": (notes.root / "Old.md").read_text().replace("So far", "Until now")})
    assert len(anki.take(notes.build() and notes.package).updated) == 1
    assert anki.card_count() == 10


def test_cards_that_other_tools_made_are_taken_over(notes, anki, sync, monkeypatch):
    by_id = anki.add("An older wording", "Rome", tags=["leech"])
    by_text = anki.add("<b>What</b> is the capital of&nbsp;France?", "<div>Paris</div>")
    gaps = anki.add("{{c2::Water}} boils at {{c1::100}} degrees", kind="Cloze")
    unrelated = anki.add("What is the capital of France?", "F")
    for rating, card in enumerate([*by_id.cards(), *by_text.cards(), *gaps.cards()], 1):
        anki.answer(card, rating)
    notes.write(
        {
            "a.md": FRANCE + "==Water== boils at ==100== degrees #card-cloze\n",
            "b.md": f"START\nBasic\nItaly\nBack: Rome\n<!--ID: {by_id.id}-->\nEND\n",
        }
    )
    assert "--take-over" in sync()
    notes.write((notes.root / "a.md").read_text().replace("Paris", "Paris!"))
    monkeypatch.setattr("sys.stdin", answer := io.StringIO("y\n"))
    answer.isatty = lambda: True
    assert "3 taken over" in sync()
    ours = {text(c.question()).split("›")[-1]: anki.ratings(c) for c in anki.cards("note:gradeck*")}
    assert sorted(ours.values()) == [[1], [2], [3], [4]]
    assert [ours[front] for front in ours if "[...] boils" in front] == [[4]]
    assert anki.card("Italy").note().has_tag("leech")
    assert [card.nid for card in anki.cards("-note:gradeck* -is:suspended")] == [unrelated.id]


def test_a_card_that_a_package_doubled_is_active_once_with_all_its_reviews(notes, anki, sync):
    [original] = anki.add("What is the capital of France?", "Paris").cards()
    anki.take(notes.write(FRANCE).build() and notes.package)
    [double] = anki.cards("note:gradeck")
    anki.answer(double, 1)
    time.sleep(0.01)
    anki.answer(original, 4)
    sync("--take-over")
    [card] = anki.active()
    assert (card.id, card.due, anki.ratings(card)) == (double.id, original.due, [1, 4])


def test_a_card_in_a_filtered_deck_is_taken_over_with_its_due_date(notes, anki, sync):
    [original] = anki.add("What is the capital of France?", "Paris").cards()
    anki.answer(original, 4)
    before = standing(anki, original)
    anki.sched.rebuild_filtered_deck(anki.decks.new_filtered("Cram"))
    assert anki.cards("deck:Cram")
    notes.write(FRANCE)
    sync("--take-over")
    assert [standing(anki, card) for card in anki.active()] == [before]


def test_a_card_from_logseq_is_found_by_its_block(notes, anki, sync):
    block = "6501a2b3-0000-4000-8000-00000000abcd"
    kind = anki.models.copy(anki.models.by_name("Cloze"))
    anki.models.add_field(kind, anki.models.new_field("uuid"))
    anki.models.update_dict(kind)
    [original] = anki.add("Older words {{c1::Paris}}", "", block, kind=kind["name"]).cards()
    anki.answer(original, 4)
    notes.write(f"- Capital of France #card\n  id:: {block}\n  - Paris\n")
    assert "1 taken over" in sync("--take-over")
    assert [anki.ratings(card) for card in anki.active()] == [[4]]


def test_a_refused_takeover_keeps_both_and_is_not_offered_again(notes, anki, sync):
    original = anki.add("Italy", "Rome")
    block = f"START\nBasic\nItaly\nBack: Rome\n<!--ID: {original.id}-->\nEND\n"
    notes.write(block)
    assert sync("--no-take-over") == "Synced: 1 new.\n"
    for answer in ("Rome!", "Rome!!"):
        notes.write(block.replace("Rome", answer))
        assert sync() == "Synced: 1 changed.\n"
    assert len(anki.active()) == 2


def test_merging_an_imported_decks_note_types_leaves_other_cards_alone(
    notes, anki, run, old_deck, tmp_path, sync
):
    run("import", export(anki, tmp_path / "old.apkg"), "-o", tmp_path / "old")
    notes.write(FRANCE)
    sync()
    before = anki.card("France").note().items()
    assert "Merge note types" in run("deck", tmp_path / "old", "-o", notes.package)
    anki.offer(notes.package, merge_notetypes=True)
    assert anki.card("France").note().items() == before


def test_imported_cards_from_a_package_are_continued_by_sync(notes, anki, run, sync, tmp_path):
    source = Anki(str(tmp_path / "source.anki2"))
    source.add("Italy", "Rome")
    run("import", export(source, tmp_path / "old.apkg"), "-o", notes.root)
    source.close()
    anki.take(notes.build() and notes.package)
    notes.write({"Old.md": (notes.root / "Old.md").read_text().replace("Rome", "Roma")})
    assert sync() == "Synced: 1 changed.\n"
    assert not anki.take(notes.build() and notes.package).new
