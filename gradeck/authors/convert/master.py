"""What a master holds: a starter, statements, tests and written questions."""

import ast
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gradeck.authors.convert.markers import is_marker
from gradeck.errors import UserError
from grader.sandbox.worker.messages import Statement
from grader.submission.cells import read_source
from grader.submission.statements import statements

_KEPT_METADATA = ("tags", "editable", "deletable", "slideshow")
AUTOTEST = "from gradeck.testing import summary"
"""In a test that has this line, each bare call of `summary` must give the master's value."""


@dataclass(frozen=True)
class Cell:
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


@dataclass(eq=False)
class Test:
    name: str
    where: str
    points: float
    place: str = ""
    """Where it runs among the student's cells. With none, at the end."""
    is_hidden: bool = False
    visible: "list[Step] | None" = None
    """What students see of a test that is hidden in part."""
    output: str | None = None
    """What its last statement must show, if that is compared. "" if the master did not save it."""
    may_give_points: bool = False
    """Whether a number at its end is the points that it earns."""
    whole: "Test | None" = None
    """The test that has this one's points, where a question is all or nothing."""
    problem: str = ""
    """Why it cannot be carried over."""


@dataclass(eq=False)
class Step:
    """One top-level statement."""

    statement: Statement
    code: str
    where: str
    above: str = ""
    """The comments and blank lines before it."""
    is_solution: bool = False
    is_locked: bool = False
    """Whether students may not change it."""
    in_starter: bool = True
    is_secret: bool = False
    test: Test | None = None
    # The rest is known once it has run.
    sets: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    error: str = ""
    value: Any = None
    printed: str = ""
    opened: set[str] = field(default_factory=set)
    seconds: float = 0

    @cached_property
    def node(self) -> ast.stmt:
        return ast.Pass() if self.statement.error else ast.parse(self.code).body[0]

    @cached_property
    def reads(self) -> frozenset[str]:
        """With the `x` of `x += 1`, which the symbol table has only as set."""
        targets = (node.target for node in ast.walk(self.node) if isinstance(node, ast.AugAssign))
        updated = {target.id for target in targets if isinstance(target, ast.Name)}
        return self.statement.reads | (updated & (self.statement.sets | self.statement.changes))

    @property
    def has_assert(self) -> bool:
        return bool(re.search(r"(?m)^[^#\n]*\bassert", self.code))


@dataclass
class Master:
    starter: str = ""
    steps: list[Step] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)
    """As course.toml has them."""
    files: list[str] = field(default_factory=list)
    """Those that it lists for students."""
    before_each_cell: str = ""
    notes: list[str] = field(default_factory=list)

    def steps_of(self, test: Test) -> list[Step]:
        return [step for step in self.steps if step.test is test]

    def add(
        self, code: str, starter: str, where: str, is_answer: bool = False, **facts: Any
    ) -> None:
        """Adds a cell. What its `starter` lacks is a solution in an answer, and else a secret."""
        given = {step.code for step in steps_in(starter, where)}
        for step in steps_in(code, where, **facts):
            step.in_starter, step.is_solution = step.code in given, is_answer
            step.is_secret = step.is_secret or not (
                step.in_starter or is_answer or (step.test and not starter)
            )
            self.steps.append(step)


def steps_in(code: str, where: str, **facts: Any) -> Iterator[Step]:
    """As the grader reads a cell, so magics and shell commands are left out."""
    cell = json.dumps({"cells": [{"cell_type": "code", "source": code}]})
    source, done = read_source("cell.ipynb", cell.encode()), 0
    for statement in statements(source):
        text, first = statement.text, statement.line - 1
        above = [line for line in source.lines[done:first] if line.strip()[:1] in ("", "#")]
        done = first + text.count("\n") + 1
        if statement.in_main:
            text = textwrap.dedent(text.partition("\n")[2])
        if text != "pass":
            comments = "".join(f"{line.strip()}\n" for line in above if not is_marker(line))
            yield Step(statement, text, where, comments, **facts)


def as_prompt(text: str) -> str:
    return " ".join(re.sub(r"(?s)<!--.*?-->", "", text).split())[:400]


def as_points(value: Any, where: str) -> float:
    try:
        if 0 <= float(value) < 1e6:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise UserError(f"{where}: {value!r} is not a number of points.")


def call_function(master: Master, test: Test) -> None:
    """A test that is only a function is called with what its parameters name."""
    steps = master.steps_of(test)
    if steps and isinstance(node := (last := steps[-1]).node, ast.FunctionDef):
        names = ["globals()" if a.arg == "env" else a.arg for a in node.args.args]
        call = f"{node.name}({', '.join(names)})"
        (step,) = steps_in(call, last.where, test=test, in_starter=False, is_secret=last.is_secret)
        master.steps.insert(master.steps.index(last) + 1, step)


def identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_") or "unnamed"
    try:
        ast.parse(f"{name} = 0")
    except SyntaxError:  # a keyword, or a digit comes first
        return f"q_{name}"
    return name


def unique(name: str, taken: Any) -> str:
    return next(n for n in (name, *(f"{name}_{i}" for i in range(2, 999))) if n not in taken)
