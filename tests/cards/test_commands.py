"""`gradeck deck` and `gradeck preview` as a user runs them."""

import subprocess
import sys

import pytest

from cards.anki import package

CARD = "Why? #card\nSo.\n\n"


def test_deck_names_its_output_and_says_what_it_did(notes, gradeck, anki, tmp_path):
    notes.write("Why? #fc\nSo.\n\nEmpty? #card")
    done = gradeck("deck", "notes", "--tag", "fc", "--deck", "Exam::One")
    assert (
        done.stdout
        == "Wrote notes.apkg: 1 card in 1 deck (1 new, 0 changed, 0 moved, 0 removed).\n"
    )
    assert "a.md:4: no card: the question has no answer" in done.stderr
    anki.take(tmp_path / "notes.apkg")
    assert len(anki.cards("deck:Exam::One")) == 1


def test_with_no_notes_it_builds_the_lessons(gradeck, anki, tmp_path):
    gradeck("deck", "--strict")
    anki.take(tmp_path / "course.apkg")
    assert len(anki.cards()) > 100


def test_failed_builds_leave_package_and_ledger_alone(notes, gradeck, monkeypatch):
    notes.write(CARD).build()
    before = notes.package.read_bytes(), notes.ledger.read_bytes()
    notes.write("New? #card\nYes.\n\nEmpty? #card")
    gradeck("deck", "notes", "--strict", status=1)
    monkeypatch.setattr(package, "_collection", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        notes.build()
    notes.write("Nothing here.")
    assert "What does a neuron compute? #card" in gradeck("deck", "notes", status=2).stderr
    assert (notes.package.read_bytes(), notes.ledger.read_bytes()) == before
    assert {path.name for path in notes.root.parent.iterdir()} == {"notes", "notes.apkg"}


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["missing"], "missing does not exist"),
        (["notes", "-o", "notes/a.md"], "never written to"),
        (["notes", "-o", "notes"], "is a folder"),
        (["notes", "--tag", "a b"], "is not a tag"),
    ],
)
def test_clear_errors(notes, gradeck, words, says):
    notes.write(CARD)
    assert says in gradeck("deck", *words, status=2).stderr
    assert (notes.root / "a.md").read_text() == CARD


def test_long_searches_go_into_a_file(notes, gradeck, anki, tmp_path):
    notes.write("".join(f"Is {n} even? #card\n{n % 2}\n\n" for n in range(1200))).build()
    anki.take(notes.package)
    assert "notes.apkg.searches" in gradeck("deck", "notes", "--deck", "New").stdout
    search = (tmp_path / "notes.apkg.searches").read_text().splitlines()[1]
    assert len(anki.find_cards(search)) == 1200


def test_watch_builds_again_and_outlives_an_error(notes):
    notes.write(CARD)
    command = [sys.executable, "-m", "gradeck", "deck", notes.root, "-o", notes.package, "--watch"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        try:
            assert any("Watching" in line for line in run.stdout)
            notes.write("")
            assert any("No cards" in line for line in run.stdout)
            notes.write(CARD + "More? #card\nYes.")
            assert any("2 cards in 1 deck (1 new" in line for line in run.stdout)
        finally:
            run.kill()


def test_preview_lists_broken_formulas_and_keeps_no_ledger(notes, gradeck, tmp_path):
    notes.write("Why? #card\nfine $x$\nbroken $\\frac{1$")
    assert "a.md:3: this formula does not parse" in gradeck("preview", "notes").stderr
    assert "a.md:3: this formula does not parse" in (tmp_path / "notes.html").read_text("utf-8")
    assert not notes.ledger.exists()


def test_preview_shows_a_card_of_a_long_callout_without_all_those_above(notes, gradeck, tmp_path):
    notes.write("> [!note] Title\n>\n" + "".join(f"> Q{n}? #card\n> A{n}\n>\n" for n in range(99)))
    gradeck("preview", "notes")
    last = (tmp_path / "notes.html").read_text("utf-8").rpartition("<article")[2]
    source = last.partition('class="lines"')[2]
    assert "Title" in source and "Q98?" in source and "A98" in source and "Q50?" not in source


def test_a_link_means_the_nearest_file_of_that_name(notes):
    pictures = ("a/att/p.svg", "a/att/old/p.svg", "ab/p.svg", "b/c/att/p.svg", "p/q/p.svg")
    notes.write({name: f"<svg>{name}</svg>" for name in pictures})
    notes.write(dict.fromkeys(("a/n.md", "b/d/n.md", "z/n.md"), "Which? #card\n![[P.svg]]"))
    found = [card.media[0].path.relative_to(notes.root).as_posix() for card in notes.load().notes]
    assert found == ["a/att/p.svg", "b/c/att/p.svg", "ab/p.svg"]
