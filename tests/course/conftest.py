import pytest

from grader.engine import Grader
from tests.course.students import COURSE


@pytest.fixture(scope="package")
def grader():
    with Grader(COURSE, "none") as grader:
        yield grader
