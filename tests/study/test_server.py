import re
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException

from gradeck.study.database import database_path
from gradeck.study.journal import JOURNAL


def test_an_answer_outlives_a_kill_an_edit_a_move_and_another_way_of_starting(
    study, vault, tmp_path, ratings
):
    server = study(vault)
    card = server.next()
    assert "France" in card["front"] and "Paris" not in card["front"] and "Paris" in card["back"]
    server.rate(card, 4)
    server.kill()
    moved = vault.rename(tmp_path / "moved")
    note = moved / "facts.md"
    note.write_text(note.read_text().replace("What is the capital", "Which city is the capital"))
    for args, cwd in [([moved], tmp_path), (["facts.md"], moved)]:
        reply = study(*args, cwd=cwd).post("next")
        assert "derivative" in reply["card"]["front"] and reply["counts"]["new"] == 2
    assert ratings() == [4]


def test_a_kill_in_the_middle_of_answering_loses_no_answer_that_was_confirmed(
    study, vault, ratings
):
    server, confirmed = study(vault), 0
    card = server.next()
    with suppress(OSError, HTTPException):
        while True:
            card = server.rate(card, 1)["card"]
            confirmed += 1
            if confirmed == 10:
                threading.Timer(0.02, server.process.kill).start()
    assert confirmed >= 10 and len(ratings()) - confirmed in (0, 1)


def test_the_same_answer_sent_at_once_to_two_servers_counts_once(study, vault, ratings):
    servers = [study(vault), study(vault)]
    card = servers[0].next()
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda server: server.rate(card, 3), servers * 4))
    assert ratings() == [3]
    assert sum("undo" in reply for reply in replies) == 1
    assert all("derivative" in reply["card"]["front"] for reply in replies)


def test_foreign_and_malformed_requests_change_and_show_nothing(study, vault, ratings):
    server = study(vault)
    answer = {"deck": "", "card": server.next()["key"], "version": 0, "rating": 3}
    answer["milliseconds"] = 10**15
    foreign = [
        {"Host": "notes.example"},
        {"Origin": "https://notes.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{server.port + 1}"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    for headers in foreign:
        for path, body in [("/api/answer", answer), ("/api/next", answer), ("/progress", None)]:
            response = server.request(path, body, headers)
            assert response.status in (400, 403) and b"France" not in response.content
    assert server.request("/api/answer", answer, {"Content-Type": "text/plain"}).status == 415
    for fault in [{"rating": 5}, {"rating": "3"}, {"version": 2**70}, {"deck": None}]:
        assert server.request("/api/answer", {**answer, **fault}).status == 400
    assert server.request("/api/answer", []).status == 400
    assert server.request("/api/answer", {**answer, "card": "gone"}).status == 404
    assert server.request("/media/..%2Ffacts.md").status == 404
    assert server.request("/media/facts.md").status == 404
    assert ratings() == []
    assert server.request("/api/answer", answer).status == 200
    assert ratings() == [3]


def test_a_failed_write_is_reported_and_can_be_tried_again(study, vault, ratings):
    server = study(vault)
    card = server.next()
    answer = {"deck": "", "card": card["key"], "version": 0, "rating": 3, "milliseconds": 1}
    with closing(sqlite3.connect(database_path())) as sql:
        sql.execute(
            "CREATE TRIGGER full BEFORE INSERT ON reviews BEGIN SELECT raise(FAIL, 'no room'); END"
        )
        response = server.request("/api/answer", answer)
        assert response.status == 503 and b"no room" in response.content
        sql.execute("DROP TRIGGER full")
    assert server.next() == card
    server.rate(card, 3)
    assert ratings() == [3]


def test_the_end_of_the_day_says_what_is_left(study, vault):
    server = study(vault, "--new-per-day", 1)
    card = server.next()
    reply = server.rate(card, 4)
    assert reply["card"] is None
    assert f"due in {card['intervals'][3].removesuffix('d')} days" in reply["outlook"]
    assert "New cards waiting: 2" in reply["outlook"]


def test_what_cannot_start_says_why(gradeck, study, vault):
    assert "in use" in gradeck("study", vault, "--port", study(vault).port, status=2).stderr
    assert "65535" in gradeck("study", vault, "--port", 70000, status=2).stderr
    assert "missing" in gradeck("study", "missing", "--port", 0, status=2).stderr


def test_an_edit_while_studying_keeps_the_schedule_even_if_it_empties_the_note(study, vault):
    server, note = study(vault), vault / "facts.md"
    text = note.read_text()
    server.rate(server.next(), 4)
    note.write_text("")
    reply = server.post("next")
    assert reply["card"] is None and "no cards" in reply["outlook"]
    note.write_text(text.replace("What is the capital", "Which city is the capital"))
    (vault / "more.md").write_text("Who wrote Faust? #card\nGoethe\n")
    reply = server.post("next")
    assert reply["problem"] is None and reply["counts"]["new"] == 3


def test_notes_that_cannot_be_read_leave_the_cards_as_they_were(study, vault):
    server = study(vault)
    (vault / ".gradeck/ledger.tsv").write_text("# gradeck ledger, format 99\n")
    (vault / "more.md").write_text("Who wrote Faust? #card\nGoethe\n")
    reply = server.post("next")
    assert "before your edit" in reply["problem"] and reply["counts"]["new"] == 3


def test_the_cards_of_a_deleted_file_stop_coming(study, vault):
    server = study(vault / "facts.md")
    (vault / "facts.md").unlink()
    assert server.next() is None


def test_answers_to_a_deleted_note_still_count_but_not_for_other_notes(study, vault, tmp_path):
    def figures(server, query=""):
        page = server.request(f"/progress{query}").content.decode()
        return re.search(r'id="answers">(\d+)', page)[1], re.search(r"(\d+) new", page)[1]

    for path in (vault / "zoo" / "a.md", tmp_path / "other" / "a.md"):
        path.parent.mkdir()
        path.write_text(f"Who lives in {path.parent.name}? #card\nJumbo\n")
    server = study(vault)
    server.rate(server.next(), 4)
    (vault / "facts.md").unlink()
    assert figures(server) == figures(study(vault)) == ("1", "1")
    assert figures(server, "?deck=vault") == ("1", "1")
    assert figures(server, "?deck=vault::zoo") == figures(study(tmp_path / "other")) == ("0", "1")


def test_a_schedule_written_in_a_note_is_taken_in_while_studying(study, vault):
    server = study(vault)
    (vault / "old.md").write_text(
        "- Known long ago? #card\n  card-last-interval:: 30\n  card-repeats:: 4\n"
        "  card-ease-factor:: 2.5\n  card-next-schedule:: 2023-09-14T22:00:00.000Z\n  - Yes\n"
    )
    card = server.next()
    assert card["kind"] == "review" and "long ago" in card["front"]


def test_a_damaged_journal_is_named_on_a_page_that_still_works(study, workspace):
    server = study(cwd=workspace.folder)
    (workspace.folder / JOURNAL).write_text("{")
    page, reply = server.request("/"), server.post("next")
    assert page.status == 200 and b"<nav>" in page.content and b"is damaged" in page.content
    assert reply["card"] and "is damaged" in reply["problem"]
    assert study(cwd=workspace.folder).next()
    (workspace.folder / JOURNAL).unlink()
    assert server.post("next")["problem"] is None
    assert "text/html" in server.request("/nowhere").getheader("Content-Type")


def test_the_desired_retention_sets_the_intervals_and_stays(gradeck, study, vault):
    server = study(vault)
    usual = server.next()["intervals"]
    server.post("retention", percent=97)
    strict = server.next()["intervals"]
    assert int(strict[3].removesuffix("d")) < int(usual[3].removesuffix("d"))
    assert study(vault).next()["intervals"] == strict
    assert server.request("/api/retention", {"percent": 100}).status == 400
    study(vault, "--retention", "0.9")
    assert server.next()["intervals"] == usual
    assert "70 to 99" in gradeck("study", vault, "--retention", "nan", status=2).stderr


def test_a_mistake_brings_its_card_and_the_students_copy_of_its_lesson_card(study, workspace):
    lesson = workspace.folder / "backprop.md"
    lesson.write_text(lesson.read_text("utf-8").replace(" #card", " (mine) #card"), "utf-8")
    server = study(".", "--new-per-day", 0, cwd=workspace.folder)
    assert server.next() is None
    workspace.average_the_bias_gradient()
    workspace.check("backprop", status=1)
    own = server.next()
    assert "What went wrong" in own["front"]
    taught = server.rate(own, 4)["card"]
    assert "(mine)" in taught["front"]
    assert server.rate(taught, 4)["card"] is None
    workspace.check("backprop", status=1)
    assert server.next() is None
    workspace.solve("backprop")
    workspace.check("backprop")
    workspace.average_the_bias_gradient()
    workspace.check("backprop", status=1)
    assert server.next()["key"] == own["key"]


def test_a_mistake_dated_by_a_fast_clock_does_not_stay_first(study, workspace):
    workspace.average_the_bias_gradient()
    workspace.check("backprop", status=1)
    path = workspace.folder / JOURNAL
    path.write_text(path.read_text().replace('"made_at": ', '"made_at": 9'))
    server = study(cwd=workspace.folder)
    own = server.next()
    assert own["kind"] == "mistake" and server.rate(own, 4)["card"]["key"] != own["key"]


def test_a_course_without_cards_still_has_its_mistakes(gradeck, study, tmp_path):
    gradeck("course", "new", "course")
    (tmp_path / "course/exercises/softplus.md").write_text("No cards here.")
    shutil.rmtree(tmp_path / "course/solutions/mistakes")
    gradeck("init", "work", "--course", "course")
    work = tmp_path / "work"
    server = study(cwd=work)
    assert "no cards" in server.post("next")["outlook"]
    (work / "softplus.py").write_text(
        "import numpy\ndef softplus(z): return -numpy.logaddexp(0, z)"
    )
    gradeck("check", cwd=work, status=1)
    assert "What went wrong" in server.next()["front"]
    assert "1 card" in gradeck("deck", "--mistakes", cwd=work).stdout


def test_without_the_printed_key_nothing_is_shown_or_answered(study, vault, ratings):
    server, other = study(vault), study(vault)
    answer = {"deck": "", "card": server.next()["key"], "version": 0, "rating": 3}
    answer["milliseconds"] = 1
    key = server.prefix
    for server.prefix in ("", key[:-1], f"{key}0", other.prefix):
        for path, body in [
            ("/", None),
            ("/progress", None),
            ("/api/next", answer),
            ("/api/answer", answer),
        ]:
            response = server.request(path, body)
            assert response.status == 403
            assert key[1:].encode() not in response.content and b"France" not in response.content
    assert ratings() == []
