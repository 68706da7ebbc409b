"""Where a card starts and ends."""

import pytest

from tests.cards.vaults import text

CASES = {
    "an item takes its children, not its sibling": (
        "- Why? #card\n  - So.\n    - Deep.\n- Sibling",
        [("Why?", "So. Deep.")],
    ),
    "a tagged child is a card too": (
        "- Outer #card\n\t- Inner #card\n\t\t- Leaf",
        [("Outer", "Inner Leaf"), ("Inner", "Leaf")],
    ),
    "a heading in an item, with properties": (
        "- ## Norm #card\n  card-repeats:: 2\n  :LOGBOOK:\n  :END:\n\t- A length",
        [("Norm", "A length")],
    ),
    "a paragraph that goes on takes what is attached": (
        "Before.\n\nKinds? #card\nTwo:\n\n- one\n- two\n\nAfter.",
        [("Kinds?", "Two: one two")],
    ),
    "a paragraph that ends takes a passage": (
        "Why?#Card\n\nFirst.\n\nSecond.\n\n---\n\nAfter.",
        [("Why?", "First. Second.")],
    ),
    "a tag on its own line": ("Why?\n\n#flashcard\n\nSo.\n\n# Next", [("Why?", "So.")]),
    "a heading takes its section": (
        "## Why? [[card]]\nSo.\n### More\nDetail.\n## Next\nNo.",
        [("Why?", "So. More Detail.")],
    ),
    "a later tagged line starts the next card": (
        "A? #card one\nmore\nB? #card\ntwo",
        [("A?", "one more"), ("B?", "two")],
    ),
    "a callout's later question gets the setup but no earlier card": (
        "> [!note] Title\n> Setup.\n>\n> A? #card\n> one\n>\n> B? #card\n> two\n\nAfter.",
        [("Title Setup. A?", "one"), ("Title Setup. B?", "two")],
    ),
    "callouts with no blank line between them": (
        "> [!info] A #card\n> one\n> [!tip] B #card\n> two",
        [("A", "one"), ("B", "two")],
    ),
    "one line": ("cat :: Katze #card\ndog :: Hund\n", [("cat", "Katze")]),
    "a block id ends the answer": ("Why? #card\n\nSo.\n^q-abcd\n\nAfter.", [("Why?", "So.")]),
    "a prompt has no answer": ("Stretch. #card-spaced\n\nAfter.", [("Stretch.", "")]),
    "a flattened note": (
        "Optics\n\n[!Idea] Lenses\n\nLight bends.\n\nWhy? #card\n\nIt slows:\n\n• in glass\n\n"
        "Mirrors and prisms\n\nThey reflect.",
        [("Lenses Light bends. Why?", "It slows: in glass")],
    ),
    "a line with only a question mark parts the sides": (
        "A? #card\n?\none\n\nB? #card\n?\n\ntwo\n\n## C? #card\n\n??\nthree",
        [("A?", "one"), ("B?", "two"), ("C?", "three")],
    ),
    "a tag in a property or in brackets": (
        "- A?\n  tags:: #card, #exam\n  - one\n- B? (#card)\n  - two\n- dog:: Hund #card",
        [("A?", "one"), ("B?", "two"), ("dog", "Hund")],
    ),
    "Chinese punctuation": (
        "什么是梯度#card？\n向量\n\n苹果：：apple #card",
        [("什么是梯度？", "向量"), ("苹果", "apple")],
    ),
    "only flattened notes have bare titles": ("Where? #card\n\nParis\n", [("Where?", "Paris")]),
    "a byte order mark, CRLF and a no-break space": (
        "\ufeff---\r\ntags: a\r\n---\r\nWhy?\xa0#card\r\nSo.\r\n",
        [("Why?", "So.")],
    ),
}


@pytest.mark.parametrize(("source", "expected"), CASES.values(), ids=CASES)
def test_sides(notes, source, expected):
    build = notes.write(source).load()
    assert [(text(note.front), text(note.back)) for note in build.notes] == expected
    assert not build.reports


@pytest.mark.parametrize(
    "line",
    [
        "`#card`",
        "$a #card$",
        "https://example.org/#card",
        "www.example.org/#card",
        "%% #card %%",
        "<!--\n#card\n-->",
        "{{cards [[card]]}}",
        "#cardio",
        "#flashcards/x",
        "\n```\n#card\n```",
    ],
)
def test_what_is_no_tag(notes, line):
    build = notes.write(f"Text {line}\nmore\n\nReal? #card\nYes.").load()
    assert [text(note.front) for note in build.notes] == ["Real?"]
    assert not build.reports


def test_each_tag_without_a_card_is_reported_with_its_line(notes):
    source = "# Empty? #card\n\n# Figure? #card\nSee:\n\n# T\n| a #card |\n|---|\n\n"
    source += "```\nLost? #card\nYes"
    build = notes.write(source).load()
    assert [(report.line, report.message.split(":")[-1]) for report in build.reports] == [
        (1, " the question has no answer"),
        (3, " is a picture missing?"),
        (7, " the tag is in a table"),
        (10, " this code block never closes"),
    ]
    assert len(build.notes) == 1


def test_own_tag_and_other_tags(notes):
    [note] = notes.write("Why? #exam #fc/reverse #ml/loss\nSo.").load(tag="fc").notes
    assert (note.kind, note.tags, text(note.front)) == ("reversed", ("exam", "ml::loss"), "Why?")


def test_the_trail_says_where_but_not_what(notes):
    source = "# Metals\n- Copper\n  - Definition #card\n    - Element 29\n  - Which is red? #card\n"
    first, second = notes.write({"Chem.md": source + "    - Copper"}).load().notes
    assert (first.trail, second.trail) == ("Chem › Metals › Copper", "Chem › Metals")


def test_decks(notes):
    card = "Why? #card\nSo."
    notes.write({"a.md": card, "x/y/b.md": card, "c.md": f"---\ncards-deck: A::B\n---\n{card}"})
    assert [note.deck for note in notes.load().notes] == ["notes", "A::B", "notes::x::y"]
    assert {note.deck for note in notes.load(deck="One").notes} == {"One"}


def test_skipped_folders(notes):
    skipped = (".trash", ".obsidian", ".git", "logseq/bak", "logseq/version-files")
    notes.write({f"{folder}/a.md": "Old? #card\nNo." for folder in skipped})
    notes.write(dict.fromkeys(("a.MD", "b.markdown", "c.txt", "d.py"), "Why? #card\nSo."))
    assert [note.path.name for note in notes.load().notes] == ["a.MD", "b.markdown", "c.txt"]
