"""Real processes are killed part of the way through a class."""

import os
import subprocess
import sys

import psutil
import pytest
from distributed import LocalCluster

from gradeck.classroom.storage.opening import DATABASE_NAME
from tests.classroom.classes import doubling, results, scores, slow_class, wait_until, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grade needs the sandbox")

SIZE = 14
EXPECTED = {f"s{n:02}": 0 if n % 2 else 4 for n in range(SIZE)}


@pytest.fixture
def midway(tmp_path, course):
    """Starts `grade`, and returns its process once a result has been stored."""
    write(tmp_path / "class", slow_class(SIZE))
    log = tmp_path / "out" / f"{DATABASE_NAME}-wal"
    (tmp_path / "temporary").mkdir()

    def start(*options):
        command = ["grade", "class", "-o", "out", "--course", course, "-j", "2", *options]
        process = psutil.Popen(
            [sys.executable, "-m", "gradeck", *command],
            cwd=tmp_path,
            env={**os.environ, "TMPDIR": str(tmp_path / "temporary")},
            stdout=subprocess.DEVNULL,
        )
        wait_until(lambda: log.exists() and log.read_bytes().count(b'"tasks"') > 2)
        return process

    return start


def scratch_folders(tmp_path):
    return list((tmp_path / "temporary").glob("gradeck-*"))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("signal", [2, 9], ids=["interrupted", "killed"])
def test_a_stopped_run_leaves_no_process_and_resumes(gradeck, tmp_path, course, midway, signal):
    process = midway()
    family = process.children(recursive=True)
    assert scratch_folders(tmp_path)
    process.send_signal(signal)
    assert process.wait() != 0
    wait_until(lambda: all(map(has_ended, family)))
    assert not scratch_folders(tmp_path)
    assert "unchanged" in gradeck("grade", "class", "-o", "out", "--course", course).stdout
    assert scores(tmp_path / "out") == EXPECTED


def test_a_second_run_into_the_same_folder_is_refused(gradeck, tmp_path, course, midway):
    process = midway()
    process.suspend()
    second = gradeck("grade", "class", "-o", "out", "--course", course, status=2)
    process.resume()
    assert "Another `gradeck grade`" in second.stderr
    assert process.wait() == 0
    assert scores(tmp_path / "out") == EXPECTED


@pytest.mark.parametrize("generation", [1, 2], ids=["judges", "parents of workers"])
def test_killed_helpers_of_the_run_cost_nobody(tmp_path, midway, generation):
    process = midway()
    victims = [process]
    for _ in range(generation):
        victims = [child for victim in victims for child in victim.children()]
    assert len(victims) == 2
    for victim in victims:
        victim.kill()
    assert process.wait() == 0
    assert scores(tmp_path / "out") == EXPECTED
    wait_until(lambda: not scratch_folders(tmp_path))


def test_work_that_always_ends_its_judge_is_reported_and_not_marked(gradeck, tmp_path, course):
    write(tmp_path / "class", {"a.py": doubling("666"), "b.py": doubling()})
    gradeck("grade", "class", "-o", "out", "--course", course, "-j", "1")
    first, second = results(tmp_path / "out").values()
    assert "The grader failed 3 times" in first["problem"]
    assert second["score"] == 4


def test_work_that_ends_the_parent_of_its_worker_spoils_nobody_elses(gradeck, tmp_path, course):
    ending = "import os\n" + doubling("os.kill(os.getppid(), 9)")
    write(tmp_path / "class", {"a.py": ending, "b.py": doubling()})
    gradeck("grade", "class", "-o", "out", "--course", course, "-j", "1", "--no-sandbox")
    assert scores(tmp_path / "out") == {"a": 0, "b": 4}


def test_a_cluster_that_loses_a_worker(tmp_path, midway):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=tmp_path / "dask",
    ) as cluster:
        process = midway("--cluster", cluster.scheduler_address)
        assert not process.children()
        psutil.Process(cluster.workers[0].pid).kill()
        assert process.poll() is None
        assert process.wait() == 0
    assert scores(tmp_path / "out") == EXPECTED
