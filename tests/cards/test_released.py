"""Files that version 0.1 wrote. The cards had been moved, so only the ledger has their ids."""

import shutil
from pathlib import Path

import pytest

from gradeck.notes import load_notes
from tests.cards.vaults import text

RELEASED = Path(__file__).with_name("released")
LEDGER = (RELEASED / "ledger.tsv").read_text("utf-8")
LINES = [line.split("\t") for line in LEDGER.splitlines() if line[0] != "#"]
MODS = {fields[-1]: int(fields[-2]) for fields in LINES if fields[-5] != "gone"}


@pytest.fixture
def old(notes):
    shutil.copytree(RELEASED / "notes", notes.root, dirs_exist_ok=True)
    return notes.write({".gradeck/ledger.tsv": LEDGER})


def edit(notes, before, after):
    notes.write({"second.md": (notes.root / "second.md").read_text("utf-8").replace(before, after)})


@pytest.mark.parametrize("studied_first", [False, True])
def test_the_ledger_keeps_every_id_and_mod(old, studied_first):
    if studied_first:
        load_notes([old.root])
    for _ in range(2):
        build = old.build()
        assert {card.guid: card.mod for card in build.notes} == MODS
        assert str(build.changes) == "0 new, 0 changed, 0 moved, 0 removed"
        assert not build.history.to_do()
    assert "{{c2::Water}} boils at {{c1::100}}" in build.notes[2].front
    assert len(MODS) == 5


@pytest.mark.parametrize("studied_first", [False, True])
def test_after_an_upgrade_anki_takes_the_edits_and_nothing_else(old, anki, studied_first):
    anki.take(RELEASED / "package.zip")
    anki.review_all()
    anki.mark_all()
    edit(old, "One pass", "A whole pass")
    if studied_first:
        load_notes([old.root])
    old.build()
    anki.take(old.package)
    [updated] = anki.cards("-tag:marked")
    assert (text(updated.note()["Back"]), updated.reps) == ("A whole pass over the data.", 1)


def test_a_card_that_was_removed_comes_back(old):
    [gone] = [fields[-1] for fields in LINES if fields[-5] == "gone"]
    old.write("What is a batch? #card\nSome rows taken together.")
    assert old.guids()["What is a batch?"] == gone


def test_a_gap_that_is_removed_with_the_upgrade_is_noticed(old):
    edit(old, "==Water==", "Water")
    assert len(old.build().history.to_do()["empty"]) == 1


@pytest.mark.parametrize(
    ("command", "file"), [("deck", "package.zip"), ("preview", "preview.html")]
)
def test_outputs_are_still_gradecks_own(old, gradeck, tmp_path, command, file):
    output = Path(shutil.copy(RELEASED / file, tmp_path / "output"))
    edit(old, "One pass", "A whole pass")
    gradeck(command, "notes", "-o", output)
    assert output.read_bytes() != (RELEASED / file).read_bytes()
    gradeck(command, "notes", "-o", output)


def test_tags_from_the_front_matter_leave_every_mod_alone(old):
    edit(old, "# Training", "---\ntags: exam\n---\n# Training")
    cards = old.build().cards
    assert {card.guid: card.mod for card in cards} == MODS and "exam" in cards[0].tags


def test_a_card_that_the_upgrade_reverses_is_stamped_anew(old):
    edit(old, "#card #basics", "#card #reversed")
    build = old.build()
    assert build.changes.changed == [build.cards[0].guid]
