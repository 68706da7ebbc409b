"""A receipt means that the work is on disk."""

import io
import itertools
import random
import resource
import sqlite3
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException

import psutil

from gradeck.classroom.storage.opening import open_database
from gradeck.courses import builtin_root
from tests.classroom.classes import wait_until
from tests.classroom.server.running import RIGHT, work, write_course

SERVE = ("serve", "--roster", "students.csv", "--course", "course", "--port", "0", "-j", "1")


def test_killed_at_random_moments_it_keeps_and_grades_all_that_it_acknowledged(new_server):
    server = new_server('counts = "last"', [f"S{number}" for number in range(12)]).start()
    students, rng = [server.student() for _ in range(12)], random.Random(8)
    acknowledged, stop = {student: {} for student in students}, threading.Event()

    def keep_sending(student):
        for number in itertools.count():
            code, reply = work(f"2 * x + {number % 2}", (student.number, number)), None
            while not (reply and reply.status in (200, 201)):
                time.sleep(0.03)
                with suppress(OSError, HTTPException):
                    reply = student.upload(code)
                if stop.is_set() and reply and reply.status == 429:
                    return
            acknowledged[student][reply.json["receipt"]] = code
            if stop.is_set():
                return

    with ThreadPoolExecutor(len(students)) as threads:
        senders = [threads.submit(keep_sending, student) for student in students]
        try:
            for last in (False, False, False, True):
                before = sum(map(len, acknowledged.values()))
                wait_until(lambda before=before: sum(map(len, acknowledged.values())) > before)
                time.sleep(rng.uniform(0, 0.15))
                helpers = psutil.Process(server.process.pid).children(recursive=True)
                server.kill()
                if last:
                    stop.set()
                server.start()
                wait_until(lambda helpers=helpers: not any(map(_is_alive, helpers)))
        finally:
            stop.set()
        for sender in senders:
            sender.result()

    gradebook = server.gradebook()
    archive = zipfile.ZipFile(io.BytesIO(server.instructor.get("/class/attempts.zip").content))
    for student, sent in acknowledged.items():
        assert [receipt["receipt"] for receipt in student.receipts()] == list(sent)
        for number, code in enumerate(sent.values(), 1):
            path = f"{student.name} ({student.number}) attempt {number}/twice.py"
            assert archive.read(path).decode() == code
        assert gradebook[student.number]["score"] == ("12" if len(sent) % 2 else "0")
        assert student.result(student.receipts()[0])["score"] == 12


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_commits_wait_for_the_disk(tmp_path):
    """What a power cut would lose, a killed process does not show."""
    with open_database(tmp_path) as database:
        assert database.run("PRAGMA synchronous") == [(2,)]  # FULL


def test_with_a_full_disk_there_is_no_receipt_and_later_all_is_well(new_server):
    server = new_server().start()
    student, pid = server.student(), server.process.pid
    usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    student.hand_in(f"import time\n{work('time.sleep(0.05) or 2 * x')}")
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (10_000, usual[1]))
    refusal = student.upload(RIGHT)
    assert (refusal.status, len(student.receipts())) == (503, 1)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)
    assert student.hand_in(RIGHT)["attempt"] == 2
    assert server.gradebook()[1]["score"] == "12"
    server.process.terminate()
    assert server.process.wait() == 0


def test_a_folder_is_not_shared_between_servers_courses_classes_or_versions(new_server, gradeck):
    server = new_server().start("-e", "twice")
    server.student().hand_in(RIGHT)
    assert "Another `gradeck serve`" in gradeck(*SERVE, status=2).stderr
    taken = gradeck(*SERVE, "--data", "other", "--port", server.port, status=2)
    assert "Cannot listen" in taken.stderr
    server.kill()
    assert "is for the course 't'" in gradeck(*SERVE, "--course", builtin_root(), status=2).stderr
    (server.folder / "other.csv").write_text("id,name\n77,Eve\n")
    assert "none of this class's ids" in gradeck(*SERVE, "--roster", "other.csv", status=2).stderr

    path = server.folder / "class-data" / "class.sqlite"
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        database.execute("PRAGMA user_version = 3")
    before = path.read_bytes()
    assert "a newer gradeck" in gradeck(*SERVE, status=2).stderr
    assert path.read_bytes() == before


def test_it_does_not_start_on_a_faulty_course(gradeck, tmp_path):
    assert "holds no class" in gradeck("serve", status=2).stderr
    course = write_course(tmp_path / "course")
    (tmp_path / "students.csv").write_text("name\nAda\n")
    (course / "solutions/checks/twice.py").write_text("TASKS = (")
    assert "twice.py" in gradeck(*SERVE, status=2).stderr
    (course / "solutions/twice.py").unlink()
    assert "not a handout" in gradeck(*SERVE, status=2).stderr
    assert not (tmp_path / "tokens.csv").exists()
