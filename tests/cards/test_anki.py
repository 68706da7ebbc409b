"""What importing one package after another does to a real collection."""

import time
from datetime import UTC, datetime, timedelta

from cards import limits
from cards.anki import notetypes
from cards.model import Review, Schedule
from cards.text import digest
from gradeck.notes import write_deck
from tests.cards.vaults import text


def import_and_review(notes, anki, source):
    notes.write(source).build()
    anki.take(notes.package)
    anki.review_all()


def test_the_note_types_are_frozen():
    basic, cloze = notetypes.BASIC, notetypes.CLOZE
    assert (basic.id, cloze.id) == (1760211840417, 1760211840418)
    assert basic.fields == ("Front", "Back", "Trail", "Source", "Id", "Extra", "Reverse")
    assert cloze.fields == ("Text", "Back", "Trail", "Source", "Id", "Extra")
    assert [*basic.templates, *cloze.templates] == ["Forward", "Reverse", "Cloze"]


def test_a_new_design_comes_with_a_later_time_stamp():
    design = digest(notetypes.CSS, repr(notetypes.BASIC), repr(notetypes.CLOZE))
    assert (notetypes.DESIGNED, design) == (1799081000, "0a7d773abcf42fd8")


def test_a_changed_card_updates_within_the_same_second(notes, anki, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    for answer in ("one", "two", "three"):
        import_and_review(notes, anki, f"Count? #card\n{answer}")
        [card] = anki.cards()
        assert (text(card.note()["Back"]), card.reps) == (answer, 1)


def test_edits_in_anki_stay_until_a_refresh(notes, anki, monkeypatch):
    import_and_review(notes, anki, "Why? #card\nSo.")
    note = anki.card("Why?").note()
    note["Back"], note.tags = "Mine", ["marked"]
    anki.update_note(note)
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    import_and_review(notes, anki, "Text above.\n\nWhy? #card\nSo.")
    note.load()
    assert (note["Back"], note.tags) == ("Mine", ["marked"])
    write_deck(notes.load(refresh=True), notes.package)
    anki.take(notes.package)
    assert text(anki.card("Why?").note()["Back"]) == "So."


def test_becoming_reversed_keeps_the_review(notes, anki):
    import_and_review(notes, anki, "Hund #card\ndog")
    notes.write("Hund #card-reverse\ndog").build()
    anki.take(notes.package)
    assert (anki.card("Hund").reps, anki.card("dog").reps) == (1, 0)


def test_becoming_a_cloze_makes_a_new_note(notes, anki):
    import_and_review(notes, anki, "Paris is in France #card\nTrue")
    changes = notes.write("==Paris== is in France #card-cloze\nTrue").build().changes
    anki.take(notes.package)
    assert (len(changes.removed), anki.card("[...] is in").reps) == (1, 0)


def test_gaps_keep_their_numbers(notes):
    def numbered(sentence):
        return text(notes.write(f"{sentence} #card").build().notes[0].front).replace("::", " ")

    numbered("Kant was born in ==1742== in ==Königsberg==")
    assert numbered("==Kant== was born in ==1742== in ==Königsberg==") == (
        "{{c3 Kant}} was born in {{c1 1742}} in {{c2 Königsberg}}"
    )
    assert numbered("==Kant== was born in ==1724== in ==Königsberg==") == (
        "{{c3 Kant}} was born in {{c1 1724}} in {{c2 Königsberg}}"
    )
    assert numbered("Kant was ==born== in ==1724== in ==Konigsberg==") == (
        "Kant was {{c4 born}} in {{c1 1724}} in {{c2 Konigsberg}}"
    )
    assert numbered("==Kant== was born in ==1724== in Konigsberg") == (
        "{{c3 Kant}} was born in {{c1 1724}} in Konigsberg"
    )


def test_equal_gaps_keep_their_own_numbers(notes):
    notes.write("one is ==1== and unity is ==1== #card").build()
    [note] = notes.write("one is 1 and unity is ==1== #card").build().notes
    assert "{{c2::1}}" in note.front


def test_anki_takes_the_highest_gap_number(notes, anki):
    import_and_review(notes, anki, f"A {{{{c{limits.CLOZE_NUMBER}::gap}}}} #card")
    assert anki.card("A [...]").ord == limits.CLOZE_NUMBER - 1


def test_a_new_gap_gets_a_new_card_in_anki(notes, anki):
    import_and_review(notes, anki, "Water boils at ==100== degrees #card")
    notes.write("==Water== boils at ==100== degrees #card").build()
    anki.take(notes.package)
    assert (anki.card("at [...]").reps, anki.card("[...] boils").reps) == (1, 0)


def test_the_printed_searches_select_the_moved_and_the_removed(notes, anki, gradeck):
    cards = [f"Question {word}? #card\nAnswer {word}.\n\n" for word in "ABCD"]
    import_and_review(notes, anki, "".join(cards))
    notes.write({"a.md": cards[0], "sub/b.md": cards[1]})
    said = gradeck("deck", notes.root, "-o", notes.package).stdout
    anki.take(notes.package)
    assert "0 new, 0 changed, 1 moved, 2 removed" in said and "move to notes::sub" in said
    searches = [line.strip() for line in said.splitlines() if "Id:" in line]
    found = [[text(card.note()["Front"])[-2] for card in anki.cards(s)] for s in searches]
    assert found == [["B"], ["C", "D"]]


def test_deck_names_mean_what_they_mean_in_anki(notes, anki):
    names = ("default", "Bio::Cells", "bio::cells")
    notes.write(
        {f"{n}.md": f"---\ncards-deck: {d}\n---\nQ{n} #card\nA" for n, d in enumerate(names)}
    )
    notes.build()
    anki.take(notes.package)
    assert [anki.decks.name(card.did) for card in anki.cards()] == ["Default", *["Bio::Cells"] * 2]


def test_progress_arrives(notes, anki):
    build = notes.write(
        "".join(f"{name}? #card\nSo.\n\n" for name in ("Due", "Soon", "Off"))
    ).load()
    now = datetime.now(UTC)
    days = [now + timedelta(days=number) for number in (-9, -4, 6)]
    reviews = (Review(days[0], 3, "new", days[1]), Review(days[1], 2, "review", days[2], 1500))
    soon = now + timedelta(minutes=10)
    schedules = [
        Schedule("review", days[2], reviews, 10.5, 4.2),
        Schedule("learning", soon, (Review(now, 3, "new", soon),)),
        Schedule("new", now, suspended=True),
    ]
    progress = {(note.guid, 0): s for note, s in zip(build.notes, schedules, strict=True)}
    write_deck(build, notes.package, progress=progress)
    anki.take(notes.package, progress=True)
    due, learning, off = anki.cards()
    assert (due.due - anki.sched.today, due.ivl, due.reps, due.queue) == (6, 10, 2, 2)
    assert due.memory_state.stability == 10.5
    log = anki.db.all("SELECT ease, ivl, type, time FROM revlog WHERE cid = ? ORDER BY id", due.id)
    assert log == [[3, 5, 0, 0], [2, 10, 1, 1500]]
    assert (learning.queue, learning.due, off.queue) == (1, int(soon.timestamp()), -1)
