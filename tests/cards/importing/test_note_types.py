"""What is written for Anki's stock note types and for custom ones."""

import re
from xml.etree import ElementTree

import pytest

from cards.anki.importing import limits
from cards.anki.importing.importer import import_package
from cards.anki.importing.layout import CARDS_PER_FILE
from cards.anki.importing.losses import Loss
from tests.cards.importing.packages import CLOZE, generated, run_sql

ANSWER = "{{FrontSide}}<hr id=answer>"


@pytest.fixture(params=["current", "legacy"])
def imported(request, anki, out):
    """Imports what `anki` holds, and gives the cards' text and what was lost."""

    def run():
        result = import_package(anki.export(legacy=request.param == "legacy"), out)
        return cards_in(out / "Deck.md"), {loss: n for loss, n, _ in result.losses.summary()}

    return run


def cards_in(path):
    """Without their block ids, which differ in each run."""
    text = re.sub(r"\n\n\^anki-\S+", "", path.read_text("utf-8"))
    return [card.strip() for card in text.split("\n---\n")[1:]]


def test_stock_note_types(anki, imported):
    anki.add("Q1", "A1", tags=["a::b", "c"])
    anki.add("Q2", "A2", kind="Basic (and reversed card)")
    anki.add("Q3", "A3", "y", kind="Basic (optional reversed card)")
    anki.add("Q4", "A4", "", kind="Basic (optional reversed card)")
    anki.add("Q5", "A5", kind="Basic (type in the answer)")
    anki.add("{{c1::a::hint}} and {{c3::b}}", "Extra", kind="Cloze")
    anki.add("{{c1::alone}}", kind="Cloze")
    anki.add("No answer")
    anki.add(
        "{{c1::image-occlusion:rect:left=.1:top=.1}}", '<img src="a.png">', kind="Image Occlusion"
    )
    assert imported() == (
        [
            "Q1 #card #a/b #c\n\nA1",
            "Q2 #card-reverse\n\nA2",
            "Q3 #card-reverse\n\nA3",
            "Q4 #card\n\nA4",
            "Q5 #card\n\nA5",
            "{{c1::a::hint}} and {{c3::b}} #card-cloze\n\nExtra",
            "{{c1::alone}} #card-cloze",
            "No answer #card-spaced",
        ],
        {Loss.OCCLUSION: 1, Loss.TYPING: 1},
    )


def test_each_template_of_a_custom_type_is_a_card(anki, imported):
    anki.note_type(
        "Words",
        ["Word", "Meaning", "Example", "Source"],
        ("<h1>{{Word}}</h1>", ANSWER + "{{Meaning}}{{#Example}}<p><i>{{Example}}</i>{{/Example}}"),
        ("Say: {{Meaning}}{{^Example}} (rare){{/Example}}", ANSWER + "{{Word}}{{tts de_DE:Word}}"),
        ("{{#Example}}{{text:Example}}{{/Example}}", ANSWER + "{{Word}} in {{Subdeck}}"),
    )
    anki.add("Hund", "dog", "Der <b>Hund</b> bellt", "p. 3 --&gt; 4", kind="Words")
    anki.add("Dachs", "badger", kind="Words")
    assert imported() == (
        [
            "**Hund** #card\n\ndog\n\n<i>Der **Hund** bellt</i>\n\n<!-- Source: p. 3 - -> 4 -->",
            "Say: dog #card\n\nHund",
            "Der Hund bellt #card\n\nHund in Deck",
            "**Dachs** #card\n\nbadger",
            "Say: badger (rare) #card\n\nDachs",
        ],
        {Loss.HIDDEN_FIELD: 1, Loss.SPEECH: 1},
    )


@pytest.mark.parametrize(
    ("front", "back", "card"),
    [
        ("{{A}}", "{{B}}", "a #card\n\nb"),
        ("{{A}}", "{{FrontSide}}<br>{{B}}", "a #card\n\nb"),
        ("{{A}}", "{{FrontSide}}<hr>{{B}}", "a #card\n\nb"),
        ("Is {{A}}?", "Is {{A}}?<br>{{B}}", "Is a? #card\n\nb"),
        ("<div>{{A}}</div>", '<p>{{A}}</p><hr class="x" id="answer">{{B}}', "a #card\n\nb"),
        ("{{A}}", "{{B}}<hr id=answer>was {{A}}", "a #card\n\nb\nwas a"),
        ("{{A}} {{hint:B}}", ANSWER + "c", "a #card\n\nc\nb"),
        ('{{A}}<div style="display: none">{{B}}</div>', ANSWER + "{{B}}", "a #card\n\nb"),
        ("{{A}}<script>x = '{{B}}'</script>", "<style>p {}</style>{{ B }}", "a #card\n\nb"),
    ],
)
def test_the_answer_is_what_the_back_adds(anki, out, front, back, card):
    anki.note_type("Custom", ["A", "B"], (front, back))
    anki.add("a", "b", kind="Custom")
    import_package(anki.export(), out)
    assert cards_in(out / "Deck.md") == [card]


def test_readings(anki, imported):
    anki.note_type("Japanese", ["A"], ("{{kanji:A}}", ANSWER + "{{furigana:A}} {{kana:A}}"))
    anki.add("日本[にほん]の 本[ほん]", kind="Japanese")
    ruby = "<ruby>日本<rt>にほん</rt></ruby>の<ruby>本<rt>ほん</rt></ruby>"
    assert imported()[0] == [f"日本の本 #card\n\n{ruby} にほんのほん"]


def test_a_custom_cloze_type(anki, imported):
    front = "<div>{{Topic}}</div>{{cloze:Text}}"
    anki.note_type("Gaps", ["Text", "Topic", "More"], (front, front + "<p>{{More}}"), cloze=True)
    anki.add("{{c1::a {{c2::b}}}}", "Letters", "c", kind="Gaps")
    assert imported()[0] == ["Letters\n{{c1::a {{c2::b}}}} #card-cloze\n\nc"]


def test_a_filtered_deck_gives_its_cards_back(anki, imported):
    reviewed, suspended = (anki.add(q, '<font size="7">A</font>').cards()[0] for q in "12")
    scheduler = anki.collection.sched
    reviewed.start_timer()
    scheduler.answerCard(reviewed, 3)
    scheduler.suspend_cards([suspended.id])
    scheduler.rebuild_filtered_deck(anki.collection.decks.new_filtered("Cram"))
    assert anki.collection.find_cards("deck:Cram")
    cards, lost = imported()
    assert len(cards) == 2
    assert lost == {Loss.STYLE: 2}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE cards SET type = 9",
        "UPDATE cards SET type = 2, due = 1e18",
        "UPDATE cards SET type = 2, due = -1e8",
        "UPDATE cards SET type = 2, ivl = 'long'",
        "UPDATE cards SET type = 2, data = '{\"s\": []}'",
        "INSERT INTO revlog SELECT 1e18, id, 0, 3, 1, 1, 1, 1, 1 FROM cards",
        "INSERT INTO revlog SELECT 1e12, id, 0, 3, -1e11, 1, 1, 1, 1 FROM cards",
    ],
)
def test_a_card_with_a_damaged_schedule_is_reported_and_starts_as_new(tmp_path, out, damage):
    result = import_package(run_sql(generated(tmp_path / "a.apkg", ["Q", "A"]), damage), out)
    assert (result.notes, result.progress) == (1, {})
    assert [loss for loss, _, _ in result.losses.summary()] == [Loss.HISTORY]


def test_what_has_no_place_in_notes_is_reported(anki, imported):
    anki.note_type(
        "Fancy", ["A", "B"], ("{{cloze:A}}", "{{cloze:A}}{{#c9}}{{B}}{{/c9}}"), cloze=True
    )
    collection = anki.collection
    collection.models.update_dict(collection.models.by_name("Fancy") | {"css": "b {color: red}"})
    collection.media.write_data("a.png", b"picture")
    note = anki.add("{{c1::a}} {{c2::b}}<canvas></canvas>", 'aside <img src="a.png">', kind="Fancy")
    collection.set_deck(note.card_ids()[1:], collection.decks.id("Elsewhere"))
    collection.set_user_flag_for_cards(2, note.card_ids()[:1])
    lost = (Loss.FLAG, Loss.MOVED, Loss.HIDDEN_FIELD, Loss.STYLE_SHEET)
    assert imported() == (
        ["{{c1::a}} {{c2::b}} #card-cloze\n\n<!-- B: aside ![](media/a.png) -->"],
        dict.fromkeys((*lost, Loss.EMBEDDED), 1),
    )


def test_a_drawing_becomes_a_picture_and_an_embedded_page_a_link(anki, imported, out):
    drawing = '<svg viewBox="0 0 2 2"><text>a&nbsp;%20</text></svg>'
    anki.add(drawing, f'{drawing} <iframe width="9" src="https://example.org/a"></iframe>')
    [card], lost = imported()
    assert card.startswith("![](media/drawing.svg) #card\n\n![](media/drawing.svg) [") and not lost
    assert card.endswith("](https://example.org/a)")
    svg = ElementTree.parse(out / "media" / "drawing.svg").getroot()
    assert (svg.tag, svg[0].text) == ("{http://www.w3.org/2000/svg}svg", "a\xa0%20")


def test_long_scripts_do_not_count_as_card_text(anki, imported, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 100)
    anki.note_type("Scripted", ["A", "B"], ("{{A}}<script>" + "x;" * 999 + "</script>", "{{B}}"))
    anki.add("a", "b", kind="Scripted")
    assert imported() == (["a #card\n\nb"], {Loss.SCRIPT: 1})


@pytest.mark.parametrize(
    ("field", "markdown"),
    [
        ("<b>Term:</b>&nbsp;an <em>aside</em>", "**Term:** an *aside*"),
        ("<div>one</div><div><br></div><div>two</div>", "one\n\ntwo"),
        ("<ol><li>a</li><ul><li>b</li></ul><li>c</li></ol>", "1. a\n   - b\n2. c"),
        (r"\(a &lt; b\) costs $5", r"$a < b$ costs \$5"),
        (r"[$]x^2[/$] or [$$]y[/$$]", "$x^2$ or $$y$$"),
        ('<pre><code class="language-py">if a:\n  b</code></pre>', "```py\nif a:\n  b\n```"),
        (r"<pre>\[x\]</pre>", "```\n\\[x\\]\n```"),
        ("<table><tr><th>a<th>b<tr><td>1<td>2</table>", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
        ('<font color="#333333">a</font> <a href="https://a.org">b</a>', "a [b](https://a.org)"),
        ('<font color="red">a</font>', '<span style="color:red">a</span>'),
        ('<font color="#f00">a</font>', '<span style="color:rgb(255, 0, 0)">a</span>'),
        ("snake_case, a[0][1] = {2} and C# stay", "snake_case, a[0][1] = {2} and C# stay"),
    ],
)
def test_fields_become_readable_markdown(tmp_path, out, field, markdown):
    import_package(generated(tmp_path / "deck.apkg", ("Q", field)), out)
    assert cards_in(out / "Deck.md") == [f"Q #card\n\n{markdown}"]


def test_a_note_without_its_type_or_its_question_is_reported(tmp_path, out):
    package = generated(tmp_path / "deck.apkg", ("1", "A"), ("<b></b>", "A"), ("3", "A"))
    result = import_package(run_sql(package, "UPDATE notes SET mid = 5 WHERE guid = '0'"), out)
    assert cards_in(out / "Deck.md") == ["3 #card\n\nA"]
    assert [loss for loss, _, _ in result.losses.summary()] == [Loss.BROKEN, Loss.EMPTY]


def test_a_large_deck_is_split_into_files(tmp_path, out):
    notes = [(f"{{{{c1::{number}}}}}", "") for number in range(CARDS_PER_FILE + 1)]
    import_package(generated(tmp_path / "deck.apkg", *notes, model=CLOZE), out)
    assert len(cards_in(out / "Deck.md")) == CARDS_PER_FILE
    assert cards_in(out / "Deck 2.md") == ["{{c1::1000}} #card-cloze"]


def test_the_command_says_what_it_wrote_and_what_it_lost(anki, gradeck):
    anki.collection.media.write_data("here.png", b"picture")
    anki.add('<img src="here.png">', '<img src="gone.png">')
    done = gradeck("import", anki.export(), "-o", "my notes")
    assert "Wrote my notes: 1 note in 1 deck, with 1 media file." in done.stdout
    assert "1 media file named in a note, but not in the package: 'gone.png'" in done.stderr


def test_the_command_refuses_what_it_cannot_import(anki, gradeck, tmp_path):
    (tmp_path / "text.apkg").write_text("Question;Answer")
    assert "not an Anki package" in gradeck("import", "text.apkg", "-o", "o", status=2).stderr
    assert "absent.apkg" in gradeck("import", "absent.apkg", "-o", "o", status=2).stderr
    assert "no cards" in gradeck("import", anki.export(), "-o", "o", status=2).stderr
    assert "is a file" in gradeck("import", anki.export(), "-o", "text.apkg", status=2).stderr
    assert not (tmp_path / "o").exists()
