"""Cards, edits, moves and removals on their way into a running Anki."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from platformdirs import user_data_path

from tests.cards.vaults import Notes, text
from tests.sync.conftest import Anki
from tests.sync.server import Server

FRANCE = "What is the capital of France? #card #geo\nParis\n\n"
SPIDER = "How many legs has a spider? #card\nEight\n\n"
GAPS = "==Water== boils at ==100== degrees. #card-cloze\n\n"
NOTHING = "Nothing to change.\n"


@pytest.fixture
def synced(notes, sync):
    notes.write(FRANCE + SPIDER + GAPS)
    assert sync() == "Synced: 3 new.\n"


def test_cards_and_media_arrive_and_a_second_run_changes_nothing(notes, anki, sync):
    notes.write({"a.md": FRANCE + GAPS, "b/c.md": "Dog #card-reverse\n![](d.png)", "b/d.png": b"1"})
    sync()
    decks = sorted(anki.decks.name(card.did) for card in anki.cards())
    assert decks == ["notes"] * 3 + ["notes::b"] * 2
    notes.write({"b/d.png": b"2"})
    assert sync() == "Synced: 1 changed.\n"
    [name] = anki.media.files_in_str(1760211840417, anki.card("Dog").note()["Back"])
    assert Path(anki.media.dir(), name).read_bytes() == b"2"
    before = anki.everything(), notes.ledger.read_bytes()
    assert sync() == NOTHING
    assert (anki.everything(), notes.ledger.read_bytes()) == before


def test_an_edit_reads_one_note_and_keeps_the_users_tags_and_extra(
    notes, anki, server, sync, synced
):
    anki.edit("France", tags=["marked", "geo::mine"], Extra="Mine")
    notes.write(FRANCE.replace("Paris", "Paris!").replace("geo", "europe") + SPIDER + GAPS)
    server.asked.clear()
    assert sync() == "Synced: 1 changed.\n"
    note = anki.card("France").note()
    assert (text(note["Back"]), note["Extra"]) == ("Paris!", "Mine")
    assert sorted(note.tags) == ["europe", "geo::mine", "marked"]
    assert {k for name, p in server.asked if name == "notesInfo" for k in p["notes"]} == {note.id}


def test_a_new_card_waits_behind_the_earlier_new_ones(notes, anki, sync, synced):
    notes.write({"z.md": "Last #card\nYes"})
    sync()
    assert anki.card("Last").due > anki.card("spider").due


def test_a_card_follows_its_file_but_stays_where_the_user_put_it(notes, anki, run, sync, synced):
    anki.set_deck([anki.card("spider").id], anki.decks.id("Hard"))
    notes.write({"a.md": SPIDER.replace("Eight", "Eight!") + GAPS, "geo/a.md": FRANCE})
    assert "1 moved" in sync()
    assert anki.decks.name(anki.card("France").did) == "notes::geo"
    assert anki.decks.name(anki.card("spider").did) == "Hard"
    assert "search for them" not in run("deck", notes.root, "-o", notes.package)


def test_a_removed_card_is_suspended_and_comes_back_as_it_was(notes, anki, sync, synced):
    first, second = anki.cards("note:*cloze")
    anki.answer(first, 4)
    anki.sched.suspend_cards([second.id])
    notes.write(FRANCE + SPIDER)
    assert "1 removed" in sync()
    assert len(anki.cards("is:suspended tag:gradeck::removed")) == 2
    assert sync() == NOTHING
    notes.write(FRANCE + SPIDER + GAPS)
    assert "1 brought back" in sync()
    assert [card.id for card in anki.cards("is:suspended")] == [second.id]
    assert not anki.cards("tag:gradeck::removed")
    assert anki.ratings(first) == [4]


def test_a_removed_gap_is_suspended_until_it_is_back(notes, anki, sync, synced):
    notes.write(FRANCE + SPIDER + GAPS.replace("==100==", "100"))
    sync()
    assert [card.ord for card in anki.cards("is:suspended")] == [1]
    notes.write(FRANCE + SPIDER + GAPS.replace("degrees", "==degrees=="))
    sync()
    assert len(anki.active()) == anki.card_count() == 5


@pytest.mark.parametrize("way_out", ["agree", "refresh"])
def test_a_card_edited_on_both_sides_is_reported_until_it_is_settled(
    notes, anki, sync, synced, way_out
):
    anki.edit("France", Back="Paris, on the Seine")
    notes.write({"a.md": SPIDER + GAPS, "b.md": FRANCE})
    assert "edited both" not in sync()
    notes.write({"b.md": FRANCE.replace("Paris", "Paris, since 987")})
    for _ in range(2):
        assert "b.md:1: edited both here and in Anki" in sync()
        assert anki.card("France").note()["Back"] == "Paris, on the Seine"
    if way_out == "agree":
        notes.write({"b.md": FRANCE.replace("Paris", "Paris, on the Seine")})
    assert "edited both" not in sync(*["--refresh"] * (way_out == "refresh"))
    assert ("987" in anki.card("France").answer()) == (way_out == "refresh")
    assert sync() == NOTHING


def test_a_card_deleted_in_anki_stays_away(notes, anki, sync, synced):
    anki.remove_notes([anki.card("France").nid])
    notes.write(FRANCE.replace("Paris", "Paris!") + SPIDER + GAPS)
    assert "1 card that you deleted in Anki" in sync()
    assert not anki.cards("France")
    assert "1 new" in sync("--refresh")


@pytest.mark.parametrize("came_by", ["package", "sync"])
def test_a_card_that_was_given_another_note_type_is_left_alone(notes, anki, sync, came_by):
    notes.write(FRANCE)
    sync() if came_by == "sync" else anki.take(notes.build() and notes.package)
    types = {"old_notetype_id": anki.card("France").note().mid}
    change = anki.models.change_notetype_info(
        **types, new_notetype_id=anki.models.id_for_name("Basic")
    )
    change.input.note_ids.extend(anki.find_notes(""))
    anki.models.change_notetype_of_notes(change.input)
    before = anki.everything()
    for options in (["--take-over"], ["--refresh"], []):
        assert "Left out: 1 card" in sync(*options)
    assert anki.everything() == before


def test_adding_cards_keeps_the_users_deck_options_and_note_type(notes, anki, sync, synced):
    deck = anki.decks.by_name("notes")
    deck |= {"conf": anki.decks.add_config_returning_id("Mine"), "desc": "Mine", "newLimit": 7}
    anki.decks.save(deck)
    default = anki.decks.get_config(1)
    default["new"]["perDay"] = 99
    anki.decks.update_config(default)
    kind = anki.models.by_name("gradeck")
    anki.models.add_field(kind, field := anki.models.new_field("Hint"))
    anki.models.reposition_field(kind, field, 1)
    kind["css"] += ".mine {}"
    anki.models.update_dict(kind)
    anki.edit("France", Hint="On the Seine")

    def settings():
        kind = anki.models.by_name("gradeck")
        deck = {key: anki.decks.by_name("notes")[key] for key in ("conf", "desc", "newLimit")}
        schema = anki.db.scalar("SELECT scm FROM col")
        return (
            deck,
            anki.decks.all_config(),
            kind["css"],
            schema,
            anki.card("France").note().items(),
        )

    before = settings()
    notes.write({"b.md": "Last #card\nYes"})
    assert sync() == "Synced: 1 new.\n"
    anki.models._clear_cache()
    assert settings() == before
    assert "Yes" in anki.card("Last").answer()


def test_another_collection_gets_every_card(notes, run, synced, tmp_path):
    other = Anki(str(tmp_path / "other.anki2"))
    with Server(other) as server:
        assert run("sync", notes.root, "--anki", server.address) == "Synced: 3 new.\n"
    other.close()


def test_a_second_computer_tells_its_own_edits_from_the_users(notes, anki, sync, synced):
    anki.edit("France", Back="Mine")
    shutil.rmtree(user_data_path("gradeck"))
    notes.write(FRANCE.replace("Paris", "Paris!") + SPIDER.replace("Eight", "Eight!"))
    printed = sync()
    assert printed.count("edited both") == 1 and "1 changed, 1 removed" in printed
    assert "Mine" in anki.card("France").answer() and "Eight!" in anki.card("spider").answer()


def test_packages_and_sync_can_be_mixed(notes, anki, sync):
    anki.take(notes.write(FRANCE + SPIDER).build() and notes.package)
    assert sync() == NOTHING
    notes.replace({"b/a.md": FRANCE.replace("Paris", "Paris!") + GAPS}).build()
    anki.take(notes.package)
    notes.write({"b/a.md": FRANCE.replace("Paris", "Paris!!") + GAPS})
    assert sync() == "Synced: 1 changed, 1 moved, 1 removed.\n"
    notes.write({"c.md": "Last #card\nYes"})
    sync()
    assert not anki.take(notes.build() and notes.package).new
    assert "Paris!!" in anki.card("France").answer()


@pytest.mark.parametrize("is_edited_in_anki", [False, True])
def test_a_package_of_the_first_release_is_continued(anki, sync, tmp_path, is_edited_in_anki):
    released = Path(__file__).parents[1] / "cards" / "released"
    shutil.copytree(released / "notes", tmp_path / "notes", dirs_exist_ok=True)
    notes = Notes(tmp_path / "notes").write(
        {".gradeck/ledger.tsv": (released / "ledger.tsv").read_bytes()}
    )
    anki.take(released / "package.zip")
    number = anki.card_count()
    card = next(card for card in notes.load().notes if card.kind == "basic")
    if is_edited_in_anki:
        anki.edit(text(card.front), Back="Mine")
    lines = card.path.read_text("utf-8").split("\n")
    lines[card.extent[2] - 1] += " Indeed."
    card.path.write_text("\n".join(lines), "utf-8")
    for _ in range(2):
        assert ("edited both" in sync()) == is_edited_in_anki
    assert ("Indeed." in anki.card(text(card.front)).answer()) != is_edited_in_anki
    assert anki.card_count() == number


def test_a_dry_run_lists_the_changes_and_makes_none(notes, anki, sync, synced):
    anki.answer(anki.card("France"), 3)
    notes.replace({"b/a.md": FRANCE.replace("Paris", "Paris!") + "New one #card\nYes\n\n" + GAPS})
    files = [notes.ledger, *user_data_path("gradeck").iterdir()]
    before = anki.everything(), [path.read_bytes() for path in files]
    printed = sync("--dry-run")
    assert "a.md:4: add to notes::b" in printed and "spider?”: suspend" in printed
    assert (anki.everything(), [path.read_bytes() for path in files]) == before
    assert printed.splitlines()[-1].replace("Would sync", "Synced") in sync()


def test_an_empty_or_unreadable_vault_suspends_nothing(notes, anki, sync, synced, tmp_path):
    other = Notes(tmp_path / "other").write("Other #card\nYes")
    notes.write({"a.md": b"\xff #card", "b.md": "Last #card\nYes"})
    assert "not UTF-8" in sync()
    notes.replace({})
    assert "No cards" in sync(status=2)
    assert "has no cards" in sync(paths=[notes.root, other.root])
    assert not anki.cards("is:suspended")


def test_one_file_is_synced_without_the_others(notes, anki, sync, synced):
    notes.write({"b.md": "Last #card\nYes"})
    assert sync(paths=[notes.root / "b.md"]) == "Synced: 1 new.\n"
    assert sync() == NOTHING


def test_a_card_removed_from_a_copied_vault_stays_active(notes, anki, sync, synced, tmp_path):
    copy = Notes(shutil.copytree(notes.root, tmp_path / "copy"))
    sync(paths=[copy.root])
    copy.write(SPIDER)
    sync(paths=[copy.root])
    assert not anki.cards("is:suspended")
    assert {anki.decks.name(card.did) for card in anki.cards()} == {"notes"}


def test_the_courses_lessons_are_the_same_cards_as_in_its_package(anki, run, sync, tmp_path):
    assert "new" in sync(paths=[])
    run("deck", "-o", tmp_path / "course.apkg")
    assert not anki.take(tmp_path / "course.apkg").new
    assert sync(paths=[]) == NOTHING


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:port", "[::1"])
def test_a_malformed_address_is_refused(notes, run, address):
    assert "is not an address" in run("sync", notes.write(FRANCE).root, "--anki", address, status=2)


def test_without_anki_the_error_says_what_to_install(notes, run):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = f"127.0.0.1:{closed.getsockname()[1]}"
    printed = run("sync", notes.write(FRANCE).root, "--anki", address, status=2)
    assert "install AnkiConnect" in printed and "2055492159" in printed
    assert not notes.ledger.exists()


def test_a_wrong_key_and_a_stranger_at_the_address_are_named(notes, server, sync, monkeypatch):
    notes.write(FRANCE)
    server.key = "secret"
    assert "GRADECK_ANKI_KEY" in sync(status=2)
    monkeypatch.setenv("GRADECK_ANKI_KEY", "secret")
    assert "1 new" in sync()
    server.answer = lambda request: ["something else"]
    assert "is not AnkiConnect" in sync(status=2)


def test_watch_syncs_after_each_save(notes, anki, server):
    notes.write(FRANCE)
    command = [sys.executable, "-P", "-m", "gradeck", "sync", notes.root, "--watch"]
    with subprocess.Popen(
        [*command, "--anki", server.address],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            assert process.stdout.readline() == "Synced: 1 new.\n"
            assert "Watching" in process.stdout.readline()
            notes.write({"edit.tmp": FRANCE.replace("Paris", "Paris!")})
            os.replace(notes.root / "edit.tmp", notes.root / "a.md")
            assert process.stdout.readline() == "Synced: 1 changed.\n"
        finally:
            process.kill()
    assert "Paris!" in anki.card("France").answer()
