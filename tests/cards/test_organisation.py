"""What cards take from their vault: decks, tags, macros, links and options."""

import json

import pytest

from cards.errors import CardsError
from gradeck import build_deck
from tests.cards.vaults import text

CARD = "Q? #card\nA"


@pytest.mark.parametrize(
    ("source", "tags", "back"),
    [
        (f"---\ntags: [a/b, two words, flashcards/x]\n---\n{CARD}", "a::b two_words", "A"),
        (f"---\ntags:\n  - '#a'\n  - #b\n  - card\n---\n{CARD}", "a b", "A"),
        (f"---\ntags: a, b c\n---\n{CARD}", "a b c", "A"),
        (f"FILE TAGS: a b\n\n{CARD}", "a b", "A"),
        ("Q? #card #a\nIt is so. #b #c/d", "a b c::d", "It is so."),
        ("Q? #card\n- A\n\n#b", "b", "A"),
        ("dog :: il cane #card #a", "a", "il cane"),
        ("Q? #card\nIt is a #noun", "noun", "It is a #noun"),
        ("Q? #card\n#include", "", "#include"),
        ("Q? #card\nWhite: #fff", "", "White: #fff"),
        ("Q? #card\n`a #b`", "", "a #b"),
        (
            "tags:: a, [[b c]]\n\n- P\n  tags:: #d\n\t- Q? #card\n\t\t- A\n- R\n  tags:: e",
            "a b_c d",
            "A",
        ),
    ],
)
def test_tags(notes, source, tags, back):
    [card] = notes.write(source).load().cards
    assert (" ".join(card.tags), text(card.back)) == (tags, back)


def test_the_tags_of_a_card_within_the_answer_are_its_own(notes):
    parent, child = notes.write("- P #card\n\t- {{c1::C}} #card #a").load().cards
    assert (parent.tags, child.tags) == ((), ("a",))


def test_a_change_of_inherited_tags_reaches_anki(notes, anki):
    for tags in ("", "a", "b"):
        notes.write(f"---\ntags: {tags}\n---\n{CARD}").build()
        anki.take(notes.package)
        assert anki.card("Q?").note().tags == tags.split()


def test_a_ledger_that_knows_no_inherited_tags_keeps_its_mods(notes):
    [card] = notes.write(f"---\ntags: a\n---\n{CARD}").build().cards
    title, columns, line, *end = notes.ledger.read_text().split("\n")
    fields = line.split("\t")
    fields[-3] = fields[-3][:16]
    notes.ledger.write_text("\n".join([title, columns, "\t".join(fields), *end]))
    assert notes.build().cards[0].mod == card.mod


def test_the_nearest_deck_counts(notes):
    outline = (
        "deck:: [[Page/Sub]]\n\n- 1 #card\n\t- A\n- Parent\n  deck:: Parent\n\t- 2 #card\n\t\t- A\n"
        "\t- 3 #card\n\t  deck:: Own\n\t\t- A\n- 4 #card\n\t- A"
    )
    files = {
        "a.md": outline,
        "b.md": f"TARGET DECK\nB::C\n\n{CARD}",
        "c.md": f"---\nTARGET DECK: D\n---\n{CARD}",
        "d.md": f"```\nTARGET DECK: No\ndeck:: No\n```\n\n{CARD}\ndeck:: E\n\n{CARD}",
    }
    decks = [card.deck for card in notes.write(files).load().cards]
    assert decks == ["Page::Sub", "Parent", "Own", "Page::Sub", "B::C", "D", "E", "notes"]
    assert {card.deck for card in notes.load(deck="All").cards} == {"All"}


def test_templates_and_excluded_files_make_cards_only_when_named(notes):
    names = ["Templates/a", "Templates 2/a", "tp/a", "Archive/x/a", "draft 1", "hidden/a"]
    notes.write({f"{name}.md": f"{name} #card\n![[p.png]]" for name in names})
    notes.write(
        {
            "Archive/p.png": "",
            ".obsidian/templates.json": '{"folder": "Templates"}',
            ".obsidian/plugins/templater-obsidian/data.json": '{"templates_folder": "tp/"}',
            ".obsidian/app.json": json.dumps({"userIgnoreFilters": ["Archive/", r"/t \d/", "/(/"]}),
            "logseq/config.edn": '{;; :hidden ["/Templates 2"]\n :hidden ["/hidden"]}',
        }
    )
    assert list(notes.guids()) == ["Templates 2/a"] and not notes.load().reports
    assert list(notes.guids("Archive", "draft 1.md")) == ["Archive/x/a", "draft 1"]


def test_the_preamble_gives_macros_and_its_edits_reach_the_cards_that_use_them(notes):
    notes.write(
        {"a.md": "1 #card\n$\\v$\n\n2 #card\n$x$", "b.md": "$\\def\\v{own}$\n\n3 #card\n$\\v$"}
    )
    notes.write({"preamble.sty": "\\newcommand{\\v}{old}"}).build()
    build = notes.write({"preamble.sty": "\\newcommand{\\v}{new}\n% \\def\\v{no}"}).build()
    assert [text(card.back) for card in build.cards] == [
        "\\(\\def\\v{new}\\v\\)",
        "\\(x\\)",
        "\\(\\def\\v{own}\\v\\)",
    ]
    assert build.changes.changed == [build.cards[0].guid]


def test_a_card_links_to_its_note(notes, anki):
    notes.write({"x/a & b.md": CARD, "x/c.md": "R #card\nB", "y/c.md": "S #card\nC"})
    assert [card.link for card in notes.load().cards] == [""] * 3
    cards = notes.write({".obsidian/app.json": "{}"}).build().cards
    start = "obsidian://open?vault=notes&file="
    assert [card.link for card in cards] == [start + f for f in ("a%20%26%20b", "x%2Fc", "y%2Fc")]
    anki.take(notes.package)
    assert 'file=a%20%26%20b">a &amp; b.md</a>' in anki.card("Q?").answer()


def test_a_logseq_card_links_to_its_block_or_page(notes):
    block = "64f0ed21-afb3-44dd-aee4-c6ee06624e52"
    source = f"- Q #card\n\t- A\n- R #card\n  id:: {block}\n\t- B"
    cards = notes.write({"logseq/config.edn": "{}", "pages/a___b.md": source}).load().cards
    assert [card.link for card in cards] == [
        "logseq://graph/notes?page=a%2Fb",
        f"logseq://graph/notes?block-id={block}",
    ]


def test_a_vault_remembers_its_options(notes, gradeck, tmp_path):
    notes.write({"a.md": "Why? #fc\nSo.\n\nQ: no\nA: no", "h/b.md": "Q: Who?\nA: Me", "c.md": CARD})
    gradeck("deck", "notes", "--tag", "fc")
    gradeck("deck", "notes/h", "--syntax", "hashcards", "--deck", "H")
    said = gradeck("deck", "notes").stdout
    assert "3 cards in 2 decks (0 new, 0 changed, 0 moved, 0 removed)" in said
    assert all(option in said for option in ("--tag fc", "--syntax hashcards", "--deck H"))
    gradeck("preview", "notes")
    assert "Who?" in (tmp_path / "notes.html").read_text("utf-8")
    assert len(build_deck(notes.root, notes.package).notes) == 3
    gradeck("deck", "notes", "--forget")
    assert list(notes.guids()) == ["Q?"]


def test_options_are_remembered_only_by_a_build_that_is_kept(notes):
    notes.write(CARD).load(deck="Tried")
    assert notes.build().cards[0].deck == "notes"
    with pytest.raises(CardsError, match="no syntax 'anki'"):
        build_deck(notes.root, notes.package, syntax="anki")
    with pytest.raises(CardsError, match=r"options\.json is damaged"):
        notes.write({".gradeck/options.json": '{"deck": 1}'}).load()


def test_long_lists_of_warnings_are_grouped_and_duplicates_are_counted(notes, gradeck):
    source = "".join(f"Q{n} #card\n![[{n}.png]]\n\n" for n in range(30))
    done = gradeck("deck", notes.write(source + f"{CARD}\n\n" * 6 + "Open? #card").root)
    assert "a picture or an embed is not shown (30 times)" in done.stderr
    assert "a.md:2: 0.png is not shown" in done.stderr and "and 27 more" in done.stderr
    assert "no answer" in done.stderr and len(done.stderr.splitlines()) == 6
    assert "5 duplicate cards" in done.stdout and "a.md:94: repeats " in done.stdout


@pytest.mark.parametrize(
    ("source", "front", "back", "kind"),
    [
        ("Q #card\n> [!hint]- Help\n> Not B\n\nA", "Q Help Not B", "A", "basic"),
        ("Q #card\n> [!hint]-\n> Not B", "Q", "Hint Not B", "basic"),
        ("Q #card\n### A\nB\n### Next", "Q", "A B", "basic"),
        ("- Q\n  ```\n  x\n  ``` #card\n\t- A", "Q x", "A", "basic"),
        ("## Q #card\n### A\n^id", "Q", "A", "basic"),
        ("a ::: b #card", "a", "b", "reversed"),
        ("- a #card #reversed\n\t- b", "a", "b", "reversed"),
        ("{1: a} {b} $x_{2:c}$ #card", "{{c1::a}} {b} \\(x_{2:c}\\)", "", "cloze"),
        ("Is {1: a} a dict? #card\nYes", "Is {1: a} a dict?", "Yes", "basic"),
        (
            "{{cloze a \\\\ b}} {{cloze $c\\\\d$}} #card",
            "{{c1::a::b}} {{c2::\\(c\\\\d\\)}}",
            "",
            "cloze",
        ),
        ("- TODO [#A] Q #card\n\t- A", "Q", "A", "basic"),
        ("TODO means what? #card\nA", "TODO means what?", "A", "basic"),
    ],
)
def test_forms_of_a_tagged_card(notes, source, front, back, kind):
    [card] = notes.write(source).load().cards
    assert (text(card.front), text(card.back), card.kind) == (front, back, kind)
