"""An exercise that is shared among processes gives what one process would."""

import os
from functools import partial

from gradeck.authors import jobs
from grader.course.folder import load_course
from grader.errors import CourseError
from tests.classroom.classes import wait_until


def failing():
    yield "before the error"
    raise CourseError("the error")


def job(signal, has_problems, grader, exercise):
    """With a `signal`, the first step ends only when another process has taken the second."""

    def first():
        wait_until(lambda: not signal or signal.exists())
        yield from ["a problem", "a problem"] if has_problems else [[0, os.getpid()]]

    def second():
        if signal:
            signal.touch()
        yield [1, os.getpid()]

    yield from (first(), second(), iter([[2, 0]]))
    if has_problems:
        yield from (failing(), iter(["after the error"]))


def test_a_slow_exercise_is_shared_and_keeps_its_order(course, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "cores", lambda: 2)
    monkeypatch.setattr(jobs, "_SECONDS_PER_SHARE", 1e-9)

    def after_an_edit(signal, has_problems):
        with (course / "solutions" / "softplus.py").open("a") as reference:
            reference.write("\n")
        work = partial(job, signal, has_problems)
        [found] = jobs.for_each(work, "test", load_course(course), ["softplus"])
        return found

    assert after_an_edit(None, False)[0] == []
    problems, results = after_an_edit(tmp_path / "one", False)
    assert problems == [] and [step for step, _ in results] == [0, 1, 2]
    assert results[0][1] != results[1][1]
    problems, _ = after_an_edit(tmp_path / "two", True)
    assert problems == ["a problem", "before the error", "the error"]
