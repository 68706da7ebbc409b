"""How long the next card takes, through HTTP, with 50,000 cards and their reviews on disk."""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from unittest import mock

from fsrs import State

from gradeck.notes import load_notes
from gradeck.study.database import open_database
from gradeck.study.material import Material

FILES, CARDS_PER_FILE = 500, 100
REVIEWS_PER_CARD = 4
ANSWERS = 300
DAY = 86400


def write_notes(folder: Path) -> None:
    folder.mkdir()
    for file in range(FILES):
        cards = (
            f"What is the derivative of $x^{{{n}}}$? #card\n- It is ${n} x^{{{n - 1}}}$.\n\n"
            for n in range(file * CARDS_PER_FILE, (file + 1) * CARDS_PER_FILE)
        )
        (folder / f"chapter {file}.md").write_text("".join(cards), "utf-8")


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
        database.sql.executemany(insert, rows)


def measure(port: int) -> dict[str, list[float]]:
    connection = HTTPConnection("127.0.0.1", port)
    times: dict[str, list[float]] = {}

    def timed(label: str, path: str, body: dict[str, Any] | None = None) -> Any:
        started = time.perf_counter()
        if body is None:
            connection.request("GET", path)
        else:
            headers = {"Content-Type": "application/json"}
            connection.request("POST", path, json.dumps({"deck": "", **body}).encode(), headers)
        response = connection.getresponse()
        content = response.read()
        times.setdefault(label, []).append(1000 * (time.perf_counter() - started))
        assert response.status == 200, content
        return content if body is None else json.loads(content)

    reply = timed("first card", "/api/next", {})
    for turn in range(ANSWERS):
        card = reply["card"]
        answer = {"card": card["key"], "version": card["version"], "rating": turn % 4 + 1}
        reply = timed("save an answer, next card", "/api/answer", {**answer, "milliseconds": 900})
        assert reply["undo"] and reply["card"]["key"] != card["key"]
        if turn % 30 == 0:
            reply = timed("undo", "/api/undo", reply["undo"])
    timed("progress page", "/progress")
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        private = ("XDG_DATA_HOME", "XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
        with mock.patch.dict(os.environ, dict.fromkeys(private, scratch)):
            _run(Path(scratch, "notes"))


def _run(notes: Path) -> None:
    write_notes(notes)
    write_history(notes)
    command = [sys.executable, "-m", "gradeck", "study", str(notes), "--port", "0", "--no-browser"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = re.search(r"Studying (\S+) cards at \S+:(\d+)", server.stdout.readline())
            assert address
            print(f"study, {address[1]} cards: ready in {time.perf_counter() - started:.1f} s")
            for label, times in measure(int(address[2])).items():
                median, worst = statistics.median(times), max(times)
                print(f"  {label:26} median {median:6.1f} ms, worst {worst:6.1f} ms")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
