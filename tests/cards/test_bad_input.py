"""Bad input costs its own card or note, with a report, and nothing else."""

import os
import random

import pytest

from cards import limits
from cards.anki.notetypes import ordinals
from cards.render.faces import cards_of

GOOD = {"good.md": "Why? #card\nSo."}
CHAIN = {f"e{n}.md": f"![[e{n + 1}]]" for n in range(limits.EMBED_DEPTH + 2)}
DOUBLING = {f"e{n}.md": f"![[e{n + 1}]] " * 9 for n in range(6)} | {"e6.md": "x"}
REFUSED = {
    "not UTF-8": {"a.md": "Wäre? #card\nJa".encode("latin-1")},
    "save it as UTF-8": {"a.md": "Q #card\nA".encode("utf-16-le")},
    "over 10 MB": {"a.md": "Q #card\n" + "a" * limits.NOTE_BYTES},
    "nest more than 40": {"a.md": "> " * 5000 + "Q #card"},
    "embeds nest": {"a.md": "Q #card\n![[e0]]", **CHAIN},
    "more than 200 embeds": {"a.md": "Q #card\n![[e0]]", **DOUBLING},
    "characters long": {"a.md": "Q #card\n```\n" + "a" * (limits.CARD_CHARACTERS + 1)},
    "cards come to over": {"a.md": "Q #card\n![[b]]\n\n" * 99, "b.md": "```\n" + "a" * 900_000},
    "HTML tags": {"a.md": "Q #card\n" + "<br>" * (limits.HTML_TAGS_PER_CARD + 1)},
    "499 gaps": {"a.md": "{{c500::x}} #card"},
    "in a footnote": {"a.md": "Text^[{{c1::x}}] #card"},
}
INLINE = "$ $$ \\( \\[ \\] [[ ]] ![[ [ ]( ` * ** == ~~ {{c1:: }} :: < <b> </b> %% <!-- ^[ [^a] |"
MARKUP = [
    *INLINE.split(),
    *("\n", "\n\n", "\n- ", "\n\t- ", "\n> ", "\n> [!a] ", "\n# ", "\n```\n", "\n|-|\n", "\n^id\n"),
    *(" #card", " #card\n", " #card-cloze\n", "word ", "==gap==", "\n---\n") * 3,
]  # fmt: skip


@pytest.mark.parametrize(("says", "files"), REFUSED.items(), ids=list(REFUSED))
def test_it_is_reported_and_the_rest_builds(notes, says, files):
    build = notes.write(GOOD | files).load()
    assert [note.path.name for note in build.notes] == ["good.md"]
    assert [(report.path.name, says in report.message) for report in build.reports] == [
        ("a.md", True)
    ]


@pytest.mark.skipif(os.name == "nt", reason="needs named pipes")
def test_what_is_not_a_file_is_not_read(notes):
    os.mkfifo(notes.root / "pipe.md")
    (notes.root / "broken.md").symlink_to("nowhere")
    (notes.root / "loop").symlink_to(notes.root)
    build = notes.write(GOOD).load()
    assert (len(build.notes), len(build.reports)) == (1, 2)


def test_broken_front_matter_is_reported_and_its_cards_are_made(notes):
    build = notes.write("---\ncards-deck: D\ndate: {{x}\n---\nWhy? #card\nSo.").load()
    assert build.notes[0].deck == "D" and "front matter" in build.reports[0].message


@pytest.mark.parametrize(
    "opener", ["$1 ", "[[", "![", "[^", "^[", "<!--", "\\(", "{{c1::", "<", "*a ", "== "]
)
def test_thousands_of_unmatched_openers_stay_text(notes, opener):
    [note] = notes.write(f"Q #card\nx {opener * 20_000}y").load().notes
    assert len(note.back) > 20_000 and note.back.endswith("y</p>")


def test_any_jumble_builds_and_anki_makes_the_same_cards(notes, anki):
    rng = random.Random(0)
    notes.write({f"{n}.md": "".join(rng.choices(MARKUP, k=20)) for n in range(500)})
    build = notes.build()
    anki.take(notes.package)
    made = anki.db.all("SELECT guid, ord FROM notes JOIN cards ON nid = notes.id")
    assert len(build.notes) > 200 and all(map(ordinals, build.notes))
    assert {tuple(row) for row in made} == {
        (card.guid, card.ordinal) for note in build.notes for card in cards_of(note)
    }
