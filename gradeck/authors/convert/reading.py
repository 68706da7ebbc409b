"""Reads a master. Those of nbgrader, and files that only have solution markers, are read here."""

import ast
import doctest
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import decode_source
from itertools import combinations, groupby
from pathlib import Path
from typing import Any

from gradeck.authors.convert import markers
from gradeck.authors.convert.markers import CODE_PROMPT, TEXT_PROMPT, for_students, has_solution
from gradeck.authors.convert.master import (
    AUTOTEST,
    Cell,
    Master,
    Step,
    Test,
    as_points,
    as_prompt,
    call_function,
    identifier,
    steps_in,
    unique,
)
from gradeck.authors.convert.otter import Otter, otter_cells
from gradeck.errors import UserError
from grader.submission.cells import PLACE, is_notebook

_AUTOTEST_LINE = re.compile(r"(?m)^#+ *(HASHED )?AUTOTEST\b(.*)")
_DRAWN_ID = re.compile(r"cell-[0-9a-f]{16}")
"""What nbgrader's toolbar fills in, and no reader could tell apart."""


def read_master(path: Path) -> Master:
    try:
        text = decode_source(path.read_bytes())
        if not is_notebook(path.name):
            return _script(text)
        notebook = json.loads(text)
        cells = [
            Cell(raw["cell_type"], "".join(raw["source"]).replace("\r\n", "\n"), f"cell {n}", raw)
            for n, raw in enumerate(notebook["cells"], 1)
        ]
        kernel = notebook.get("metadata", {}).get("kernelspec", {})
    except OSError as error:
        raise UserError(f"It cannot be read: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise UserError(f"Its JSON is damaged at line {error.lineno}: {error.msg}.") from None
    except UnicodeDecodeError:
        raise UserError("It is not UTF-8 text. Save it again as that.") from None
    except (ValueError, SyntaxError, KeyError, TypeError, AttributeError):
        raise UserError("It is neither a notebook nor a Python script.") from None
    if (language := kernel.get("language", "python")).lower().rstrip("23") != "python":
        raise UserError(f"It is in {language}, and gradeck grades only Python.")
    master, otter = Master(), list(otter_cells(cells))
    is_otter = any(cell.kind == "boundary" for cell in otter)
    starter = list(Otter(master).read(otter) if is_otter else _nbgrader(master, cells))
    if not (is_otter or any(cell.nbgrader.get("grade") for cell in cells)):
        _find_tests(master)
    metadata = {"kernelspec": kernel} if kernel else {}
    notebook = {"cells": starter, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    master.starter = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
    return master


# nbgrader


def _nbgrader(master: Master, cells: list[Cell]) -> Iterator[dict[str, Any]]:
    asked = ""
    for cell in cells:
        meta, where, is_code = cell.nbgrader, cell.where, cell.kind == "code"
        prompt = CODE_PROMPT if is_code else TEXT_PROMPT
        is_answer = bool(meta.get("solution")) or has_solution(cell.text, where)
        is_whole = meta.get("solution") and not markers.has_region(cell.text, where)
        text = prompt if is_whole else for_students(cell.text, where, prompt)
        code, given = cell.text, text
        taken = [*master.questions, *(test.name for test in master.tests)]
        place, test = str(meta.get("grade_id") or where), None
        name = unique(identifier(where if _DRAWN_ID.fullmatch(place) else place), taken)
        if meta.get("task") or (meta.get("grade") and (meta.get("solution") or not is_code)):
            question = {"points": as_points(meta.get("points", 0), where)}
            found = (
                {"prompt": as_prompt(text)}
                if meta.get("task")
                else {"prompt": asked, "cell": place}
            )
            scheme = markers.mark_scheme(cell.text, where)
            rubric = {"rubric": {scheme: question["points"]}} if scheme else {}
            master.questions[name] = question | found | rubric
        elif meta.get("grade"):
            test = Test(name, where, as_points(meta.get("points", 0), where), place)
            test.may_give_points = True
            code = _AUTOTEST_LINE.sub(_autotests, cell.text)
            given = for_students(code, where, prompt)
            test.is_hidden = given != code
            if re.search(r"(?m)^[ \t]+#+ *(HASHED )?AUTOTEST\b", code):
                test.problem = "it has an AUTOTEST line inside a block"
            master.tests.append(test)
        if is_code:
            is_locked = bool(test or meta.get("locked"))
            master.add(
                code,
                given or "pass",
                where,
                is_answer and not test,
                is_locked=is_locked,
                test=test,
            )
            if test and test.is_hidden and not _leans_on_secrets(master.steps_of(test)):
                test.visible = list(steps_in(given, where, test=test))
        elif not is_answer:
            asked = as_prompt(text)
        known = ("grade", "grade_id", "locked", "points", "schema_version", "solution", "task")
        kept = {key: meta[key] for key in known if key in meta}
        yield cell.for_starter(text, **({"nbgrader": kept} if kept else {}))


def _leans_on_secrets(steps: list[Step]) -> bool:
    """Whether a test's hidden part sets what its visible part reads, which alone may then fail."""
    return any(
        step.reads & (secret.statement.sets | secret.statement.changes)
        for secret, step in combinations(steps, 2)
        if secret.is_secret and not step.is_secret
    )


def _autotests(line: re.Match[str]) -> str:
    """Each gets its expected value once the master has run. That of a hashed one is hidden."""
    snippets = filter(None, map(str.strip, line[2].split(";")))
    calls = (f"summary({snippet})" + "  # IGNORE" * bool(line[1]) for snippet in snippets)
    return "\n".join([AUTOTEST, *calls])


# Scripts, and notebooks with no tool's metadata


def _script(text: str) -> Master:
    """It may be cut into cells by `# %%`, with nbgrader's metadata as Jupytext writes it."""
    master, line = Master(), 1
    if not re.search(r"(?m)^# %%.*\bnbgrader=", text):
        master.starter = for_students(text, "The script", CODE_PROMPT)
        master.add(text, master.starter, "", is_locked=True)
        kinds = [kind for _, kind, _ in markers.regions(text, "The script")]
        for step in master.steps:
            first = step.statement.line - 1 + step.statement.in_main
            own = set(kinds[first : first + step.code.count("\n") + 1])
            step.where = f"line {first + 1}"
            step.is_solution = not step.in_starter and (
                "solution" in own or "hidden tests" not in own
            )
            step.is_secret = step.is_secret and not step.is_solution
        _find_tests(master)
        return master
    cells, headers = [], []
    for part in re.split(r"(?m)^(?=# %%)", text):
        header, _, body = part.partition("\n") if part.startswith("# %%") else ("", "", part)
        meta = json.JSONDecoder().raw_decode(header.partition("nbgrader=")[2] or "{}")[0]
        cells.append(Cell("code", body, f"line {line}", {"metadata": {"nbgrader": meta}}))
        headers.append(f"{header}\n" * bool(header))
        if meta.get("grade") and "grade_id" in meta:
            headers[-1] += f"{PLACE} {meta['grade_id']}\n"
        line += part.count("\n")
    bodies = ("".join(cell["source"]).rstrip("\n") + "\n\n" for cell in _nbgrader(master, cells))
    master.starter = "".join(header + body for header, body in zip(headers, bodies, strict=True))
    for question in master.questions.values():
        if "cell" in question:
            question |= {"marker": f'"{question.pop("cell")}"', "until": "# %%"}
    return master


def _find_tests(master: Master) -> None:
    """Each `test_` function is a test of one point, and so is each run of asserts."""

    def is_test(step: Step) -> bool:
        return isinstance(step.node, ast.FunctionDef) and step.node.name.startswith("test")

    def group(step: Step) -> object:
        if step.is_solution or step.statement.is_definition or step.reads & functions:
            return step if is_test(step) and not step.is_solution else None
        return step.statement.cell, step.is_secret, step.where if "cell" in step.where else ""

    if not any(step.is_solution for step in master.steps):
        raise UserError("It marks no solution, as `### BEGIN SOLUTION` and `### END SOLUTION` do.")
    for step in (step for step in master.steps if step.statement.error and step.has_assert):
        raise UserError(f"{step.where}: a test is not valid Python. Mend it.")
    functions = {name for step in master.steps if is_test(step) for name in step.statement.sets}
    calls = [s for s in master.steps if s.reads & functions and not s.statement.is_definition]
    master.steps = [step for step in master.steps if step not in calls]
    for key, found in [(key, list(found)) for key, found in groupby(master.steps, group)]:
        steps = found[: 1 + max((n for n, s in enumerate(found) if s.has_assert), default=-1)]
        if isinstance(key, Step):
            steps, name = found, min(key.statement.sets)
        elif key and steps:
            steps = steps[next(n for n, step in enumerate(steps) if step.has_assert) :]
            name = identifier(steps[0].where)
        else:
            continue
        test = Test(unique(name, [t.name for t in master.tests]), steps[0].where, 1)
        test.is_hidden = any(step.is_secret for step in steps)
        master.tests.append(test)
        for step in steps:
            step.test = test
        call_function(master, test)
    definitions = [s for s in master.steps if s.is_solution and s.statement.is_definition]
    for step in definitions:
        _add_examples(master, step)
    if master.tests:
        master.notes.append("The file gives no points, so each test has 1.")
    else:
        for step in definitions:
            name = min(step.statement.sets)
            master.questions[name] = {
                "points": 1,
                "prompt": f"Is {name} right?",
                "marker": step.code.partition("(")[0],
            }


def _add_examples(master: Master, definition: Step) -> None:
    """The `>>>` examples in a docstring are a test too."""
    assert isinstance(definition.node, ast.FunctionDef | ast.ClassDef)
    lines = []
    with suppress(ValueError):  # they are only prose, then
        for example in doctest.DocTestParser().get_examples(
            ast.get_docstring(definition.node) or ""
        ):
            if example.want and not (example.exc_msg or example.options):
                lines.append(f"assert shown({example.source.strip()}) == {example.want.strip()!r}")
            elif not example.want:
                lines.append(example.source)
    if any(line.startswith("assert") for line in lines):
        name = unique(f"{definition.node.name}_examples", [test.name for test in master.tests])
        master.tests.append(test := Test(name, definition.where, 1))
        code = "\n".join(["from gradeck.testing import shown", *lines])
        master.add(code, "", definition.where, test=test)
