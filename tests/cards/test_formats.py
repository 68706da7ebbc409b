"""Small files that have no version in them. That is format 1, and a later one must name itself."""

from platformdirs import user_data_path

from cards.anki.origins import borrowed_guids


def test_remembered_options_keep_opening(notes):
    stored = '{"deck": {"week 1": "Exam"}, "syntax": {"": "flashcards"}, "tag": {"": "fc"}}'
    notes.write({".gradeck/options.json": stored, "a.md": "Q? #fc\nA", "week 1/b.md": "R :: B"})
    assert [card.deck for card in notes.load().cards] == ["notes", "Exam"]


def test_detached_cards_stay_detached(notes):
    notes.write("".join(f"Q{n}? #card\nA\n^anki-{n}-0-6{n}\n\n" for n in (1, 2, 3)))
    cards = notes.load().cards
    assert list(borrowed_guids(cards).values()) == ["a", "b", "c"]
    path = user_data_path("gradeck", False, ensure_exists=True) / "detached.txt"
    path.write_text(f"{cards[0].guid}\n{cards[2].guid}")
    assert list(borrowed_guids(cards).values()) == ["b"]
