import pytest
from fsrs import Rating
from hypothesis import given
from hypothesis import strategies as st

from cards.model import Card
from gradeck.study.database import open_database
from gradeck.study.material import Material
from gradeck.study.queue import Queue
from gradeck.study.search import Search

NOW, DAY = 1_800_000_000, 86400


@pytest.fixture(scope="module")
def find(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    cards = [
        Card(guid, "basic", front, back, "", deck, tags, 0, folder / path)
        for guid, front, back, deck, tags, path in [
            ("a", "Die <b>Grö</b>ße", "a &lt; b", "Maths", ("exam",), "one/sizes.md"),
            ("b", "red fox", "std::vector", "Maths::Algebra", ("exam::june",), "one/b.md"),
            ("c", "fox, red", "日本語", "Art", ("example",), "two/c.md"),
            ("d", "Café", "-1", "Art", (), "two/c.md"),
        ]
    ]
    material = Material(cards)
    with open_database(folder / "study.sqlite3") as database:
        queue = Queue(database, 20)
        queue.set_cards(material.decks, {})
        queue.refresh(NOW)
        for key, times in [("a 0", 4), ("b 0", 5), ("c 0", 1)]:
            for _ in range(times):
                last = queue.latest.get(key)
                queue.answer(key, last.id if last else 0, Rating.Again, NOW - DAY, 1)
        queue.set_suspended("c 0", True)
        search = Search(material, queue)
        yield lambda query, deck="": "".join(key[0] for key in search.find(deck, query, NOW))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "abcd"),
        ("GROSSE", "a"),
        ("cafe\u0301", "d"),
        ("本", "c"),
        ("red fox", "bc"),
        ('"red fox"', "b"),
        ("“red fox”", "b"),
        ('"a < b', "a"),
        ("fox -vector", "c"),
        ('"-1"', "d"),
        ("std::vector", "b"),
        ("one/sizes", "a"),
        ("#exam", "ab"),
        ("tag:exam/june", "b"),
        ("-#exam", "cd"),
        ("deck:algebra", "b"),
        ("is:new", "d"),
        ("is:due", "ab"),
        ("is:suspended", "c"),
        ("is:forgotten", "ba"),
        ("is:nonsense", ""),
    ],
)
def test_a_search_finds(find, query, expected):
    assert find(query) == expected


@given(st.text('-#":( \\tagisdeckfox'))
def test_any_search_stays_within_the_deck(find, query):
    assert set(find(query, "Maths")) <= {"a", "b"}
