"""Cards that were written for other tools."""

import json
import random
from datetime import UTC, datetime

import pytest

from cards import limits
from cards.errors import CardsError
from cards.extract.dialects import SYNTAXES
from cards.vault import settings
from tests.cards.vaults import text

ID = "<!--ID: 1715601679086-->"
DUE = "<!--SR:!2027-03-01,40,270-->"
UUID = "64f0ed21-afb3-44dd-aee4-c6ee06624e52"


def sides(build):
    signs = {"basic": " > ", "reversed": " <> ", "cloze": " | "}
    return [f"{text(c.front)}{signs[c.kind]}{text(c.back)}".rstrip(" |") for c in build.cards]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a::b\n- c:::d\n## e?::f", ["a > b", "c <> d", "e? > f"]),
        ("One\ntwo\n?\n- x\n- y\n\nProse.\n\nA\n??\nB", ["One two > x y", "A <> B"]),
        ("Q\n?\n```\na::b\n\n?\n```\nend", ["Q > a::b ? end"]),
        ("Is `a::b` or $c::d$ one?::-1", ["Is a::b or \\(c::d\\) one? > -1"]),
        ("What is Vec::new?::A function", ["What is Vec::new? > A function"]),
        ("What is Vec::new?\n?\nLike Box::new", ["What is Vec::new? > Like Box::new"]),
        ("![](https://a.org/b.png)::c", [" > c"]),
        ("==a== and\n==b;;hint==", ["{{c1::a}} and {{c2::b::hint}}"]),
        ("==2;;a== ==1;;b== `==c==`", ["{{c2::a}} {{c1::b}} ==c=="]),
        ("status:: done\nRated [stars:: 5].\nstd::move casts.\n\na::b", ["a > b"]),
        ("hund:: dog\nkatze:: cat", ["hund > dog", "katze > cat"]),
        (f"a::b\nhund:: dog\n{DUE}\nkatze:: cat", ["a > b", "hund > dog", "katze > cat"]),
        ("<!--\na::b\n-->\nc::d", ["c > d"]),
        (f"Q\n?\nA\n{DUE}\nR\n?\nB", ["Q > A", "R > B"]),
        (f"a::b\n> [!sr|card-metadata]\n> {DUE}", ["a > b"]),
        ("Q #card\nA ==b== c::d\n\ne::f", ["Q > A b c::d", "e > f"]),
    ],
)
def test_spaced_repetition(notes, source, expected):
    build = notes.write(f"#flashcards\n\n{source}").load()
    assert (sides(build), build.reports) == (expected, [])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("START\nBasic\nQ\n\nmore\nBack: A\nNote: b\nEND", ["Q more > A Note: b"]),
        ("START\nBasic (and reversed card)\nFront: Q\nBack:\nA\nEND", ["Q <> A"]),
        ("START\nBasic (optional reversed card)\nQ\nBack: A\nAdd Reverse: y\nEND", ["Q <> A"]),
        ("START\nBasic (optional reversed card)\nQ\nBack: A\nEND", ["Q > A"]),
        ("START\nCloze\nText: {{c2::a}} ==b==\nBack Extra: c\nEND", ["{{c2::a}} b | c"]),
        ("START\nCloze\n{a} $x^{2}$ {3:b}\nEND", ["{{c1::a}} \\(x^{2}\\) {{c3::b}}"]),
        (f"START\nEinfach\nQ\nRückseite: A\n{ID}\nEND", ["Q > A"]),
        ("So STARTI [Basic] Q Back: A ENDI and on.", ["Q > A"]),
        (f"Q: a\nb\nA: c\n\nd\n{ID}\n\nQ: e\nA: f\n\nProse.", ["a b > c d", "e > f"]),
        (f"# T\n## a\nb\n\nc\n{ID}\n## d\ne", ["a > b c", "d > e"]),
        (f"# T\nProse.\n\na::b\n{ID}\nc::d", ["a > b", "c > d"]),
        (f"a\n---\nb\n{ID}", ["a > b"]),
        (f"|a|\n|-|\n|b|\n{ID}", ["a > b"]),
        (f"a #fc\nb\nTags: x\n{ID}\n\nc #todo\nd", ["a > b"]),
        (f"Prose.\n\nAn {{apple}}.\n{ID}", ["An {{c1::apple}}."]),
    ],
)
def test_obsidian_to_anki(notes, source, expected):
    build = notes.write(source).load()
    assert (sides(build), build.reports) == (expected, [])
    assert build.cards[0].foreign_id == ("1715601679086" if ID in source else "")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("* a :: b ^1665036497775\n* c ::: d\nVec::new is {x}.", ["a > b", "c <> d"]),
        ("{a} ==b== {2:c}\n^1665036497775\n{d}", ["{{c1::a}} {{c1::b}} {{c2::c}}", "{{c1::d}}"]),
        ("Q #card\nA ==b==\n^1665036497775\n\nA ==highlight==.", ["Q > A b"]),
        ("## Q #card\nA\n\nb :: c ^1665036497775\n\nEnd", ["Q > A b :: c End", "b > c"]),
    ],
)
def test_flashcards(notes, source, expected):
    build = notes.write(source).load()
    assert sides(build) == expected
    assert [card.foreign_id for card in build.cards].count("1665036497775") == 1


def test_hashcards(notes):
    source = (
        '--- \nname = "Maths"\n---\nQ: a\n\nb\nA: ```c\nQ: d\n```\n\n---\n'
        "C: [x] \\[y\\] $e^[i+1]$ ![](@/p.png)\nQ: Open?\nQ: f\nA: g"
    )
    build = notes.write({"sub/a.md": source, "p.png": "", "hashcards.db": ""}).load()
    gaps = "{{c1::x}} [y] \\(e^{{{c2::i+1}} }\\)"
    assert sides(build) == ["a b > Q: d", gaps, "f > g"]
    assert {card.deck for card in build.cards} == {"Maths"} and build.cards[1].media
    assert [(report.line, report.kind) for report in build.reports] == [
        (13, "no card: the question has no answer")
    ]


@pytest.mark.parametrize(
    "source",
    [
        "status:: done\n\nstd::move casts. A ==highlight== and {braces}.",
        "START\nread x\nOutput: x\nEND",
        "```\n#flashcards\nSTART\nBasic\nQ\nBack: A\nEND\n```\n\na::b",
        "Use `#flashcards` and a::b.",
        "TARGET DECK: X\n\n# Title\nProse.",
    ],
)
def test_prose_makes_no_cards(notes, source):
    build = notes.write(source).load(may_be_empty=True)
    assert (build.cards, build.reports) == ([], [])


@pytest.mark.parametrize(
    ("source", "syntax"),
    [("Q: a\nA: b", "hashcards"), ("a\n?\nb", "spaced-repetition"), ("a :: b", "flashcards")],
)
def test_no_cards_names_the_syntax_that_would_read_them(notes, source, syntax):
    with pytest.raises(CardsError, match=f"a.md seems .* add --syntax {syntax}"):
        notes.write(source).load()
    assert sides(notes.load(syntax=syntax)) == ["a > b"]


def test_a_card_that_the_other_tool_had_is_not_lost_in_silence(notes):
    [report] = notes.write(f"a ;; b\n{DUE}").load(may_be_empty=True).reports
    assert report.line == 2 and "spaced-repetition" in report.message


def test_spaced_repetitions_settings(notes):
    given = {
        "flashcardTags": ["#🧠", "#flashcard"],
        "singleLineCardSeparator": ";;",
        "multilineCardEndMarker": "+++",
        "clozePatterns": ["**answer**[^\\[hint\\]]"],
    }
    notes.write(
        {
            "a.md": "#🧠/x\n\na;;b\n\nc::d\n\nQ\n?\nA\n\nB\n+++\n==e== **f**^[g]",
            "b.md": "# Title\n#flashcard\n\nh;;i\nj;;k",
        }
    ).load()
    build = notes.write({settings.SPACED_REPETITION: json.dumps({"settings": given})}).load()
    assert sides(build) == ["a > b", "Q > A B", "e {{c1::f::g}}", "h > i", "j > k"]
    assert build.cards[0].deck == "🧠::x" and not build.reports


def test_obsidian_to_ankis_settings(notes, monkeypatch):
    given = {
        "Syntax": {"Begin Note": "BEGIN"},
        "CUSTOM_REGEXPS": {"Word": r"^(\p{L}+) => (.+)"},
        "FOLDER_DECKS": {"sub": "Words"},
        "FOLDER_TAGS": {"sub": "a b"},
    }
    data = {"settings": given, "fields_dict": {"Word": ["De", "En"]}}
    source = "BEGIN\nWord\nEn: dog\nDe: Hund\nTags: c\nEND\n\nBär => bear"
    build = notes.write({settings.OBSIDIAN_TO_ANKI: json.dumps(data), "sub/a.md": source}).load()
    assert sides(build) == ["Hund > dog", "Bär > bear"]
    assert (build.cards[0].deck, build.cards[0].tags) == ("Words", ("c", "a", "b"))
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.01)
    for pattern in ("(", r"(a|aa)+(?<!a)b"):
        given["CUSTOM_REGEXPS"]["Word"] = pattern
        notes.write(
            {settings.OBSIDIAN_TO_ANKI: json.dumps(data), "sub/a.md": f"{ID}\n{'a' * 60} b"}
        )
        [report] = notes.load(may_be_empty=True).reports
        assert "a pattern in the vault's settings fails" in report.message


@pytest.mark.parametrize("content", ["{", "[]", '{"settings": {"flashcardTags": 3, "Syntax": []}}'])
def test_damaged_settings_count_as_none(notes, content):
    notes.write(dict.fromkeys(settings.FILES, content))
    assert sides(notes.write("#flashcards\na::b").load()) == ["a > b"]


def test_decks_and_trails_follow_the_tags_and_headings(notes):
    source = "# T #flashcards/a\n\n## Q1\n?\nx\n\n## Q2\n?\nx\n\n#flashcards/b c::d\ne::f\n"
    cards = notes.write({"n.md": source + "\n#flashcards\n\ng::h"}).load().cards
    assert [card.deck for card in cards] == [*(f"flashcards::{x}" for x in "aaba"), "notes"]
    assert (cards[1].trail, text(cards[2].front)) == ("n › T", "c")


def test_schedules_reach_the_right_direction_or_gap(notes):
    new, later = "!2000-01-01,1,250", "!2027-05-01,9,130"
    fsrs = "!fsrs,2027-02-01T10:00:00.000Z,7,7.5,5.1,3,4,1,0,2027-01-25T10:00:00.000Z"
    notes.write("#flashcards\n\nThe letters are ==b== ==c==").build()
    source = (
        f"#flashcards\n\nThe letters are ==a== ==b== ==c==\n<!--SR:{later}{new}{new}-->\n\n"
        f"x:::y <!--SR:{new}{fsrs}-->\n\n==2;;p== ==1;;q==\n<!--SR:{later}{new}-->\n\n"
        "old::form\n<!--SR:2021-08-11,4,270-->\nbad::date\n<!--SR:!2027-13-01,nan,1-->"
    )
    gaps, both, numbered, old, bad = (card.schedules for card in notes.write(source).load().cards)
    assert [s[:4] for s in gaps] == [(2, datetime(2027, 5, 1), 9, 1.3)]
    last = datetime(2027, 1, 25, 10, tzinfo=UTC)
    assert [(s.ordinal, *s[4:]) for s in both] == [(1, 7.5, 5.1, "relearning", 4, 1, last)]
    assert ([s.ordinal for s in numbered], old[0].interval, bad) == ([0], 4, ())


def test_logseqs_schedule_is_that_of_every_gap_of_its_block(notes):
    def properties(days):
        return (
            f"  card-last-interval:: {days}\n  card-repeats:: 2\n  card-ease-factor:: 2.6\n"
            "  card-next-schedule:: 2027-02-01T22:00:00.000Z\n  card-last-reviewed:: nil\n"
        )

    source = (
        f"- Parent #card\n\t- {{{{cloze a}}}} {{{{cloze b}}}} #card\n{properties(4.5)}"
        f"  id:: {UUID}\n- New #card\n{properties(-1)}\t- A"
    )
    parent, gaps, new = notes.write(source).load().cards
    assert [(s.ordinal, s.interval, s.ease) for s in gaps.schedules] == [
        (0, 4.5, 2.6),
        (1, 4.5, 2.6),
    ]
    assert (gaps.foreign_id, parent.foreign_id, parent.schedules, new.schedules) == (
        UUID,
        "",
        (),
        (),
    )


@pytest.mark.parametrize(
    "source",
    [
        "#flashcards\n\na::b{}\n\nc::d",
        "#flashcards\n\nQ\n?\n- a\n- b{}",
        "#flashcards\n\nQ\n?\n```\na\n```{}",
        "#flashcards\n\nA ==gap==.{}",
        "START\nBasic\nQ\nBack: A #tag\nTags: x{}\nEND",
        "Q #card\nA{}\n\nProse.",
        "## Q #card\n| a |\n|---|\n| b |{}",
    ],
)
def test_what_another_tool_writes_beside_a_card_is_no_edit(notes, source):
    [first, *_] = notes.write(source.format("")).build().cards
    for record in (DUE, DUE.replace("40", "99"), ID, "^1665036497775"):
        build = notes.write(source.format(f"\n{record}")).build()
        card = build.cards[0]
        assert (card.guid, card.mod, card.back) == (first.guid, first.mod, first.back)
        assert not build.changes.changed and (card.schedules or card.foreign_id)


def test_a_tagged_card_takes_the_first_id_before_the_next_card(notes):
    source = (
        f"Q #card\n```\na\n```\n{ID}\n\nProse.\n\n- P #card\n\t- C #card\n\t\t- A\n<!--ID: 2-->"
    )
    assert [card.foreign_id for card in notes.write(source).load().cards] == [ID[8:21], "", "2"]


def test_any_mix_of_marks_builds(notes):
    lines = (
        "|||#flashcards|a::b|::|:::c|?|??|START|END|Basic|Cloze|Back:|Back: x|Tags: t|Q:|Q: q|A: a"
        "|C: [x] [|---|```|$$|<!--|-->|^1665036497775|{1:x} {|==a==|# h|- i|\t- j #card|#card|#t"
        "|STARTI [] ENDI|TARGET DECK|deck:: |tags:: [[|> [!sr|> [!hint]-|{{c1::"
        "|{{cloze \\\\}} #card"
        f"|{ID}|{DUE}|- TODO #card|``` #card|{{900:x}}|{{900:x}} #card"
    ).split("|")
    rng = random.Random(0)
    notes.write(
        {f"{n}.md": "\n".join(rng.choices(lines, k=rng.randint(1, 14))) for n in range(300)}
    )
    for syntax in (None, *SYNTAXES):
        cards = notes.load(syntax=syntax).cards
        assert len({card.guid for card in cards}) == len(cards) > 50
