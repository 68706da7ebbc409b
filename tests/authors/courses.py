"""Small courses, written from the manual's own examples or from a dict of files."""

import re
from pathlib import Path
from textwrap import dedent

from grader.course.folder import load_course
from grader.submission.files import Submission

MANUAL = (Path(__file__).parents[2] / "docs" / "scenarios.md").read_text("utf-8")
EXAMPLES = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL))


def write_course(root, exercises, files=None, settings=""):
    examples = {path: code for path, code in EXAMPLES.items() if Path(path).stem in exercises}
    toml = f'id = "c"\ntitle = "C"\nexercises = {exercises}\n{settings}'
    for path, text in {"exercises/course.toml": toml, **(files or examples)}.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(dedent(text))
    return load_course(root)


def verdicts(grader, files, seed=None):
    work = Submission({path: dedent(text).encode() for path, text in files.items()})
    result = grader.check(work) if seed is None else grader.grade(work, seed)
    return {task.name: task for task in result.tasks}
