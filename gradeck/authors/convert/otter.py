"""Reads the masters of otter-grader, in its present format and its old one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

import yaml

from gradeck.authors.convert import markers
from gradeck.authors.convert.markers import for_students, has_solution
from gradeck.authors.convert.master import (
    Cell,
    Master,
    Test,
    as_points,
    as_prompt,
    call_function,
    identifier,
    steps_in,
    unique,
)
from gradeck.errors import UserError
from grader.submission.cells import PLACE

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
_OTTER_END = "<!-- END QUESTION -->"
_OTTER_PROMPT = "_Type your answer here, replacing this text._"


def otter_cells(cells: list[Cell]) -> Iterator[Cell]:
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


def _from_old_format(cells: list[Cell]) -> Iterator[Cell]:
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
            yield Cell("raw", f"# {header}\n{block[2]}", cell.where)
            yield replace(cell, text=_OLD_BLOCK.sub("", cell.text).strip())
        elif kind:
            yield from (
                Cell("raw", f"# BEGIN {kind}", ""),
                cell,
                Cell("raw", f"# END {kind}", ""),
            )
        else:
            yield cell
        is_answer = bool(block and block[1] == "QUESTION")


class Otter:
    def __init__(self, master: Master) -> None:
        self._master, self._starter = master, list[dict[str, Any]]()
        self._question: dict[str, Any] = {}
        self._tests: list[tuple[Test, Any]] = []
        """Those of the question, each with any points of its own."""
        self._asked, self._where, self._has_prompt, self._place = "", "", False, 0
        self._compares, self._is_marked = True, False
        """Whether tests' outputs count, and whether this block marks its solution's lines."""
        self._seed: dict[str, Any] = {}

    def read(self, cells: list[Cell]) -> list[dict[str, Any]]:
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

    def _boundary(self, cell: Cell) -> str:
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

    def _cell(self, cell: Cell, block: str) -> None:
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

    def _test(self, cell: Cell) -> None:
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
        call_function(self._master, test)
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
            marker = Cell("code", "", "").for_starter(f"{PLACE} {name}")
            self._starter.insert(self._place, marker)
        if question.get("manual") or (question and not tests and points):
            # A question with tests gives its points to them.
            worth = 0 if tests else as_points(1 if points is None else points, self._where)
            asked = {"points": worth, "prompt": as_prompt(self._asked), "cell": name}
            if start := max(self._asked.split("\n"), key=len).strip()[:80]:
                asked |= {"marker": start, "until": _OTTER_END}
            self._starter.append(Cell("markdown", "", "").for_starter(_OTTER_END))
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
        total = as_points(total.get("each", 1), where) * len(own)
    if isinstance(total, list):
        if len(total) != len(own):
            raise UserError(f"{where}: it lists {len(total)} points for {len(own)} tests.")
        total, own = None, total
    given = sum(as_points(points, where) for points in own if points is not None)
    left = (0 if given else 1) if total is None else as_points(total, where) - given
    if left < -1e-9:
        raise UserError(f"{where}: its tests have more points than the question.")
    return [max(left, 0) / own.count(None) if points is None else float(points) for points in own]
