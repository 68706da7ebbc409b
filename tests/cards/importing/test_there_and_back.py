"""Anki exports, `gradeck import`, `gradeck deck`, Anki imports: a learner sees the same cards."""

import random

import pytest

from tests.cards.importing import fields
from tests.cards.importing.seen import seen

REVERSED = "Basic (and reversed card)"


@pytest.fixture
def travel(anki, back, gradeck):
    def run(legacy=False, strict=True):
        done = gradeck("import", anki.export(legacy), "-o", "notes")
        gradeck("deck", "notes", "-o", "back.apkg", *["--strict"] * strict)
        back.load(anki.folder.parent / "back.apkg")
        guids = [set(one.collection.db.list("SELECT guid FROM notes")) for one in (anki, back)]
        assert guids[0] <= guids[1]
        before, after = seen(anki.collection), seen(back.collection)
        assert before
        assert (before - after, after - before) == ({}, {})
        return done

    return run


@pytest.mark.parametrize("legacy", [False, True])
def test_a_collection_comes_back_the_same(anki, travel, legacy):
    for name in ("a b.png", "größe (1).jpg", "50%.png", "ton #1.mp3", "film.mp4"):
        anki.collection.media.write_data(name, name.encode())
    anki.add("Hund", "dog", kind=REVERSED, deck="Sprachen::Deutsch", tags=["noun", "A1::tiere"])
    anki.add("猫", "cat", "y", kind="Basic (optional reversed card)", deck="Sprachen::日本語")
    anki.add("Same", "card", deck="Default")
    anki.add("Same", "card", deck='C#: "a/b" [1]', tags=["c++", "#AK::1.2", "2024", "a-b"])
    anki.add("Same", "other answer", deck="Default")
    anki.add('<img src="a b.png">', '<img src="größe (1).jpg"><img src="50%.png">', kind=REVERSED)
    anki.add("Listen [sound:ton #1.mp3]", "[sound:film.mp4]")
    anki.add(r"Is \(a_1 * b_2 &lt; c\)?", r"\[\begin{array}{c|c} 1 &amp; 2 \\[2pt] 3\end{array}\]")
    anki.add("Steps:<ol><li>one</li><li>two</li></ol>Which?", "<h1>Title</h1>a<hr>b #card c")
    anki.add("A prompt alone")
    anki.add("{{c2::b::hint}} {{c7::a {{c3::inner}}}} {{c2::again}}", "Extra", kind="Cloze")
    anki.add(r"\(e^{ {{c1::i\pi}} } = {{c4::-\frac{2}{2} }}\) {{c2::\(x^2\)}}", kind="Cloze")
    anki.add("<pre>if (a) {\n  {{c1::return}} b;\n}</pre>", kind="Cloze")
    anki.add("<pre>&lt;a {{c1::href}}=https://a.org/{{c2::path}}&gt;</pre>", kind="Cloze")
    anki.add("<pre>{{c1::while (a) {}} b; }</pre>", kind="Cloze")
    anki.add("<table><tr><th>a</th></tr><tr><td>{{c5::b|c}}</td></tr></table>", kind="Cloze")
    assert travel(legacy).stderr == ""


def test_twins_stay_two_notes(anki, travel):
    anki.add("Same", "card")
    anki.add("Same", "card")
    travel(strict=False)


def test_a_reversed_type_with_its_own_markup_is_one_note(anki, back, travel):
    def template(asked, answered):
        return f"<div class=q>{asked}</div>", "{{FrontSide}}<hr id=answer><p>" + answered

    anki.note_type("Pair", ["A", "B"], template("{{A}}", "{{B}}"), template("{{B}}", "{{A}}"))
    anki.add("a", "b", kind="Pair")
    travel()
    assert back.collection.note_count() == 1


def test_random_fields_come_back_the_same(anki, travel):
    rng = random.Random(0)
    anki.collection.media.write_data("a b.png", b"picture")
    anki.collection.media.write_data("s.mp3", b"sound")
    for _ in range(100):
        anki.add(fields.phrase(rng), fields.phrase(rng), kind=REVERSED)
        anki.add(fields.field(rng), fields.field(rng))
        text = fields.field(rng, fields.with_gap) + "<div>{{c2::last}}</div>"
        anki.add(text, fields.field(rng), kind="Cloze")
    travel(strict=False)


def test_a_deck_that_gradeck_built_keeps_its_trails(anki, back, gradeck, tmp_path, travel):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "Algebra.md").write_text(
        "# Groups\n## Normal subgroups\n\nDefinition #card\n\n$gN = Ng$\n\n"
        "# Rings\n\nUnit #card-reverse #basics\n\nHas an inverse\n\n"
        "==Every== field is one #card-cloze\n"
    )
    gradeck("deck", "own", "-o", "own.apkg")
    anki.load(tmp_path / "own.apkg")
    assert travel().stderr == ""
    assert back.collection.note_count() == 3
    notes = map(back.collection.get_note, back.collection.find_notes(""))
    assert sorted(note["Trail"] for note in notes) == [
        "own › Algebra › Groups › Normal subgroups",
        *["own › Algebra › Rings"] * 2,
    ]
