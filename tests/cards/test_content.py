"""What a card may contain."""

import pytest

from cards.extract.tags import tag_pattern
from cards.render.embeds import Embeds
from cards.render.faces import cards_of
from cards.render.note_file import draft_file, render_markdown
from cards.vault.contents import Vault
from tests.cards.vaults import text

UUID = "64fb5645-1722-4e12-8da5-946ef59cf2ab"
RENDERED = {
    r"$a*b*c_1 < d_2 \\ e$": r"\(a*b*c_1 &lt; d_2 \\ e\)",
    r"so $$x$$ and \(y\), \[z\]": r"so \[x\] and \(y\), \[z\]",
    "- $$a\n  - b$$": r"<li>\[a - b\]</li>",
    "\\begin{aligned}\na_1 &= b_1\n\\end{aligned}": r"\[\begin{aligned} a_1 &amp;= b_1 \end{a",
    "$3 and $5, `$HOME`": "$3 and $5, <code>$HOME</code>",
    r"$\R^n \Rightarrow \N$": r"\(\mathbb{R}^n \Rightarrow \mathbb{N}\)",
    "one  \ntwo\nthree": "one<br>two<br>three",
    "**a *b*** ~~c~~ ==d==": "<strong>a <em>b</em></strong> <s>c</s> <mark>d</mark>",
    "2*3*4 = x**2 + y**2, *a*1": "2*3*4 = x**2 + y**2, <em>a</em>1",
    "**梯度（向量）**是**“方向”**": "<strong>梯度（向量）</strong>是<strong>“方向”</strong>",
    "- {{cloze a}} `{{c1::b}}`": "<li>a <code>{{c1::b}}</code></li>",
    "- a\n  logseq.order-list-type:: number": "<ol><li>a</li></ol>",
    "^^a *b*^^ 2^^3": "<mark>a <em>b</em></mark> 2^^3",
    "[*a*](https://b.c) &copy; \\*": '<a href="https://b.c"><em>a</em></a> © *',
    "3. a\n\t- b": '<ol start="3"><li>a<ul><li>b</li></ul></li></ol>',
    "| a | $|x|$ |\n|--|--|\n| 1 | 2 |": r"<th>a</th><th>\(|x|\)</th>",
    "| | |\n|--|--|\n| 1 | 2 |": "<table><tr><td>1</td>",
    "```python\nif a: pass\n```": '<span class="k">if</span>',
    "- ```\n  • x\n  ```": "<code>• x</code>",
    "a[^n]\n\n[^n]: Note.": '<sup>1</sup></p><ol class="footnotes"><li>Note.</li>',
    "a[^n]\n\n[^n]: One.\n\n    Two.": "<li>One.<p>Two.</p></li>",
    "a^[see [b](https://c.d)]": '<li>see <a href="https://c.d">b</a></li>',
    "| a %%hidden%% |\n|--|": "<th>a </th>",
    "[[Note]], [[Note#Part|label]]": "Note, label",
    "<S-Tab> List<T> <kbd>a</kbd>": "&lt;S-Tab&gt; List&lt;T&gt; <kbd>a</kbd>",
    '<iframe src="https://a.b/c"></iframe>': '<a href="https://a.b/c">',
    "[sound:../secret.mp3] [latex]": "&#91;sound:../secret.mp3] &#91;latex]",
}


@pytest.mark.parametrize(("source", "html"), RENDERED.items())
def test_rendering(notes, source, html):
    assert html in notes.write(f"# Q #card\n{source}").load().notes[0].back


@pytest.mark.parametrize(
    "source",
    [
        "<script>alert(1)</script>",
        '<b onclick="alert(1)">x</b>',
        '<img src="https://a.b/c.png" onerror="alert(1)">',
        '<a href="javascript:alert(1)">x</a>',
        '<iframe src="javascript:alert(1)"></iframe>',
        '<svg onload="alert(1)"></svg>',
    ],
)
def test_nothing_can_run(notes, source):
    [note] = notes.write(f"# {source}\n## Q {source} #card\nA {source}").load().notes
    markup = note.trail + note.front + note.back
    assert "alert" not in markup.replace(">javascript:alert(1)<", "")


def test_embeds_expand_and_cycles_are_cut(notes):
    notes.write(
        {
            "a.md": f"# Q #card\n![[b#Part]] (({UUID}))",
            "x/b.md": "# Part\nInside ![[b#Part]]\n# Other\nOutside",
            "c.md": f"- Referenced\n  id:: {UUID}",
        }
    )
    assert text(notes.load().notes[0].back) == "Inside … Referenced"


def test_media_reach_anki_and_namesakes_stay_apart(notes, anki):
    notes.write({"x/p.png": b"one", "y/p.png": b"two", "assets/a b.png": b"3", "s.mp3": b"four"})
    notes.write({"x/a.md": "X #card\n![[p.png|300]]", "y/a.md": "Y #card\n![[p.png#x]] ![[s.mp3]]"})
    notes.write({"z/a.md": "Z #card\n![](../assets/a%20b.png){:height 200} ![[gone.png]]"})
    build = notes.build()
    anki.take(notes.package)
    found = [
        [open(f"{anki.media.dir()}/{name}").read() for name in sorted(names)]  # noqa: SIM115
        for card in anki.cards()
        for names in [anki.media.files_in_str(card.note().mid, card.note()["Back"])]
    ]
    assert found == [["one"], ["two", "four"], ["3"]]
    assert 'width="300"' in build.notes[0].back
    assert [report.message for report in build.reports] == [
        "gone.png is not shown: it is not in the vault"
    ]


def test_only_media_from_inside_the_vault(notes, tmp_path):
    (tmp_path / "secret.png").write_text("secret")
    (tmp_path / "secret.md").write_text("secret text")
    links = ("../secret.png", tmp_path / "secret.png", "out.png", "key.png", "key.pem", "../secret")
    notes.write({"key.pem": "key", "a.md": "Q #card\n" + " ".join(f"![[{x}]]" for x in links)})
    (notes.root / "out.png").symlink_to(tmp_path / "secret.png")
    (notes.root / "key.png").symlink_to(notes.root / "key.pem")
    build = notes.load()
    assert not build.notes[0].media and "secret text" not in build.notes[0].back
    assert len(build.reports) == len(links)


@pytest.mark.parametrize(
    ("source", "fronts"),
    [
        ("==A== and ==B== #card", ["[...] and B", "A and [...]"]),
        ("{{c2::A::hint}} {{cloze B}} {{c2 C}} #card", ["A [...] C", "[hint] B [...]"]),
        ("{{c1::A {{c2::B}}}} #card", ["[...]", "A [...]"]),
        ("Use ==`std::vector`== #card-cloze", ["Use [...]"]),
        ("Fill #card-cloze\n```\nf[0]({{c1::x}}) $a\n```", ["Fill f[0]([...]) $a"]),
        ("It is ==$e^{x^{2}}$==. #card-cloze", ["It is [...]."]),
        ("==A== is marked #card\nAnswer", ["A is marked"]),
    ],
)
def test_gaps_look_the_same_in_anki_and_in_the_browser(notes, anki, source, fronts):
    [note] = notes.write({"Note.md": source}).build().notes
    anki.take(notes.package)
    expected = [f"Note {front}" for front in fronts]
    assert [text(card.question()) for card in anki.cards()] == expected
    assert [text(card.front) for card in cards_of(note)] == expected


def test_a_gap_in_the_answer_makes_no_card(notes, anki):
    for extra in ("one", "two"):
        notes.write(f"{{{{c1::A}}}} #card\n{{{{c2::B}}}} {extra}").build()
        anki.take(notes.package)
    assert len(anki.cards()) == 1


def test_a_formula_brings_the_macros_of_its_note(notes):
    preamble = r"$\newcommand{\norm}[1]{\|#1\|\rk} \DeclareMathOperator{\rk}{rk} \def\other{x}$"
    build = notes.write(preamble + "\n\nQ #card\n$\\norm{v}$").load(check_maths=True)
    expected = r"\(\def\norm#1{\|#1\|\rk}\def\rk{\operatorname{rk}}\norm{v}\)"
    assert (text(build.notes[0].back), build.reports) == (expected, [])


def test_markdown_that_a_program_writes_embeds_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_text("picture")
    assert render_markdown("$x$ ![[a.png]]") == '<p>\\(x\\) <span class="missing">a.png</span></p>'


def test_a_question_in_a_quote_stays_in_one_paragraph_with_its_setup(notes):
    [note] = notes.write("> Setup\n> Why? #card\n> So.").load().notes
    assert note.front == "<blockquote><p>Setup<br>Why?</p></blockquote>"


@pytest.mark.parametrize(
    ("edited", "is_change"),
    [
        ("# Moved\n\nWhy? #card  \none  \n%% aside %%\n[two][r]\n\n[r]: https://a.b", False),
        ("Why? #card\none [two][r]\n\n[r]: https://a.b", True),
        ("Why? #card\none\n[two][r]\n\n[r]: https://c.d", True),
    ],
)
def test_only_what_a_card_shows_counts_as_its_content(tmp_path, edited, is_change):
    def content(source):
        [draft] = draft_file(Embeds(Vault(tmp_path), tag_pattern()), "a.md", source).drafts
        return draft.content

    original = "Why? #card\none\n[two][r]\n\n[r]: https://a.b"
    assert (content(edited) != content(original)) == is_change


def test_cards_that_are_indented_below_a_footnote_are_made(notes):
    [note] = notes.write("[^a]: Note.\n\n    - Why?[^a] #card\n        - So.").load().notes
    assert (text(note.front), text(note.back)) == ("Why?1", "So. Note.")


@pytest.mark.parametrize(("ending", "closed"), [("", 0), ("\n", 0), ("\n```", 1), ("\n```\n", 1)])
def test_only_a_code_block_that_never_closes_is_reported(notes, ending, closed):
    build = notes.write({"a.md": "Q #card\nA", "b.md": f"```\nR #card{ending}"}).load()
    assert ["never closes" in report.message for report in build.reports] == [True] * (not closed)
