"""Work that is shared with forks is done once, whatever becomes of them."""

import os
import sys
import time

import psutil
import pytest

from cards.cores import cores, shared, spare_cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def until_a_fork_has_ended():
    while not any(child.status() == "zombie" for child in psutil.Process().children()):
        time.sleep(0.005)


@pytest.mark.parametrize(
    ("files", "usable"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "20000 100000\n"}, 1),
        ({"cpu.max": "6400000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
    ],
)
def test_a_containers_quota_limits_the_cores(monkeypatch, tmp_path, files, usable):
    monkeypatch.setattr("cards.cores._CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cores() == usable
    assert spare_cores() < usable


@pytest.mark.parametrize("number", [1, 255, 256, 1000])
def test_each_item_is_done_once(number):
    assert sorted(shared(list, range(number), 3, lambda: None)) == list(range(number))


def test_the_share_of_a_fork_that_dies_is_done_again():
    parent = os.getpid()

    def work(items):
        return list(items) if os.getpid() == parent else os._exit(1)

    assert sorted(shared(work, range(9), 1, until_a_fork_has_ended)) == list(range(9))


def test_without_forks_the_work_is_still_done(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert sorted(shared(list, range(9), 2, lambda: None)) == list(range(9))


def test_an_error_leaves_no_process_behind():
    before = psutil.Process().children()
    with pytest.raises(ZeroDivisionError):
        shared(lambda items: time.sleep(600), range(9), 2, lambda: 1 / 0)
    assert psutil.Process().children() == before
