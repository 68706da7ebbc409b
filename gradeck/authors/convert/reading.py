"""Reads the masters of nbgrader and otter-grader, and files that only have solution markers."""

import ast
import doctest
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.util import decode_source
from itertools import combinations, groupby, takewhile
from pathlib import Path
from typing import Any

import yaml

from gradeck.authors.convert import markers
from gradeck.authors.convert.markers import CODE_PROMPT, TEXT_PROMPT, for_students, has_solution
from gradeck.authors.convert.master import (
    AUTOTEST,
    Master,
    Step,
    Test,
    identifier,
    steps_in,
    unique,
)
from gradeck.errors import UserError
from grader.submission.cells import PLACE, is_notebook

_BOUNDARY = re.compile(
    r"#\s+(?:(begin|end)\s+(question|solution|tests|prompt)|assignment\s+config)", re.I
)
_FENCED = re.compile(r"(?ms)^```otter\s*\n(.*?)^```[ \t]*$")
_OLD_BLOCK = re.compile(r"(?ms)^```\s*\nBEGIN (QUESTION|ASSIGNMENT)\s*\n(.*?)^```[ \t]*$")
_OLD_TEST = re.compile(
    r"""\s*(#+\s*(hidden\s*)?test\s*#*[ \t]*\n|["']+\s*#\s*BEGIN TEST CONFIG)""", re.I
)
_OLD_ANSWER = re.compile(r"(?mi)^(<strong>|\*\*)solution:?(</strong>|\*\*)")
_TEST_CONFIG = re.compile(
    r"(?is)\A[^\n]*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*", re.M
)
_AUTOTEST_LINE = re.compile(r"(?m)^#+ *(HASHED )?AUTOTEST\b(.*)")
_DRAWN_ID = re.compile(r"cell-[0-9a-f]{16}")
"""What nbgrader's toolbar fills in, and no reader could tell apart."""
_KEPT_METADATA = ("tags", "editable", "deletable", "slideshow")
_OTTER_END = "<!-- END QUESTION -->"
_OTTER_PROMPT = "_Type your answer here, replacing this text._"


@dataclass(frozen=True)
class _Cell:
    kind: str
    text: str
    where: str
    raw: dict[str, Any] = field(default_factory=dict)

    @property
    def nbgrader(self) -> dict[str, Any]:
        return dict(self.raw.get("metadata", {}).get("nbgrader") or {})

    def for_starter(self, text: str, **metadata: Any) -> dict[str, Any]:
        """Only what is known to hold no solution: no outputs, and little metadata."""
        old = self.raw.get("metadata", {})
        metadata = {key: old[key] for key in _KEPT_METADATA if key in old} | metadata
        cell = {"cell_type": self.kind, "metadata": metadata, "source": text.splitlines(True)}
        pictures = {n: p for n, p in (self.raw.get("attachments") or {}).items() if n in text}
        if self.kind == "code":
            return cell | {"execution_count": None, "outputs": []}
        return cell | ({"attachments": pictures} if pictures else {})


def read_master(path: Path) -> Master:
    try:
        text = decode_source(path.read_bytes())
        if not is_notebook(path.name):
            return _script(text)
        notebook = json.loads(text)
        cells = [
            _Cell(raw["cell_type"], "".join(raw["source"]).replace("\r\n", "\n"), f"cell {n}", raw)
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
    master, otter = Master(), list(_otter_cells(cells))
    is_otter = any(cell.kind == "boundary" for cell in otter)
    starter = list(_Otter(master).read(otter) if is_otter else _nbgrader(master, cells))
    if not (is_otter or any(cell.nbgrader.get("grade") for cell in cells)):
        _find_tests(master)
    metadata = {"kernelspec": kernel} if kernel else {}
    notebook = {"cells": starter, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    master.starter = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
    return master


def _prompt(text: str) -> str:
    return " ".join(re.sub(r"(?s)<!--.*?-->", "", text).split())[:400]


def _number(value: Any, where: str) -> float:
    try:
        if 0 <= float(value) < 1e6:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise UserError(f"{where}: {value!r} is not a number of points.")


# nbgrader


def _nbgrader(master: Master, cells: list[_Cell]) -> Iterator[dict[str, Any]]:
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
            question = {"points": _number(meta.get("points", 0), where)}
            found = (
                {"prompt": _prompt(text)} if meta.get("task") else {"prompt": asked, "cell": place}
            )
            scheme = markers.mark_scheme(cell.text, where)
            rubric = {"rubric": {scheme: question["points"]}} if scheme else {}
            master.questions[name] = question | found | rubric
        elif meta.get("grade"):
            test = Test(name, where, _number(meta.get("points", 0), where), place)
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
            asked = _prompt(text)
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
        cells.append(_Cell("code", body, f"line {line}", {"metadata": {"nbgrader": meta}}))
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
        _call_function(master, test)
    for step in [s for s in master.steps if s.is_solution and s.statement.is_definition]:
        _add_examples(master, step)
    if master.tests:
        master.notes.append("The file gives no points, so each test has 1.")
    else:
        for step in (s for s in master.steps if s.is_solution and s.statement.is_definition):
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


def _call_function(master: Master, test: Test) -> None:
    """A test that is only a function is called with what its parameters name."""
    steps = master.steps_of(test)
    if steps and isinstance(node := (last := steps[-1]).node, ast.FunctionDef):
        names = ["globals()" if a.arg == "env" else a.arg for a in node.args.args]
        call = f"{node.name}({', '.join(names)})"
        (step,) = steps_in(call, last.where, test=test, in_starter=False, is_secret=last.is_secret)
        master.steps.insert(master.steps.index(last) + 1, step)


# otter-grader


def _otter_cells(cells: list[_Cell]) -> Iterator[_Cell]:
    """In the present format, with each line that begins or ends a block as a cell of its own."""
    if any(cell.kind == "markdown" and _OLD_BLOCK.search(cell.text) for cell in cells):
        cells = list(_from_old_format(cells))
    for cell in cells:
        parts = _FENCED.split(cell.text) if cell.kind == "markdown" else [cell.text]
        for number, text in enumerate(parts):
            if (number % 2 or cell.kind == "raw") and _BOUNDARY.match(text.lstrip()):
                yield replace(cell, kind="boundary", text=text.lstrip())
            elif (text.strip() or len(parts) == 1) and not re.match(
                r"(?i)#+ *ignore *#*\s*$", text.partition("\n")[0]
            ):
                yield replace(cell, text=text)


def _from_old_format(cells: list[_Cell]) -> Iterator[_Cell]:
    """Before version 4, a question was a text cell, then the answer's cell, then its tests."""
    is_answer = False
    for cell in cells:
        block = _OLD_BLOCK.search(cell.text) if cell.kind == "markdown" else None
        is_test = cell.kind == "code" and _OLD_TEST.match(cell.text)
        kind = (
            "TESTS" if is_test else "SOLUTION" if is_answer or _OLD_ANSWER.search(cell.text) else ""
        )
        if block:
            header = "BEGIN QUESTION" if block[1] == "QUESTION" else "ASSIGNMENT CONFIG"
            yield _Cell("raw", f"# {header}\n{block[2]}", cell.where)
            yield replace(cell, text=_OLD_BLOCK.sub("", cell.text).strip())
        elif kind:
            yield from (
                _Cell("raw", f"# BEGIN {kind}", ""),
                cell,
                _Cell("raw", f"# END {kind}", ""),
            )
        else:
            yield cell
        is_answer = bool(block and block[1] == "QUESTION")


class _Otter:
    def __init__(self, master: Master) -> None:
        self._master, self._starter = master, list[dict[str, Any]]()
        self._question: dict[str, Any] = {}
        self._tests: list[tuple[Test, Any]] = []
        """Those of the question, each with any points of its own."""
        self._asked, self._where, self._has_prompt, self._place = "", "", False, 0
        self._compares, self._is_marked = True, False
        """Whether tests' outputs count, and whether this block marks its solution's lines."""
        self._seed: dict[str, Any] = {}

    def read(self, cells: list[_Cell]) -> list[dict[str, Any]]:
        block = ""
        for index, cell in enumerate(cells):
            if cell.kind == "boundary":
                block = self._boundary(cell)
                inside = takewhile(lambda other: other.kind != "boundary", cells[index + 1 :])
                self._is_marked = any(has_solution(other.text, other.where) for other in inside)
            elif block == "tests":
                self._test(cell)
            else:
                self._cell(cell, block)
        self._end_question()
        return self._starter

    def _boundary(self, cell: _Cell) -> str:
        match = _BOUNDARY.match(cell.text)
        assert match
        begins, block = (match[1] or "").lower() == "begin", (match[2] or "").lower()
        if not block:
            config = _config(cell.text, cell.where)
            self._master.files = list(map(str, config.get("files") or ()))
            self._seed = config["seed"] if isinstance(config.get("seed"), dict) else {}
            self._master.before_each_cell = _seeding(config)
            tests = config.get("tests")
            self._compares = not isinstance(tests, dict) or bool(tests.get("ok_format", True))
        elif block == "question":
            self._end_question()
            if begins:
                self._question, self._where = _config(cell.text, cell.where), cell.where
                if "name" not in self._question:
                    raise UserError(f"{cell.where}: the question has no name.")
        return block if begins and block != "question" else ""

    def _cell(self, cell: _Cell, block: str) -> None:
        name, where = str(self._question.get("name", "")), cell.where
        code = markers.without_ignored(cell.text, where)
        text = for_students(code, where, _OTTER_PROMPT)
        if cell.kind == "code":
            if variable := self._seed.get("variable"):
                value = self._seed.get("student_value")
                code = re.sub(rf"(?m)^(\s*{re.escape(variable)}\s*=).*", rf"\g<1> {value}", code)
            text = for_students(code, where, "...")
            if block == "solution" and not self._is_marked and not _is_unanswered(code):
                text = "..."
                self._master.notes.append(
                    f"{where} is in a solution block, and marks no line as the "
                    "solution. The starter leaves it all out."
                )
            self._seed_cell(where)
            code = re.sub(r"(?m)^.*# ?SEED[ \t]*$", "", code)  # students' notebooks lack these
            self._master.add(code, text, where, block == "solution" or has_solution(code, where))
        elif block == "solution" and "otter_include" not in cell.raw.get("metadata", {}).get(
            "tags", ()
        ):
            if self._has_prompt or not self._question.get("manual"):
                return
            text, self._has_prompt = _OTTER_PROMPT, True
        elif not block and name and not self._has_prompt:
            self._asked = self._asked or text
        self._has_prompt = self._has_prompt or block == "prompt"
        is_named = name and block in ("solution", "prompt")
        self._starter.append(
            cell.for_starter(text, **({"otter": {"name": name}} if is_named else {}))
        )

    def _seed_cell(self, where: str) -> None:
        self._master.add(self._master.before_each_cell, self._master.before_each_cell, where)

    def _test(self, cell: _Cell) -> None:
        if cell.kind != "code" or not cell.text.strip():
            return
        if not self._question:
            raise UserError(f"{cell.where}: a test must be inside a question.")
        first, header = (
            cell.text.lstrip().partition("\n")[0],
            _TEST_CONFIG.match(cell.text.lstrip()),
        )
        config = _config(header[1], cell.where) if header else {}
        is_hidden = bool(config.get("hidden", re.match(r"(?i)#.*\bhidden\b", first)))
        code = cell.text.lstrip()[
            header.end()
            if header
            else len(first) * (is_hidden or bool(_OLD_TEST.match(cell.text))) :
        ]
        place = str(self._question["name"])
        name = unique(
            identifier(f"{place}_{len(self._tests) + 1}"), [t.name for t in self._master.tests]
        )
        outputs = (
            o.get("text") or o.get("data", {}).get("text/plain", "")
            for o in cell.raw.get("outputs", ())
            if o.get("name") != "stderr" and o.get("output_type") != "display_data"
        )
        test = Test(
            name,
            cell.where,
            0,
            place,
            is_hidden,
        )
        test.output = "".join(map("".join, outputs)) if self._compares else None
        if not self._tests:
            self._seed_cell(cell.where)
        self._tests.append((test, config.get("points")))
        self._master.tests.append(test)
        self._master.add(
            markers.without_ignored(code, cell.where),
            "",
            cell.where,
            test=test,
            is_secret=is_hidden,
        )
        _call_function(self._master, test)
        self._place = len(self._starter)

    def _end_question(self) -> None:
        question, tests = self._question, [test for test, _ in self._tests]
        name, points = str(question.get("name")), question.get("points")
        if tests:
            for test, share in zip(
                tests, _shares(points, [own for _, own in self._tests], self._where), strict=True
            ):
                test.points = share
            if question.get("all_or_nothing"):
                whole = min(tests, key=lambda test: test.is_hidden)
                for test in (test for test in tests if test is not whole):
                    test.whole, whole.points, test.points = whole, whole.points + test.points, 0
            marker = _Cell("code", "", "").for_starter(f"{PLACE} {name}")
            self._starter.insert(self._place, marker)
        if question.get("manual") or (question and not tests and points):
            # A question with tests gives its points to them.
            worth = 0 if tests else _number(1 if points is None else points, self._where)
            asked = {"points": worth, "prompt": _prompt(self._asked), "cell": name}
            if start := max(self._asked.split("\n"), key=len).strip()[:80]:
                asked |= {"marker": start, "until": _OTTER_END}
            self._starter.append(_Cell("markdown", "", "").for_starter(_OTTER_END))
            self._master.questions[unique(identifier(name), self._master.questions)] = asked
        self._question, self._tests, self._asked, self._has_prompt = {}, [], "", False


def _is_unanswered(code: str) -> bool:
    return all(step.statement.is_placeholder or step.code == "..." for step in steps_in(code, ""))


def _seeding(config: dict[str, Any]) -> str:
    """The code that otter-grader runs before each cell."""
    match config:
        case {"seed": {"variable": str(name), "autograder_value": int(seed)}}:
            return f"{name} = {seed}"
        case {"generate": {"seed_variable": str(name), "seed": int(seed)}}:
            return f"{name} = {seed}"
        case {"generate": {"seed": int(seed)}}:
            return f"__import__('numpy').random.seed({seed}); __import__('random').seed({seed})"
    return ""


def _config(text: str, where: str) -> dict[str, Any]:
    try:
        config = yaml.safe_load(text) or {}
    except yaml.YAMLError:
        config = None
    if not isinstance(config, dict):
        raise UserError(f"{where}: its settings are not YAML of the form `name: q1`.")
    return config


def _shares(total: Any, own: list[Any], where: str) -> list[float]:
    """Tests with no points of their own share what is left of the question's."""
    if isinstance(total, dict):
        total = _number(total.get("each", 1), where) * len(own)
    if isinstance(total, list):
        if len(total) != len(own):
            raise UserError(f"{where}: it lists {len(total)} points for {len(own)} tests.")
        total, own = None, total
    given = sum(_number(points, where) for points in own if points is not None)
    left = (0 if given else 1) if total is None else _number(total, where) - given
    if left < -1e-9:
        raise UserError(f"{where}: its tests have more points than the question.")
    return [max(left, 0) / own.count(None) if points is None else float(points) for points in own]
