"""The ledger through moves, partial builds, merges and damage."""

import shutil
import subprocess

import pytest

from cards.errors import CardsError
from gradeck.courses import find_course
from gradeck.notes import lesson_cards, load_notes
from gradeck.workspace import workspace_files, write_new
from tests.cards.vaults import Notes

EPOCH = "What is an epoch? #card\nOne pass over the data.\n\n"
BATCH = "What is a batch? #card\nSome rows taken together.\n\n"
REWORDED = EPOCH.replace("One pass", "A whole pass")


def test_the_notes_are_never_written_to(notes):
    notes.write(EPOCH).build()
    files = {path.name: path for path in notes.root.rglob("*") if path.is_file()}
    assert set(files) == {"a.md", "ledger.tsv", ".gitattributes"}
    assert files["a.md"].read_text() == EPOCH
    assert "a.md\t\tWhat is an epoch?\tOne pass over the data.\tnotes" in notes.ledger.read_text()


def test_guids_are_the_same_in_every_release(notes):
    assert notes.write(EPOCH).guids() == {"What is an epoch?": "c5502b110a4ce4d1"}
    lessons = lesson_cards(find_course(None))
    assert lessons["sigmoid-largest-slope"].guid == "980b7ad62f3a9698"


def test_the_same_notes_give_the_same_ids_and_others_do_not(notes, tmp_path):
    guids = notes.write(EPOCH).guids()
    assert Notes(tmp_path / "clone").write(EPOCH).guids() == guids
    assert (
        Notes(tmp_path / "other" / "notes").write("What is an epoch? #card\nAn age.").guids()
        != guids
    )


def test_the_vault_can_move(notes, tmp_path):
    guids = notes.write(EPOCH).guids()
    notes.write(REWORDED).build()
    assert Notes(notes.root.rename(tmp_path / "renamed")).guids() == guids


def test_one_file_gives_the_ids_of_the_whole_vault(notes, tmp_path):
    files = {".obsidian/app.json": "{}", "x/a.md": EPOCH, "y/a.md": EPOCH}
    whole = [note.guid for note in Notes(tmp_path / "whole").write(files).build().notes]
    assert [notes.write(files).build(name).notes[0].guid for name in ("y", "x/a.md")] == whole[::-1]


def test_building_one_file_forgets_and_steals_nothing(notes):
    guids = notes.write({"a.md": EPOCH + BATCH, "b.md": "Q? #card\nA"}).guids()
    notes.write({"a.md": BATCH, "b.md": "Q? #card\nB", "c.md": EPOCH, "d.md": REWORDED})
    assert not notes.build("a.md").changes.removed
    assert notes.guids("d.md")["What is an epoch?"] not in guids.values()
    assert notes.guids("c.md")["What is an epoch?"] == guids["What is an epoch?"]
    assert notes.build().changes.changed == [guids["Q?"]]


def test_a_folder_that_was_built_by_itself_keeps_its_history(notes):
    notes.write({"week/a.md": EPOCH}).build("week")
    guids = notes.write({"week/a.md": REWORDED}).guids("week")
    assert notes.guids() == guids
    assert notes.write({"week/a.md": "", "b.md": REWORDED}).guids() == guids


def test_a_copied_vault_shares_no_guid_with_its_original_in_one_package(notes):
    notes.write({"x/a.md": EPOCH}).build("x")
    shutil.copytree(notes.root / "x", notes.root / "y")
    guids = [note.guid for note in notes.build().notes]
    assert len(set(guids)) == 2
    assert [note.guid for note in notes.build().notes] == guids


def test_an_unreadable_note_keeps_its_cards(notes):
    guids = notes.write({"a.md": EPOCH, "b.md": BATCH}).guids()
    build = notes.write({"a.md": b"\xff" + EPOCH.encode(), "c.md": EPOCH}).build()
    assert not build.changes.removed and len(build.changes.new) == 1
    assert notes.replace({"a.md": EPOCH, "b.md": BATCH}).guids() == guids


def test_a_read_only_vault_keeps_its_ledger_in_the_data_folder(notes):
    notes.write(EPOCH).root.chmod(0o555)
    guids = notes.guids()
    assert notes.write(REWORDED).guids() == guids
    assert not notes.ledger.parent.exists()
    notes.root.chmod(0o755)
    assert notes.write(REWORDED.replace("whole", "full")).guids() == guids
    assert notes.ledger.exists()


def test_studying_keeps_guids_and_leaves_the_news_to_the_next_package(notes):
    [first] = load_notes([notes.write(EPOCH + "Q? #card\nA").root]).notes[:1]
    assert len(notes.write(REWORDED + BATCH).build().changes.new) == 2
    load_notes([notes.write(EPOCH).root])
    changes = notes.build().changes
    assert (changes.changed, len(changes.removed)) == ([first.guid], 1)


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda text: "", "first line"),
        (lambda text: text[:-12], "line 4"),
        (lambda text: "".join(text.splitlines(True)[:3]), "cut off"),
        (lambda text: text.replace("\t", " "), "line 3"),
        (lambda text: text + "garbage\n", "line 6"),
        (lambda text: text.replace("format 2", "format 3"), "newer gradeck"),
    ],
)
def test_a_damaged_ledger_stops_the_build(notes, damage, says):
    notes.write(EPOCH + BATCH).build()
    notes.ledger.write_text(damaged := damage(notes.ledger.read_text()))
    with pytest.raises(CardsError, match=says):
        notes.build()
    assert notes.ledger.read_text() == damaged


def test_odd_names_and_windows_line_ends_survive_the_ledger(notes):
    names = ("# end.md", "a\tb\n.md", "e\u0301.md", "\udcff.md")
    notes.write({name: f"Why \u2028 {at}? #card\nSo\x85." for at, name in enumerate(names)}).build()
    notes.ledger.write_bytes(notes.ledger.read_bytes().replace(b"\n", b"\r\n"))
    assert str(notes.build().changes) == "0 new, 0 changed, 0 moved, 0 removed"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_merges_ledgers(notes):
    def git(*words):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        subprocess.run(["git", *identity, *words], cwd=notes.root, check=True, capture_output=True)

    def commit(files):
        guids = notes.write(files).guids()
        git("add", "-A")
        git("commit", "-m", "Edit")
        return guids

    git("init", "-b", "one")
    guids = commit({"a.md": EPOCH, "b.md": BATCH})
    git("branch", "two")
    commit({"a.md": REWORDED})
    git("checkout", "two")
    commit({"b.md": BATCH.replace("Some", "Several")})
    git("merge", "one", "-m", "Merge")
    assert str(notes.build().changes) == "0 new, 0 changed, 0 moved, 0 removed"
    assert notes.guids() == guids
    assert len(notes.ledger.read_text().splitlines()) == 5


def test_lessons_have_their_guids_in_a_workspace_too(notes):
    course = find_course(None)
    write_new(notes.root, workspace_files(course))
    guids = {card.guid for card in lesson_cards(course).values()}
    assert (
        {note.guid for note in load_notes().notes} == guids == {n.guid for n in notes.load().notes}
    )
    assert not (course.root / "exercises" / ".gradeck").exists()


def test_a_vault_that_became_read_only_reports_each_change_once(notes):
    notes.write(EPOCH + BATCH).build()
    notes.replace({"b.md": EPOCH}).root.chmod(0o555)
    assert str(notes.build().changes) == "0 new, 0 changed, 1 moved, 1 removed"
    assert str(notes.build().changes) == "0 new, 0 changed, 0 moved, 0 removed"
    notes.root.chmod(0o755)


def test_a_block_id_can_name_the_guid_of_a_card_from_another_vault(notes, tmp_path):
    [card] = load_notes([notes.write("Q? #card\nA").root]).notes
    copy = tmp_path / "imported"
    copy.mkdir()
    (copy / "b.md").write_text(f"Q? #card\n**A**\n^gradeck-{card.guid}-0\n\n" * 2)
    for _ in range(2):
        first, second = load_notes([copy]).notes
        assert first.guid == card.guid != second.guid
