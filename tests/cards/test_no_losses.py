"""The user's files, tags and reviews through renames, copies and sync conflicts."""

import shutil
import time

import genanki
import pytest
from anki.collection import ExportAnkiPackageOptions

from cards.errors import CardsError
from gradeck import build_deck
from gradeck.notes import load_notes
from tests.cards.vaults import Notes, text

EPOCH = "What is an epoch? #card\nOne pass over the data.\n\n"
BATCH = "What is a batch? #card\nSome rows taken together.\n\n"
QUIET = "0 new, 0 changed, 0 moved, 0 removed"


def reviewed(notes, anki, files):
    guids = notes.write(files).guids()
    anki.take(notes.package)
    anki.review_all()
    return guids


def backs(anki):
    return sorted((text(card.note()["Back"]), card.reps) for card in anki.cards())


@pytest.mark.parametrize("legacy", [False, True])
def test_an_export_from_anki_is_never_replaced(notes, anki, gradeck, legacy):
    reviewed(notes, anki, EPOCH)
    options = ExportAnkiPackageOptions(with_scheduling=True, legacy=legacy)
    anki.export_anki_package(out_path=str(notes.package), options=options, limit=None)
    export = notes.package.read_bytes()
    assert "-o" in gradeck("deck", "notes", status=2).stderr
    with pytest.raises(CardsError, match="already there"):
        notes.build()
    assert notes.package.read_bytes() == export


def test_another_tools_package_is_never_replaced(notes):
    genanki.Package(genanki.Deck(2, "Theirs")).write_to_file(notes.package)
    with pytest.raises(CardsError, match="already there"):
        notes.write(EPOCH).build()


@pytest.mark.parametrize("command", ["deck", "preview"])
def test_other_files_are_never_replaced(notes, gradeck, tmp_path, command):
    notes.write(EPOCH)
    (tmp_path / "mine").write_text(page := "<!doctype html><title>On gradeck</title>")
    (tmp_path / "link").symlink_to("mine")
    for name in ("mine", "link"):
        gradeck(command, "notes", "-o", name, status=2)
    assert (tmp_path / "mine").read_text() == page


@pytest.mark.parametrize(
    "after",
    [
        {"renamed.md": EPOCH},
        {"a.md": f"# Training\n\n{EPOCH}"},
        {"week 2/b.md": f"# One\n## Two\nText.\n\n{EPOCH}"},
        {"a.md": EPOCH.replace("data.", "data.\n^epoch")},
    ],
)
def test_tags_and_edits_in_anki_outlive_a_new_file_or_trail(notes, anki, after):
    reviewed(notes, anki, EPOCH)
    anki.mark_all()
    notes.replace(after).build()
    anki.take(notes.package)
    [card] = anki.cards("tag:marked")
    assert (card.note()["Extra"], card.reps) == ("Mine", 1)


@pytest.mark.parametrize(
    "edit",
    [
        {"p.svg": "<svg>2</svg>"},
        {"b.md": "Other text"},
        {"a.md": "Why? #card #hard\n![[p.svg]]\n![[b]]"},
    ],
)
def test_a_picture_an_embed_or_a_tag_is_content(notes, edit):
    files = {"a.md": "Why? #card\n![[p.svg]]\n![[b]]", "b.md": "Text", "p.svg": "<svg>1</svg>"}
    [before] = notes.write(files).build().notes
    [after] = notes.write(edit).build().notes
    assert after.guid == before.guid and after.mod > before.mod


@pytest.mark.parametrize(
    "copy",
    [
        "n (Jo's conflicted copy 2027-01-04).md",
        "n.sync-conflict-20270104-101500-ABCDEFG.md",
        "n 2.md",
        "n-LAPTOP.md",
        "n_conflict-20270104.md",
        "Kopie von n.md",
        "conflicts/n.md",
    ],
)
@pytest.mark.parametrize(
    "edited",
    [
        EPOCH.replace("One pass", "A sweep"),
        EPOCH.replace("What is an epoch?", "Name one round"),
        EPOCH.replace("an epoch", "an epoch here").replace("the data", "all the data"),
    ],
)
def test_a_conflicted_copy_takes_nothing_from_its_original(notes, copy, edited):
    before = [card.guid for card in notes.write({"n.md": EPOCH + BATCH}).build().notes]
    build = notes.write({copy: EPOCH + BATCH, "n.md": edited + BATCH}).build()
    assert [card.guid for card in build.notes if card.path == notes.root / "n.md"] == before
    # The user settles for the copy's text.
    build = notes.replace({"n.md": EPOCH + BATCH}).build()
    assert [card.guid for card in build.notes] == before
    assert set(build.changes.removed).isdisjoint(before)


def test_a_copy_by_any_name_takes_nothing_from_a_question_that_stayed(notes):
    guid = notes.write({"n.md": EPOCH + BATCH}).guids()["What is an epoch?"]
    notes.write({"backup.md": EPOCH, "n.md": EPOCH.replace("One pass", "A sweep") + BATCH})
    assert notes.build().notes[1].guid == guid


@pytest.mark.parametrize(
    "name",
    [
        ".gradeck/ledger.sync-conflict-20270104-101500-ABCDEFG.tsv",
        ".gradeck/ledger (Jo's conflicted copy 2027-01-04).tsv",
        ".gradeck/ledger.tsv.conflict1",
        ".gradeck 2/ledger.tsv",
        "git",
    ],
)
def test_conflicting_ledgers_are_merged(notes, anki, name):
    notes.write(EPOCH).build()
    here = notes.ledger.read_text()
    reviewed(notes, anki, {"a.md": EPOCH.replace("One", "A"), "b.md": BATCH})
    notes.write({"b.md": BATCH.replace("Some", "Several")}).build()
    there = notes.ledger.read_text()
    if name == "git":
        notes.ledger.write_text(f"<<<<<<< HEAD\n{here}=======\n{there}>>>>>>> laptop\n")
    else:
        notes.write({".gradeck/ledger.tsv": here, name: there})
    notes.write({"a.md": EPOCH, "b.md": BATCH.replace("Some", "Many")}).build()
    anki.take(notes.package)
    assert backs(anki) == [("Many rows taken together.", 1), ("One pass over the data.", 1)]
    ledger = notes.ledger.read_text()
    assert str(notes.build().changes) == QUIET
    assert notes.ledger.read_text() == ledger


@pytest.mark.parametrize("copy", ["0.md", "z/other.md"])
def test_a_card_that_is_copied_and_then_deleted_keeps_its_reviews(notes, anki, copy):
    reviewed(notes, anki, {"a.md": EPOCH + BATCH})
    notes.write({copy: EPOCH}).build()
    anki.take(notes.package)
    build = notes.write({"a.md": BATCH, copy: EPOCH.replace("One", "A")}).build()
    anki.take(notes.package)
    assert backs(anki)[0] == ("A pass over the data.", 1)
    assert [card.reps for card in anki.cards(f"Id:{build.changes.removed[0]}")] == [0]


def test_deleting_the_copy_or_the_pattern_of_another_card_moves_no_id(notes):
    guids = notes.write({"m.md": EPOCH}).guids()
    notes.write({"a.md": EPOCH}).build()
    assert notes.replace({"m.md": EPOCH}).guids() == guids
    notes.write({"b.md": EPOCH}).build()
    other = notes.write({"b.md": EPOCH.replace("epoch", "era")}).guids()["What is an era?"]
    assert notes.write({"m.md": ""}).guids() == {"What is an era?": other}


@pytest.mark.parametrize("way", ["at once", "built first", "without ledger", "on another computer"])
def test_a_copied_vault_never_overwrites_its_original(tmp_path, anki, monkeypatch, way):
    spanish = Notes(tmp_path / "spanish")
    reviewed(spanish, anki, "dog #card\nperro\n\ncat #card\ngato\n\nowl #card\nbúho")
    italian = Notes(shutil.copytree(spanish.root, tmp_path / "italian"))
    if way == "without ledger":
        italian.ledger.unlink()
    if way == "on another computer":
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    elif way != "at once":
        italian.build()
    italian.write("dog #card\ncane\n\ncat #card\ngatto")
    for vault in (italian, spanish, italian):
        assert not vault.build().history.to_do()
        anki.take(vault.package)
    assert backs(anki) == [("búho", 1), ("cane", 0), ("gato", 1), ("gatto", 0), ("perro", 1)]
    assert str(italian.build().changes) == QUIET


def test_a_removed_card_is_not_deleted_while_another_vault_has_it(tmp_path):
    spanish = Notes(tmp_path / "spanish").write("dog #card\nperro\n\nhouse #card\ncasa")
    house = spanish.guids()["house"]
    italian = Notes(shutil.copytree(spanish.root, tmp_path / "italian"))
    assert italian.write("dog #card\ncane\n\nhouse #card\ncasa").guids()["house"] == house
    spanish.write("dog #card\nperro")
    for _ in range(2):
        history = spanish.build().history
        assert not history.to_do() and history.is_borrowed(house)
    to_do = italian.write("dog #card\ncane").build().history.to_do()
    assert [entry.guid for entry in to_do["delete"]] == [house]


def test_a_backup_holds_no_removed_card_back(notes, tmp_path):
    house = notes.write("dog #card\nperro\n\nhouse #card\ncasa").guids()["house"]
    Notes(shutil.copytree(notes.root, tmp_path / "backup")).build()
    to_do = notes.write("dog #card\nperro").build().history.to_do()
    assert [entry.guid for entry in to_do["delete"]] == [house]


@pytest.mark.parametrize("place", ["biology", "school/notes"])
@pytest.mark.parametrize("front_matter", ["", "---\ncards-deck: Cells\n---\n"])
def test_a_vault_that_moves_keeps_its_ids_from_its_backup(notes, tmp_path, place, front_matter):
    guids = notes.write(front_matter + EPOCH).guids()
    backup = Notes(shutil.copytree(notes.root, tmp_path / "backup"))
    backup.build()
    (tmp_path / "school").mkdir()
    moved = Notes(notes.root.rename(tmp_path / place))
    backup.build()
    for word in ("A", "Just one"):
        assert moved.write(front_matter + EPOCH.replace("One", word)).guids() == guids


def test_a_copy_that_is_built_with_its_original_takes_nothing(tmp_path):
    spanish = Notes(tmp_path / "spanish").write(EPOCH)
    [guid] = spanish.guids().values()
    italian = shutil.copytree(spanish.root, tmp_path / "italian")
    copy, original = build_deck([italian, spanish.root], tmp_path / "both.apkg").notes
    assert original.guid == guid != copy.guid


def test_vaults_with_the_same_text_and_other_pictures_stay_apart(tmp_path, anki):
    for name in ("birds", "trees", "other/birds") * 2:
        files = {"a.md": "Which one? #card\n![[p.svg]]", "p.svg": f"<svg>{name}</svg>"}
        reviewed(Notes(tmp_path / name), anki, files)
    assert len({card.note()["Back"] for card in anki.cards()}) == anki.card_count() == 3


def test_a_clone_is_the_same_vault(notes, tmp_path):
    guids = notes.write(EPOCH).guids()
    clone = Notes(shutil.copytree(notes.root, tmp_path / "laptop" / "notes"))
    assert clone.write(EPOCH.replace("One", "A")).guids() == guids


def test_a_rewritten_copy_with_the_same_name_is_another_vault(notes, tmp_path):
    guids = notes.write("dog #card\nperro\n\ncat #card\ngato").guids()
    copy = Notes(shutil.copytree(notes.root, tmp_path / "italian" / "notes"))
    others = copy.write("dog #card\ncane\n\ncat #card\ngatto").guids()
    assert set(others.values()).isdisjoint(guids.values())
    assert (notes.guids(), copy.guids()) == (guids, others)


def test_cards_move_between_a_folder_that_was_built_by_itself_and_its_vault(notes):
    notes.write({"week/a.md": EPOCH, "b.md": BATCH}).build("week")
    guids = notes.guids()
    build = notes.write({"week/a.md": BATCH, "b.md": EPOCH}).build("week")
    assert (build.notes[0].guid, build.changes.removed) == (guids["What is a batch?"], [])
    assert notes.guids() == guids


def test_moves_and_removals_stay_on_offer_until_dismissed(notes, anki, gradeck):
    def offered(*options):
        said = gradeck("deck", "notes", *options).stdout
        searches = [line for line in said.splitlines() if "Id:" in line]
        return [text(card.note()["Front"]) for s in searches for card in anki.cards(s)]

    reviewed(notes, anki, EPOCH + BATCH + "Why? #card\nSo.")
    notes.replace({"a.md": "Why? #card\nSo.", "sub/b.md": EPOCH}).build()
    load_notes([notes.root])
    assert offered() == ["What is an epoch?", "What is a batch?"]
    notes.write("")
    assert offered("--dismiss") == ["Why?"]
    assert offered("--dismiss") == []
    assert str(notes.build().changes) == QUIET


def test_a_card_that_comes_back_is_no_longer_to_be_deleted(notes):
    notes.write(EPOCH + BATCH).build()
    assert notes.write(EPOCH).build().history.to_do()
    assert not notes.write(EPOCH + BATCH).build().history.to_do()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("==Water== boils at ==100== #card", "Water boils at ==100== #card"),
        ("{{c1::Water}} boils at {{c2::100}} #card", "{{c1::Water}} boils at {{c1::100}} #card"),
        ("Hund #card-reverse\ndog", "Hund #card\ndog"),
    ],
)
def test_a_removed_gap_or_direction_calls_for_empty_cards(notes, anki, gradeck, before, after):
    reviewed(notes, anki, before)
    load_notes([notes.write(after).root])
    notes.build()
    assert "Empty Cards" in gradeck("deck", "notes").stdout
    anki.take(notes.package)
    assert [len(note.card_ids) for note in anki.get_empty_cards().notes] == [1]


@pytest.mark.parametrize("wrong_time", [5.0, time.time() + 400 * 86400], ids=["1970", "fast"])
def test_edits_reach_anki_during_and_after_a_wrong_clock(notes, anki, monkeypatch, wrong_time):
    reviewed(notes, anki, "Count? #card\none")
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: wrong_time)
        notes.write("Count? #card\ntwo").build()
    anki.take(notes.package)
    assert backs(anki) == [("two", 1)]
    reviewed(notes, anki, "Count? #card\nthree")
    assert backs(anki) == [("three", 1)]
