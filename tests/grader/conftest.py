from dataclasses import replace
from textwrap import dedent

import pytest

from gradeck.courses import find_course
from grader.engine import Grader
from grader.limits import Limits
from grader.submission.files import Submission


def submission(files):
    """One script's text, or texts by path. Each starts with NumPy imported."""
    files = files if isinstance(files, dict) else {"work.py": files}
    return Submission(
        {
            path: text
            if isinstance(text, bytes)
            else f"import numpy as np\n{dedent(text)}".encode()
            for path, text in files.items()
        }
    )


@pytest.fixture(scope="package")
def grader():
    course = replace(
        find_course(None), limits=Limits(cpu_seconds=1, load_seconds=1.5, scratch_mb=1)
    )
    with Grader(course, "if-available") as opened:
        yield opened


@pytest.fixture
def check(grader):
    """The verdicts on one exercise, by function."""

    def run(exercise, files, seed=None):
        work = submission(files)
        if seed is None:
            result = grader.check(work, [exercise])
        else:
            result = grader.grade(work, seed, [exercise])
        return {task.name: task for task in result.tasks}

    return run
