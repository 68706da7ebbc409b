"""Answers as students write them, kept apart from the course's own wrong implementations.

`answers/EXERCISE.txt` holds blocks. Each starts with `## FUNCTION VERDICT`, and may add a label.
The verdict is `right`, a mistake's id, or `unlisted` for a wrong answer that the course must not
name. A block is one of:

- the function's body, which gets the starter's parameters
- code that defines the function
- `@LABEL`, and lines `old => new` that edit that function's block with that label

A function's first block calls the student's other functions wherever it can.
"""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from gradeck.courses import find_course
from grader.submission.files import Submission

COURSE = find_course(None)


@dataclass(frozen=True)
class Answer:
    exercise: str
    task: str
    verdict: str
    label: str
    line: int
    code: str

    def __str__(self):
        return f"{self.exercise}.txt:{self.line}-{self.task}-{self.verdict}"


def read_answers(exercise):
    text = (Path(__file__).parent / "answers" / f"{exercise}.txt").read_text("utf-8")
    labelled = {}
    for block in re.finditer(r"^## (\w+) (\S+) ?(.*)\n((?:(?!## ).*\n)*)", text, re.MULTILINE):
        task, verdict, label, body = block.groups()
        if body.startswith("@"):
            base, *edits = body.strip().splitlines()
            body = edited(labelled[task, base[1:]], edits)
        labelled[task, label] = body
        line = text.count("\n", 0, block.start()) + 1
        yield Answer(exercise, task, verdict, label, line, defining(exercise, task, body))


def edited(body, edits):
    for edit in edits:
        old, _, new = (side.replace("\\n", "\n") for side in edit.partition(" => "))
        assert old in body, f"nothing to edit: {old}"
        body = body.replace(old, new)
    return body


def defining(exercise, task, body):
    if re.search(rf"^(def {task}\(|{task} = )", body, re.MULTILINE):
        return body
    starter = ast.parse(COURSE.starter(exercise).read_text("utf-8"))
    (function,) = (node for node in starter.body if getattr(node, "name", "") == task)
    parameters = ", ".join(parameter.arg for parameter in function.args.args)
    return f"def {task}({parameters}):\n{indent(body, '    ')}"


ANSWERS = [answer for exercise in COURSE.exercises for answer in read_answers(exercise)]
RIGHT = [answer for answer in ANSWERS if answer.verdict == "right"]
WRONG = [answer for answer in ANSWERS if answer.verdict != "right"]


def find(task, name):
    """The first answer to `task` with this label or verdict."""
    return next(a for a in ANSWERS if a.task == task and name in (a.label, a.verdict))


def workspace(*answers):
    """The whole course, with these answers, and the first right one for every other function."""
    chosen = {}
    for answer in RIGHT:
        chosen.setdefault(answer.task, answer)
    chosen.update({answer.task: answer for answer in answers})
    files = dict.fromkeys(COURSE.exercises, "import math\nimport numpy as np\n")
    for answer in chosen.values():
        files[answer.exercise] += f"\n{answer.code}"
    return Submission({f"{name}.py": code.encode() for name, code in files.items()})


def verdict_on(answer, result):
    return next(task for task in result.tasks if task.name == answer.task)
