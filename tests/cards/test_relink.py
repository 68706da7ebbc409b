"""Close calls are printed, and `gradeck relink` overrules them."""

import re
import shutil

import pytest

from tests.cards.vaults import Notes, text

HAMLET = "Who wrote Hamlet? #card\nShakespeare\n\n"
MACBETH = HAMLET.replace("Hamlet", "Macbeth")
REWRITTEN = "Author of the Danish play #card\nThe Bard\n\n"


@pytest.fixture
def imported(notes, anki):
    def fronts_and_reviews():
        notes.build()
        anki.take(notes.package)
        return {text(card.note()["Front"]): card.reps for card in anki.cards()}

    notes.write(HAMLET)
    fronts_and_reviews()
    anki.review_all()
    return fronts_and_reviews


@pytest.mark.parametrize("already_imported", [False, True])
def test_parting_a_look_alike(notes, gradeck, imported, already_imported):
    notes.write(MACBETH)
    call = "a.md:1: keeps the reviews of “Who wrote Hamlet? / Shakespeare”"
    assert call in gradeck("deck", "notes").stdout
    assert call in gradeck("relink", "notes").stdout
    if already_imported:
        imported()
    gradeck("relink", "notes/a.md:2", "--new")
    assert "No close calls" in gradeck("relink", "notes").stdout
    assert len(notes.build().history.to_do()["delete"]) == 1
    notes.write(MACBETH + HAMLET)
    assert imported() == {"Who wrote Hamlet?": 1, "Who wrote Macbeth?": 0}


@pytest.mark.parametrize("by", ["id", "words"])
def test_joining_a_rewritten_card(notes, gradeck, imported, by):
    notes.write(REWRITTEN)
    [guid] = re.findall(r"is a new card.*\(id (\w+)\)", gradeck("deck", "notes").stdout)
    stray = notes.load().notes[0].guid
    gradeck("relink", "notes/a.md:1", guid if by == "id" else "hamlet")
    assert imported() == {"Author of the Danish play": 1}
    assert [entry.guid for entry in notes.build().history.to_do()["delete"]] == [stray]


def test_joining_before_any_build_and_across_files(notes, gradeck, imported):
    notes.replace({"plays/b.md": REWRITTEN})
    gradeck("relink", "notes/plays/b.md:1", "Hamlet")
    assert imported() == {"Author of the Danish play": 1}
    assert "delete" not in notes.build().history.to_do()


def test_a_copy_can_take_over_from_its_original(notes, gradeck, imported, tmp_path):
    guids = notes.guids()
    copy = Notes(shutil.copytree(notes.root, tmp_path / "new"))
    assert copy.write(HAMLET.replace("Shak", "W. Shak")).guids() != guids
    gradeck("relink", "new/a.md:1", "Hamlet")
    assert copy.write(HAMLET.replace("Shak", "Will Shak")).guids() == guids


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["notes/a.md", "--new"], "file and line"),
        (["notes/a.md:40", "--new"], "no card at"),
        (["notes/a.md:1", "Othello"], "No removed card"),
        (["notes/a.md:1", "Who wrote"], "Several"),
        (["notes/a.md:1", "Macbeth"], "cloze"),
    ],
)
def test_clear_errors(notes, gradeck, words, says):
    notes.write(HAMLET + MACBETH).build()
    notes.write("A ==gap== #card").build()
    before = notes.ledger.read_text()
    assert says in gradeck("relink", *words, status=2).stderr
    assert notes.ledger.read_text() == before
