"""A course of two assignments, the second of which has written questions."""

import json

from tests.classroom.classes import write
from tests.classroom.server.running import CHECKS, RIGHT, write_course

SETTINGS = """\
id = "t"
title = "Doubling"
exercises = ["twice", "half"]

[submissions]
timezone = "UTC"
late_penalty = "25%"

[assignments.hw1]
exercises = ["twice"]
{hw1}

[assignments.hw2]
title = "Halving"
exercises = ["half"]
{hw2}

[questions.half.why]
points = 3
prompt = "Why is it exact?"
cell = "why"
rubric = {{ "Names base two" = 2, "Mentions underflow" = 1 }}
"""
REPORT = '[questions.hw2.report]\npoints = 1\nfile = "report.md"\n'
HALVE = "def halve(x):\n    return x / 2\n"
PAST, FUTURE = 'deadline = "2020-01-31 23:59"', 'deadline = "2999-01-31 23:59"'
DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501


def write_term(folder, hw1=PAST, hw2=FUTURE, more=""):
    """`double` has 12 points, `halve` 6 and `why` 3."""
    files = {
        "exercises/course.toml": SETTINGS.format(hw1=hw1, hw2=hw2) + more,
        "exercises/half.py": "def halve(x):\n    raise NotImplementedError\n",
        "solutions/half.py": HALVE,
        "solutions/twice.py": RIGHT,
        "solutions/checks/half.py": CHECKS.replace('"double", 12', '"halve", 6'),
    }
    return write(write_course(folder), files)


def answered(text, code=HALVE):
    """A notebook whose answer has a plot, and HTML that must not run."""
    script = "<script>document.title = 'ran'</script>"
    outputs = [{"data": {"image/png": DOT}}, {"data": {"text/html": script}}]
    cells = [
        {"cell_type": "code", "source": code},
        {"cell_type": "markdown", "source": f"{text} {script}", "metadata": {"tags": ["why"]}},
        {"cell_type": "code", "source": "", "metadata": {"tags": ["why"]}, "outputs": outputs},
    ]
    return json.dumps({"cells": cells})
