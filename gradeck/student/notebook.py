"""`gradeck.check()`: advice on the functions that a notebook has defined so far."""

import json
import sys
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path

from gradeck.courses import find_course
from gradeck.errors import UserError
from gradeck.student.checking import remember
from gradeck.student.judges import open_judge
from gradeck.student.report import SYMBOLS, details_text, plain_text, report_lines
from grader.course.folder import Course
from grader.results import Result, Verdict
from grader.submission.files import Submission, beside, read_work

_NAME = "this notebook.ipynb"
_COLOURS = {"green": "#2e9e4f", "red": "#e5484d", "dim": "gray"}
_ADVICE = "This is advice from the public cases, not a mark."


@dataclass(frozen=True, repr=False)
class Advice:
    result: Result
    course: Course

    def __repr__(self) -> str:
        return f"{plain_text(report_lines(self.result, self.course))}\n{_ADVICE}"

    def _repr_html_(self) -> str:
        rows = "".join(map(self._row, self.result.tasks))
        total = f"{self.result.score:g} of {self.result.max_score:g} points"
        return f"<table><tbody>{rows}</tbody></table><p>{total}. {_ADVICE}</p>"

    def _row(self, task: Verdict) -> str:
        symbol, colour = SYMBOLS[task.status]
        said = escape(task.message)
        if task.status not in ("passed", "todo"):
            more = escape(details_text(task, self.course))
            opened = " open" * bool(task.slips)
            said = f"<details{opened}><summary>{said}</summary><pre>{more}</pre></details>"
        cells = (
            f'<b style="color:{_COLOURS[colour]}" title="{task.status}">{symbol}</b>',
            f"<code>{escape(task.name)}</code>",
            f"{task.score:g}&nbsp;/&nbsp;{task.max_score:g}",
            said,
        )
        cell = '<td style="text-align:left;vertical-align:top">{}</td>'
        return f"<tr>{''.join(map(cell.format, cells))}</tr>"


def check(*exercises: str, course: str | Path | None = None, show_edit: bool = False) -> Advice:
    """Grades the cells run so far, as they would be graded if handed in. In a script, that script.

    With no `exercises`, those that have been started are shown. `show_edit` adds the edit that
    cures each slip, if the course allows that.
    """
    exercises = tuple(getattr(name, "__name__", str(name)) for name in exercises)
    chosen = find_course(None if course is None else Path(course), Path.cwd())
    cells, script = _cells_run(), sys._getframe(1).f_globals.get("__file__")
    if cells is not None:
        submission = _as_notebook(cells)
    elif script:
        submission = read_work(Path(script))
    else:
        raise UserError("gradeck.check() needs IPython, Jupyter or a script, to read your code.")
    with open_judge(chosen) as grader:
        result = grader.check(submission, exercises, show_edit=show_edit)
    remember(Path.cwd(), chosen, result)
    started = {task.exercise for task in result.tasks if task.file} or {result.tasks[0].exercise}
    shown = [task for task in result.tasks if exercises or task.exercise in started]
    advice = Advice(replace(result, tasks=tuple(shown)), chosen)
    if cells is None:
        print(advice)
    return advice


def _cells_run() -> list[str] | None:
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return list(shell.history_manager.input_hist_raw[1:]) if shell else None


def _as_notebook(cells: list[str]) -> Submission:
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    return beside(Path.cwd(), _NAME, json.dumps(notebook).encode())
