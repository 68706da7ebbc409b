"""A real server process on loopback, and visitors to it."""

import csv
import io
import json
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from http.client import HTTPConnection

from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from benchmarks.cohort.downloads import zipped
from gradeck.student.handin.protocol import TOKEN
from tests.classroom.classes import wait_until, write

SETTINGS = 'id = "t"\ntitle = "Doubling"\nexercises = ["twice"]\n'
CHECKS = """\
from gradeck import Check, Task

small = Check("small", lambda rng: {"x": rng.random()})
large = Check("large", lambda rng: {"x": 10 + rng.random()})
TASKS = [Task("double", 12, [small, large])]
"""


def work(answer="2 * x", note=""):
    return f"def double(x):  # {note}\n    return {answer}\n"


RIGHT, PARTLY, WRONG = work(), work("2 * x if x < 5 else 0.0"), work("3 * x")
"""They score 12, 8 and 0."""


def write_course(folder, policy=""):
    files = {
        "exercises/course.toml": f"{SETTINGS}[submissions]\n{policy}",
        "exercises/twice.py": "def double(x):\n    raise NotImplementedError\n",
        "solutions/twice.py": RIGHT,
        "solutions/checks/twice.py": CHECKS,
    }
    return write(folder, files)


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def form(visitor, path):
    """The hidden fields that a browser would send back."""
    found = re.findall(r'name="(seen|work|replaces)" value="([^"]*)"', visitor.get(path).text)
    return dict(found)


def query(assignment):
    return f"?assignment={assignment}" if assignment else ""


@dataclass
class Reply:
    status: int
    headers: object
    content: bytes

    @property
    def text(self):
        return self.content.decode()

    @property
    def json(self):
        return json.loads(self.content)


class Server:
    def __init__(self, folder, policy="", students=("Ada", "Bo", "Cy")):
        self.folder, self.port, self.process = folder, 0, None
        self.course = write_course(folder / "course", policy)
        self.write_roster(students)
        self._unused = iter(range(1, len(students) + 1))

    def write_roster(self, names):
        with (self.folder / "students.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "name"), *enumerate(names, 1)])

    def start(self, *options, bare=False):
        """`bare` names neither the roster nor the course."""
        command = [sys.executable, "-P", "-m", "gradeck", "serve", "-j", "1"]
        command += [] if bare else ["--roster", "students.csv", "--course", "course"]
        command += ["--port", str(self.port), *options]
        earlier = len(self.log)
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        wait_until(lambda: "Ctrl+C" in self.log[earlier:] or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.port = int(re.search(r"Serving at http://127.0.0.1:(\d+)", self.log[earlier:])[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.instructor = Visitor(self, TOKEN.findall(self.log)[0])
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @property
    def log(self):
        path = self.folder / "log"
        return path.read_text("utf-8") if path.exists() else ""

    def student(self, number=None):
        """By default, one whom no test has used yet."""
        number = number or next(self._unused)
        row = rows((self.folder / "tokens.csv").read_bytes())[number - 1]
        return Visitor(self, row["token"], number, row["name"])

    def gradebook(self, assignment=None):
        """By id, once everything is graded."""
        page = f"/class{query(assignment)}"
        wait_until(lambda: "waiting to be graded" not in self.instructor.patient(page).text)
        sheet = self.instructor.get(f"/class/grades.csv{query(assignment)}").content
        return {int(row["id"]): row for row in rows(sheet)}

    def term(self):
        """Each student's marks and total, as in `"9 EX 9/12"`, once everything is graded."""
        wait_until(lambda: "waiting to be" not in self.instructor.patient("/class/term.csv").text)
        sheet = rows(self.instructor.get("/class/term.csv").content)
        marks = {
            row["student"]: (" ".join([*row.values()][2:-3]), row["max_total"]) for row in sheet
        }
        return {name: "/".join(pair) for name, pair in marks.items()}


class Visitor:
    """Sends its token as a header or, after `sign_in`, a cookie as a browser would."""

    def __init__(self, server, token=None, number=None, name=None):
        self.server, self.token, self.number, self.name = server, token, number, name
        self.cookie = self.form_key = None

    def request(self, method, path, body=None, headers=None):
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        sent = {**({"Cookie": self.cookie} if self.cookie else sent), **(headers or {})}
        connection = HTTPConnection("127.0.0.1", self.server.port, timeout=60)
        try:
            connection.request(method, path, body, sent)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path):
        return self.request("GET", path)

    def patient(self, path):
        """For polling, at a pace that the rate limit allows."""
        time.sleep(0.2)
        reply = self.get(path)
        assert reply.status == 200, reply.text
        return reply

    def post(self, path, files=(), headers=None, **fields):
        values = MultiDict({"form_key": self.form_key or "", **fields})
        for name, content in files:
            values.add("work", FileStorage(io.BytesIO(content), name))
        boundary, body = encode_multipart(values)
        kind = {"Content-Type": f'multipart/form-data; boundary="{boundary}"'}
        return self.request("POST", path, body, {**kind, **(headers or {})})

    def upload(self, code, assignment=None, name="twice.py"):
        return self.request("POST", f"/api/attempts{query(assignment)}", zipped({name: code}))

    def hand_in(self, *work):
        reply = self.upload(*work)
        assert reply.status == 201, reply.text
        return reply.json

    def receipts(self, assignment=None):
        return self.get(f"/api/attempts{query(assignment)}").json["attempts"]

    def result(self, receipt):
        path = f"/api/attempts/{receipt['receipt']}"
        wait_until(lambda: self.patient(path).json["result"])
        return self.get(path).json["result"]

    def open_page(self, path="/"):
        reply = self.get(path)
        self.cookie = reply.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        self.form_key = re.search(r'name="form_key" value="(\w+)"', reply.text)[1]
        return self

    def sign_in(self):
        browser = Visitor(self.server, None, self.number, self.name).open_page()
        reply = browser.post("/sign-in", token=self.token)
        assert reply.status == 303, reply.text
        browser.cookie = reply.headers["Set-Cookie"].partition(";")[0]
        return browser.open_page("/" if self.number else "/class")


def reply(handler, status, content=b"", **headers):
    """Answers a request to the `listener` fixture."""
    handler.send_response(status)
    for name, value in {**headers, "Content-Length": len(content)}.items():
        handler.send_header(name, str(value))
    handler.end_headers()
    handler.wfile.write(content)
