"""Random edits to a vault of cards that look alike. Each card's true identity is known."""

import itertools
import random
import re
import time
from dataclasses import dataclass, replace
from zipfile import ZipFile

import pytest

from cards.render import drafts
from cards.vault import cache
from tests.cards.vaults import Notes, text

QUESTIONS = ("What is the {} of a {}?", "How does {} change {}?", "Define {} for {}", "Definition")
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]


@dataclass(frozen=True)
class Card:
    question: str
    answer: str
    tag: str = "#card"
    block_id: str = ""


class Author:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.numbers = itertools.count()
        self.cards = {}
        self.files = {f"{self.word()}.md": [] for _ in range(3)}
        self.touched = set()
        for _ in range(14):
            self.add()

    def word(self):
        return "".join(self.rng.sample(SYLLABLES, 4))

    def sentence(self):
        return "It is the " + " ".join(self.word() for _ in range(5))

    def question(self):
        return self.rng.choice(QUESTIONS).format(self.word(), self.word())

    def place(self, key):
        keys = self.rng.choice(list(self.files.values()))
        keys.insert(self.rng.randint(0, len(keys)), key)

    def take(self):
        key = self.rng.choice(list(self.cards))
        next(keys for keys in self.files.values() if key in keys).remove(key)
        return key

    def add(self, card=None):
        key = next(self.numbers)
        self.cards[key] = card or Card(self.question(), self.sentence())
        self.place(key)

    def add_look_alike(self):
        card = self.rng.choice(list(self.cards.values()))
        sides = (
            re.sub(r"[a-z]{8}", lambda _: self.word(), s, count=2)
            for s in (card.question, card.answer)
        )
        question, answer = sides
        self.add(Card(question, self.sentence() if question == card.question else answer))

    def delete(self):
        del self.cards[self.take()]

    def move(self):
        self.place(self.take())

    def rename(self):
        name = self.rng.choice(list(self.files))
        self.files[f"{self.rng.choice(['', 'old/'])}{self.word()}.md"] = self.files.pop(name)

    def shuffle(self):
        self.rng.shuffle(self.rng.choice(list(self.files.values())))

    def typo(self, sentence):
        words = sentence.split()
        at = max(range(len(words)), key=lambda at: (len(words[at]), self.rng.random()))
        word = words[at]
        words[at] = word[:2] + word[3] + word[2] + word[4:]
        return " ".join(words)

    def rewrite(self):
        key = self.rng.choice([key for key in self.cards if key not in self.touched])
        self.touched.add(key)
        card = self.cards[key]
        changes = [
            {"question": self.question()},
            {"answer": f"{card.answer.rsplit(' ', 1)[0]} {self.word()}"},
            {"question": self.typo(card.question), "answer": self.typo(card.answer)},
            {"tag": "#card-reverse"},
            {"block_id": "" if card.block_id else f"\n^{self.word()}"},
        ]
        self.cards[key] = replace(card, **self.rng.choice(changes))

    def edit(self):
        self.touched.clear()
        steps = [self.add, self.add_look_alike, self.delete, self.move, self.rename, self.shuffle]
        for step in self.rng.choices([*steps, *[self.rewrite] * 4], k=self.rng.randint(1, 6)):
            step()

    def texts(self):
        def written(card):
            return f"## {card.question} {card.tag}\n{card.answer}{card.block_id}\n\n"

        return {n: "".join(written(self.cards[k]) for k in keys) for n, keys in self.files.items()}

    def keys(self):
        return {card.answer: key for key, card in self.cards.items()}


@pytest.mark.parametrize("seed", range(30))
def test_each_card_keeps_its_own_guid(notes, seed):
    author, guids, owners, last = Author(seed), {}, {}, {}
    for _ in range(7):
        keys = author.keys()
        build = notes.replace(author.texts()).build()
        assert len(build.notes) == len(keys)
        for note in build.notes:
            key = keys[text(note.back)]
            assert guids.setdefault(key, note.guid) == note.guid, (
                f"{author.cards[key]} lost {last[key]}"
            )
            assert owners.setdefault(note.guid, key) == key, "a card inherited another's"
            content = (note.front, note.back, note.kind)
            if key in last:
                assert (note.mod > last[key][1]) == (content != last[key][0])
            last[key] = content, note.mod
        author.edit()


@pytest.mark.parametrize("seed", range(100, 103))
def test_reviews_follow_their_cards_through_anki(notes, anki, seed):
    author, card_ids = Author(seed), {}
    for _ in range(6):
        notes.replace(author.texts()).build()
        anki.take(notes.package)
        cards = {text(card.note()["Back"]): card for card in anki.cards("card:Forward")}
        for answer, key in author.keys().items():
            card = cards[answer]
            assert text(card.note()["Front"]) == author.cards[key].question
            assert card.reps == (key in card_ids)
            assert card_ids.setdefault(key, card.id) == card.id
        assert anki.note_count() == len(card_ids)
        anki.review_all()
        author.edit()


@pytest.mark.parametrize("seed", range(200, 203))
def test_the_cache_and_forks_change_no_byte(tmp_path, monkeypatch, seed):
    """One vault is built in one process with no cache, and its twin with every shortcut."""
    author, clock = Author(seed), 1_800_000_000
    monkeypatch.setattr(time, "time", lambda: clock)
    monkeypatch.setattr(drafts, "_CHARACTERS_PER_PROCESS", 300)
    monkeypatch.setattr(drafts, "_CACHED_BYTES_FOR_A_FORK", 1)
    monkeypatch.setattr(cache, "_LATEST_SHARE", 0.7)

    def built(name, forks, cache_folder):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / cache_folder))
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / name / "data"))
        monkeypatch.setattr(drafts, "spare_cores", lambda: forks)
        notes = Notes(tmp_path / name / "notes").replace(author.texts())
        changes = notes.build().changes
        with ZipFile(notes.package) as archive:
            return changes, notes.ledger.read_bytes(), archive.read("collection.anki2")

    for turn in range(10):
        assert built("quick", 2, "kept") == built("slow", 0, f"empty{turn}")
        author.edit() if turn % 2 else author.move()
        clock += 5
