"""The files in released/ were written by the first release, and must always open whole."""

import json
import shutil
import time
from pathlib import Path

from fsrs import State

from gradeck.study.database import database_path, open_database
from gradeck.study.journal import JOURNAL, Journal, PastMistake

RELEASED = Path(__file__).with_name("released")
WRITTEN_AT = 1799078063


def test_reviews_suspensions_mistakes_and_solved_exercises_are_all_there(
    study, workspace, tmp_path, clock, ratings
):
    database_path().parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(RELEASED / "study.sqlite3", database_path())
    shutil.copy(RELEASED / "journal.json", workspace.folder / JOURNAL)
    vault = shutil.copytree(RELEASED / "vault", tmp_path / "vault")
    [stored] = json.loads((RELEASED / "journal.json").read_bytes())["courses"].values()
    assert workspace.journal() == Journal(
        [PastMistake(**m) for m in stored["mistakes"]], stored["solved"]
    )
    with open_database() as database:
        france = database.latest("488e8eb3f8e794df 0", WRITTEN_AT)
    assert france.schedule[1:] == (State.Review, None, 8.2956, 1.0, 1799856000.0)

    clock((WRITTEN_AT - time.time()) / 86400 + 12)
    server = study(vault)
    assert server.post("next")["counts"] == {"mistake": 0, "learning": 2, "review": 1, "new": 0}
    assert b"1 suspended" in server.request("/progress").content
    reply = study(cwd=workspace.folder).post("next")
    assert reply["drills"] == ["neuron"]
    # The mistake's own card was answered, and its lesson card was not.
    assert (reply["counts"]["mistake"], reply["counts"]["review"]) == (1, 1)
    assert ratings() == [3, 4, 3, 1, 4]
