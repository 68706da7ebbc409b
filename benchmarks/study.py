"""`gradeck study` through HTTP: its start, and each step with up to 50,000 cards on disk."""

import json
import random
import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from fsrs import State

from benchmarks.harness import GRADECK, print_table, scratch
from gradeck.notes import load_notes
from gradeck.study.database import open_database
from gradeck.study.material import Material

SIZES = (100, 50_000)
CARDS_PER_FILE = 100
REVIEWS_PER_CARD = 4
ANSWERS = 300
STARTS = 3
DAY = 86400


class Page:
    """Makes the page's requests, and keeps the time of each under a label."""

    def __init__(self) -> None:
        self.milliseconds: dict[str, list[float]] = defaultdict(list)

    def open(self, server: "subprocess.Popen[str]", started: float, cards: int) -> None:
        assert server.stdout
        said = re.search(rf"Studying {cards:,} cards at \S+:(\d+)(/\w+)", server.stdout.readline())
        assert said
        self._prefix = said[2]
        self._connection = HTTPConnection("127.0.0.1", int(said[1]))
        self.ask("Open the page", "/")
        assert self.ask("Come back to the tab", "/api/next", {})["card"]
        self._note("Start, up to the first card", started)

    def ask(self, label: str, path: str, body: dict[str, Any] | None = None) -> Any:
        started = time.perf_counter()
        payload = None if body is None else json.dumps({"deck": "", **body}).encode()
        headers = {"Content-Type": "application/json"}
        self._connection.request(
            "POST" if payload else "GET", self._prefix + path, payload, headers
        )
        response = self._connection.getresponse()
        content = response.read()
        self._note(label, started)
        assert response.status == 200, content
        return json.loads(content) if payload else content

    def _note(self, label: str, started: float) -> None:
        self.milliseconds[label].append(1000 * (time.perf_counter() - started))


def write_notes(folder: Path, cards: int) -> None:
    for first in range(0, cards, CARDS_PER_FILE):
        text = "".join(
            f"What is the derivative of $x^{{{n}}}$? #card\n- It is ${n} x^{{{n - 1}}}$.\n\n"
            for n in range(first, first + CARDS_PER_FILE)
        )
        path = folder / f"part {first // 5000}" / f"from {first}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def write_history(folder: Path) -> None:
    """Four cards in five have been reviewed, and half of those are overdue."""
    rng, now = random.Random(0), time.time()
    rows = [
        (card, now - rng.uniform(31, 300) * DAY, now + rng.uniform(-30, 30) * DAY)
        for card in Material(load_notes([folder]).notes).decks
        if rng.random() < 0.8
        for _ in range(REVIEWS_PER_CARD)
    ]
    insert = f"INSERT INTO reviews VALUES (NULL, ?, 3, 5, 2, ?, {State.Review}, NULL, 30, 5, ?)"
    with open_database() as database, database.transaction():
        database.sql.executemany(insert, sorted(rows, key=lambda row: row[1]))


def review(page: Page, answers: int) -> None:
    reply = page.ask("Come back to the tab", "/api/next", {})
    for turn in range(answers):
        card = reply["card"]
        answer = {"card": card["key"], "version": card["version"], "rating": turn % 4 + 1}
        reply = page.ask(
            "Save an answer, next card", "/api/answer", {**answer, "milliseconds": 900}
        )
        assert reply["undo"] and reply["card"]["key"] != card["key"]
        if turn % 10 == 0:
            reply = page.ask("Undo", "/api/undo", reply["undo"])
            assert reply["card"] == card
            assert page.ask("Choose a deck", "/api/next", {"deck": "notes::part 0"})["card"]
    assert b"Often forgotten" in page.ask("Cards page", "/cards")
    for label, search in [
        ("all", ""),
        ("words", "derivative -x^{7"),
        ("forgotten", "is:forgotten"),
    ]:
        found = page.ask(f"Search: {label}", "/api/search", {"search": search})
        assert found["rows"] or label == "forgotten"
    pile = page.ask("Start cramming", "/api/cram", {})["cards"]
    for key in pile[:10]:
        assert page.ask("Next card in cramming", "/api/card", {"card": key})["card"]
    assert b"Due forecast" in page.ask("Progress page", "/progress")


def rows(cards: int) -> Iterator[tuple[str, ...]]:
    page = Page()
    with scratch() as folder:
        write_notes(folder / "notes", cards)
        write_history(folder / "notes")
        command = [*GRADECK, "study", str(folder / "notes"), "--port", "0", "--no-browser"]
        for _ in range(STARTS):
            started = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    page.open(server, started, cards)
                    review(page, min(ANSWERS, cards // 2) // STARTS)
                finally:
                    server.kill()
    for label, times in page.milliseconds.items():
        figures = (f"{value:,.1f} ms" for value in (statistics.median(times), max(times)))
        yield f"{cards:,}", label, str(len(times)), *figures


def main() -> None:
    header = ("Cards", "Step", "Times", "Median", "Worst")
    print_table(header, (row for cards in SIZES for row in rows(cards)))


if __name__ == "__main__":
    main()
