"""A build from the cache, or on several cores, is the same as a clean one."""

import os
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from cards.anki.fields import fields_of
from cards.render import drafts as reading
from cards.render import note_file
from cards.vault import contents

PIECES = {
    "a.md": ["Q #card\n![[b]] ![[p.png]]", "Q #fc\n![[b#H]] $\\oops$\n\n# R #card\nS", None],
    "b.md": ["# H\none ![[c]]", "# H\ntwo", "---\ncards-deck: D\n---\nB #card\n![[p.png]]", None],
    "x/b.md": ["# H\nother", None],
    "x/c.md": ["C #card\n![[b]]", "deep", b"\xff", None],
    "p.png": [b"1", b"2", None],
    "x/p.png": [b"3", None],
}


def cache_folder():
    return Path(os.environ["XDG_CACHE_HOME"])


def outcome(build):
    return [replace(note, mod=0) for note in build.notes], build.reports


@pytest.mark.parametrize("seed", range(5))
def test_cached_and_clean_builds_agree(notes, seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    notes.write({"z.md": "Always? #card\n![[a]] ![[p.png]]"})
    for turn in range(25):
        name = rng.choice(list(PIECES))
        if (content := rng.choice(PIECES[name])) is None:
            (notes.root / name).unlink(missing_ok=True)
        else:
            notes.write({name: content})
        options = {"tag": rng.choice([None, None, "fc"]), "check_maths": rng.random() < 0.2}
        cached = notes.load(**options)
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", str(tmp_path / f"clean{turn}"))
            assert outcome(cached) == outcome(notes.load(**options))


def test_only_what_changed_is_parsed(notes, monkeypatch):
    notes.write({"a.md": "A #card\n1", "b.md": "B #card\n2", "c.md": "No tag"}).load()
    parsed, parse = [], note_file.parse_body
    monkeypatch.setattr(
        note_file, "parse_body", lambda text, tag: parsed.append(text) or parse(text, tag)
    )
    notes.write({"b.md": "B #card\n3"}).load()
    assert parsed == ["B #card\n3"]


def test_a_file_is_not_read_again_for_each_link_to_it(notes, monkeypatch):
    notes.write({f"{n}.md": f"Q{n}? #card\n![[hub]]" for n in range(9)} | {"hub.md": "An answer"})
    read, real = [], contents.read_note
    monkeypatch.setattr(contents, "read_note", lambda path: read.append(path.name) or real(path))
    assert len(notes.load().cards) == 9
    assert read == ["hub.md"]


def test_a_drafts_checksum_is_that_of_the_cards_own_sides(notes):
    cards = notes.write("Q? #card\nA\n\nü ::: ß #card\n\nA ==gap== #card").load().cards
    assert [card.kind for card in cards] == ["basic", "reversed", "cloze"]
    for card in cards:
        source = fields_of(card)["Source"]
        assert fields_of(replace(card))["Source"] == source  # a copy works it out anew
        assert fields_of(replace(card, back="other"))["Source"] != source


def test_a_damaged_or_unusable_cache_changes_nothing(notes):
    expected = outcome(notes.write("Why? #card\nBecause.").build())
    for path in filter(Path.is_file, cache_folder().rglob("*")):
        path.write_bytes(path.read_bytes().replace(b"Because", b"Bananas")[:-1] + b".")
    assert outcome(notes.build()) == expected
    shutil.rmtree(cache_folder())
    cache_folder().write_text("not a folder")
    assert outcome(notes.build()) == expected


def test_several_processes_give_the_same_cards(notes, monkeypatch):
    notes.write(
        {f"{n}.md": f"Q{n} #card\n![[p.png]] ![[gone]]" for n in range(7)} | {"p.png": b"1"}
    )
    alone = outcome(notes.load())
    shutil.rmtree(cache_folder())
    monkeypatch.setattr(reading, "_CHARACTERS_PER_PROCESS", 1)
    monkeypatch.setattr(reading, "spare_cores", lambda: 2)
    assert outcome(notes.load()) == alone
