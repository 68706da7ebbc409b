"""Whatever happens on either side, and wherever a sync is cut off, no review is lost and no card
is doubled."""

import itertools
import random
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter

import pytest
from platformdirs import user_data_path

from gradeck.study.material import card_key
from tests.cards.vaults import text
from tests.sync.conftest import Anki, key_of, studied, study
from tests.sync.server import Server

FILES = ("a.md", "b.md", "week/c.md", "week/deep/d.md")


class Semester:
    """Each card's question is a random text that never changes, by which the test knows it."""

    def __init__(self, seed, notes, anki):
        self.rng, self.notes, self.anki = random.Random(seed), notes, anki
        self.cards, self.removed, self.deleted, self.edited_in_anki = {}, {}, set(), set()
        self.answers = Counter()
        self.minutes = itertools.count(time.time() - 120 * 86400, 3600)

    def word(self):
        return "".join(self.rng.choices("abcdefghijklmnopqrstuvwxyz", k=20))

    def add(self):
        name, answer = self.word(), self.word()
        kind = self.rng.choice(["card", "card-reverse", "card-cloze"])
        self.cards[name] = {"kind": kind, "answer": answer, "file": self.rng.choice(FILES)}
        return name

    def add_from_another_tool(self):
        card = self.cards[name := self.add()]
        card["kind"] = "card"
        self.anki.answer(self.anki.add(name, card["answer"]).cards()[0], 4)
        self.answers[name, 0, 4] += 1
        return name

    def edit(self):
        self.cards[self.rng.choice([*self.cards])]["answer"] += "s"

    def move(self):
        self.cards[self.rng.choice([*self.cards])]["file"] = self.rng.choice(FILES)

    def remove(self):
        if len(self.cards) > 3:
            name = self.rng.choice([*self.cards])
            self.removed[name] = self.cards.pop(name)

    def put_back(self):
        if self.removed:
            name = self.rng.choice([*self.removed])
            self.cards[name] = self.removed.pop(name)

    def review_in_anki(self):
        if active := self.anki.cards("note:gradeck* -is:suspended"):
            card, rating = self.rng.choice(active), self.rng.randint(1, 4)
            self.anki.answer(card, rating)
            self.answers[self.name_of(card), card.ord, rating] += 1

    def review_in_study(self):
        self.write()
        card, rating = self.rng.choice(self.notes.load().notes), self.rng.randint(1, 4)
        self.notes.load().history.save(packaged=False)
        study(card_key(card.guid, 0), rating, next(self.minutes))
        self.answers[text(card.front)[:20], 0, rating] += 1

    def edit_in_anki(self):
        note = self.rng.choice(self.anki.cards("note:gradeck*")).note()
        note["Back"] += " mine"
        self.anki.update_note(note)
        self.edited_in_anki.add(note.id)

    def delete_in_anki(self):
        """Straight after a sync, so that `study` has its reviews."""
        card = self.rng.choice(self.anki.cards("note:gradeck*"))
        self.deleted.add(self.name_of(card))
        self.edited_in_anki.discard(card.nid)
        self.anki.remove_notes([card.nid])

    def import_a_package(self):
        """A package overrules edits and deletions in Anki, as it does without `sync`."""
        self.write()
        self.anki.take(self.notes.build() and self.notes.package)
        self.deleted -= self.cards.keys()
        self.edited_in_anki &= set(self.anki.find_notes("Back:*mine*"))

    def name_of(self, card):
        return text(card.note().fields[0])[:20]

    def write(self):
        files = dict.fromkeys(FILES, "")
        for name, card in self.cards.items():
            gaps = f" =={name[:9]}== =={name[9:]}==" * (card["kind"] == "card-cloze")
            files[card["file"]] += f"{name}{gaps} #{card['kind']}\n{card['answer']}\n\n"
        self.notes.write(files)

    def check(self):
        expected = [
            (name, ordinal)
            for name, card in self.cards.items()
            for ordinal in range(1 if card["kind"] == "card" else 2)
            if name not in self.deleted
        ]
        active = self.anki.active()
        assert sorted((self.name_of(card), card.ord) for card in active) == sorted(expected)
        for card in active:
            name, note = self.name_of(card), card.note()
            folders = self.cards[name]["file"].split("/")[:-1]
            assert self.anki.decks.name(card.did) == "::".join(["notes", *folders])
            if note.id in self.edited_in_anki:
                assert note["Back"].endswith("mine")
            elif "mine" not in note["Back"]:
                assert text(note["Back"]) == self.cards[name]["answer"]
            given = [r for r in (1, 2, 3, 4) for _ in range(self.answers[name, card.ord, r])]
            assert sorted(self.anki.ratings(card)) == given
            assert sorted(review.rating for review in studied(key_of(card))) == given


@pytest.mark.parametrize("seed", range(3))
def test_a_semester_loses_no_review_and_doubles_no_card(seed, notes, anki, server, sync):
    term = Semester(seed, notes, anki)
    for _ in range(4):
        term.add()
        term.add_from_another_tool()
    events = [term.add, term.edit, term.move, term.remove, term.put_back, term.edit_in_anki]
    events += [term.review_in_anki, term.review_in_study] * 2 + [term.import_a_package]
    for _ in range(14):
        term.write()
        sync("--take-over")
        term.check()
        if term.rng.random() < 0.2:
            term.delete_in_anki()
        for event in term.rng.choices(events, k=8):
            event()
            if term.rng.random() < 0.15:
                term.write()
                server.answers_left = term.rng.randrange(12)
                sync("--take-over", status=None)
                server.answers_left = None
    term.write()
    sync()
    term.check()
    before = anki.everything()
    sync()
    assert anki.everything() == before


def test_a_sync_that_is_cut_off_anywhere_is_finished_by_the_next(notes, anki, run, sync, tmp_path):
    term = Semester(0, notes, anki)
    for _ in range(5):
        term.add()
    term.write()
    sync()
    for event in (term.remove, term.review_in_anki, term.review_in_study, term.edit, term.move):
        event()
    term.add()
    term.add_from_another_tool()
    term.write()
    anki.close(downgrade=False)
    folders = [notes.root / ".gradeck", user_data_path("gradeck")]
    kept = [shutil.copytree(folder, tmp_path / f"kept{n}") for n, folder in enumerate(folders)]
    for cut in itertools.count():
        for folder, copy in zip(folders, kept, strict=True):
            shutil.copytree(copy, folder, dirs_exist_ok=True)
        term.anki = Anki(str(shutil.copy(anki.path, tmp_path / f"{cut}.anki2")))
        with Server(term.anki) as server:
            command = ["sync", notes.root, "--take-over", "--anki", server.address]
            server.answers_left = cut
            printed = run(*command, status=None)
            server.answers_left = None
            run(*command)
        term.check()
        term.anki.close()
        if "stopped answering" not in printed:
            break
    assert cut > 15


def test_the_collection_still_syncs_with_ankis_own_server(notes, anki, sync, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"HOST": "127.0.0.1", "PORT": port, "USER1": "a:b", "BASE": tmp_path / "server"}
    env = {f"SYNC_{name}": str(value) for name, value in settings.items()}
    term, phone = Semester(1, notes, anki), Anki(str(tmp_path / "phone.anki2"))
    first = term.add_from_another_tool()
    with subprocess.Popen(
        [sys.executable, "-m", "anki.syncserver"], env=env, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any("listening" in line for line in process.stdout)
            auth = anki.sync_login("a", "b", f"http://127.0.0.1:{port}/")
            for collection in (anki, phone):
                collection.close_for_full_sync()
                collection.full_upload_or_download(
                    auth=auth, server_usn=None, upload=collection is anki
                )
                collection.reopen(after_full_sync=True)

            def sync_everything():
                term.write()
                sync("--take-over")
                for collection in (anki, phone):
                    done = collection.sync_collection(auth, sync_media=False)
                    assert done.required == done.NO_CHANGES

            for _ in range(5):
                term.add()
            sync_everything()
            for event in (term.add, term.edit, term.move, term.remove, *[term.review_in_study] * 3):
                event()
                sync_everything()
        finally:
            process.kill()
    assert phone.cards(f"{first} is:suspended tag:gradeck::replaced")
    term.anki = phone
    term.check()
    assert phone.fix_integrity()[1]
    phone.close()
