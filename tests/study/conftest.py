import json
import os
import re
import subprocess
import sys
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from gradeck.courses import find_course
from gradeck.study import journal
from gradeck.study.database import open_database

NOTES = """\
What is the capital of France? #card
Paris

What is the derivative of $x^2$? #card
$2x$

How many legs has a spider? #card
Eight
"""


class Study:
    """A running `gradeck study`, asked as its own page would ask."""

    def __init__(self, args, cwd, browser):
        command = [sys.executable, "-P", "-m", "gradeck", "study", "--port", "0"]
        command += [] if browser else ["--no-browser"]
        self.process = subprocess.Popen(
            [*command, *map(str, args)], cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8"
        )
        self.url = re.search(r"http://\S+", self.process.stdout.readline())[0]
        self.host = "127.0.0.1"
        self.port, self.prefix = urlsplit(self.url).port, urlsplit(self.url).path.rstrip("/")

    def request(self, path, body=None, headers=None):
        connection = HTTPConnection(self.host, self.port, timeout=30)
        headers = {"Content-Type": "application/json", **(headers or {})}
        method, payload = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, self.prefix + path, payload, headers)
        response = connection.getresponse()
        response.content = response.read()
        connection.close()
        return response

    def post(self, action, /, **body):
        response = self.request(f"/api/{action}", {"deck": "", **body})
        assert response.status == 200, response.content
        return json.loads(response.content)

    def rate(self, card, rating):
        fields = {"card": card["key"], "version": card["version"], "milliseconds": 1500}
        return self.post("answer", **fields, rating=rating)

    def next(self):
        return self.post("next")["card"]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture
def study(tmp_path):
    started = []

    def start(*args, cwd=tmp_path, browser=False):
        started.append(Study(args, cwd, browser))
        return started[-1]

    yield start
    for server in started:
        server.kill()


@pytest.fixture
def system(tmp_path_factory, monkeypatch):
    """Takes code that each later command runs first, to stand in for another computer."""
    folder = tmp_path_factory.mktemp("system")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return (folder / "sitecustomize.py").write_text


@pytest.fixture
def clock(system):
    """Sets the clock of later commands this many days ahead."""
    return lambda days: system(
        f"import time; real = time.time; time.time = lambda: real() + {days} * 86400"
    )


@pytest.fixture
def vault(tmp_path):
    folder = tmp_path / "vault"
    folder.mkdir()
    (folder / "facts.md").write_text(NOTES, "utf-8")
    return folder


@pytest.fixture
def ratings():
    """Every rating on disk, oldest first."""

    def read():
        with open_database() as database:
            return [rating for _, _, rating, _ in database.since(0)]

    return read


class Workspace:
    """A student's folder, in which they write the course's solutions or slips of them."""

    def __init__(self, folder, gradeck):
        gradeck("init", folder)
        self.folder = folder
        self.run = partial(gradeck, cwd=folder)

    def solve(self, exercise, to=None, slip=("", "")):
        code = find_course(None).reference(exercise).read_text("utf-8")
        assert slip[0] in code
        (self.folder / (to or f"{exercise}.py")).write_text(code.replace(*slip), "utf-8")

    def average_the_bias_gradient(self, to=None):
        self.solve("backprop", to, slip=("dZ.sum(axis=0)", "dZ.mean(axis=0)"))

    def check(self, exercise, status=0):
        return json.loads(self.run("check", "-e", exercise, "--json", status=status).stdout)

    def journal(self):
        return journal.read(self.folder, find_course(None))


@pytest.fixture
def workspace(tmp_path, gradeck):
    return Workspace(tmp_path / "work", gradeck)
