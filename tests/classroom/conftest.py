import pytest

from tests.classroom.classes import write
from tests.classroom.server.running import Server

# The measure runs in the judge, so an answer of 666 stands for whatever may end that process.
CHECKS = """\
import os

from gradeck import Check, Measure, Task


def doubled(double, x):
    print("a course may print")
    result = double(x)
    if result == 666:
        os._exit(9)
    yield Measure("the result", result, 2 * x, within=1e-9)


TASKS = [Task("double", 4, [Check("numbers", lambda rng: {"x": rng.random()}, measure=doubled)])]
"""


@pytest.fixture
def course(tmp_path):
    """A course of one function, `double`, in `tmp_path / "course"`."""
    files = {
        "exercises/course.toml": 'id = "t"\ntitle = "T"\nexercises = ["twice"]\n',
        "exercises/twice.py": "def double(x):\n    raise NotImplementedError\n",
        "solutions/twice.py": "def double(x):\n    return 2 * x\n",
        "solutions/checks/twice.py": CHECKS,
    }
    return write(tmp_path / "course", files)


@pytest.fixture
def new_server(tmp_path):
    """Makes a server in `tmp_path` that is not yet started."""
    made = []

    def make(*args, **kwargs):
        made.append(Server(tmp_path, *args, **kwargs))
        return made[-1]

    yield make
    for server in made:
        server.kill()
        assert "Traceback" not in server.log
