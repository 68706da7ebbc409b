"""Writes an exercise's files: its checks, its hidden checks and its reference."""

import io
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gradeck.authors.convert.additions import Secret
from gradeck.authors.convert.checks import Function
from gradeck.authors.convert.markers import without_markers
from gradeck.authors.convert.master import Master, Step, Test, unique
from grader.authoring import Tolerance
from grader.submission.cells import PLACE

_MAX_SPELT_ENTRIES = 40


@dataclass(eq=False)
class Check:
    """A test, a part of one, or secret cases beside one."""

    name: str
    test: Test
    source: Function | Secret
    is_hidden: bool
    part_of: str = ""
    methods: tuple[str, ...] = ()


@dataclass
class Task:
    name: str
    checks: list[Check] = field(default_factory=list)

    @property
    def points(self) -> float:
        return sum(check.test.points for check in self.checks if not check.part_of)

    @property
    def secrets(self) -> list[Secret]:
        """Those that call the task itself."""
        found = (check.source for check in self.checks)
        return [s for s in found if isinstance(s, Secret) and s.function == self.name]


def quoted(value: object) -> str:
    """As both TOML and Python read it."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "")


def number(points: float) -> str:
    return f"{points:.10g}"


class _Module:
    """A file of checks, with the arrays that are too long to spell out in a file beside it."""

    def __init__(self, path: Path, title: str, private: set[str]) -> None:
        self._path, self._title, self._private = path, title, private
        self._imports, self._functions = set[str](), list[str]()
        self._cases: list[str] = []
        self._arrays: dict[str, Any] = {}

    def check(self, task: Task, check: Check) -> str:
        source, arguments = check.source, [quoted(check.name)]
        if isinstance(source, Function):
            self._imports |= source.imports
            self._functions.append(source.text)
            arguments.append(f"test={source.name}")
            arguments += [f"at={quoted(check.test.place)}"] * bool(check.test.place)
            arguments += [f"methods={quoted(check.methods)}"] * bool(check.methods)
        else:
            self._cases.append(name := unique(f"{source.function}_case", self._cases))
            lines = "".join(
                f"        {key}={self._literal(v)},\n" for key, v in source.values.items()
            )
            self._imports |= {"import numpy as np", "from gradeck.testing import like"}
            self._functions.append(
                f"def {name}(rng):\n    return like(\n        rng,\n{lines}    )\n"
            )
            arguments.append(name)
            if source.function != task.name:
                given = ", ".join(source.values)
                call = f"{source.function}({', '.join(f'{key}={key}' for key in source.values)})"
                call = f"{source.function}({given})" if source.is_positional else call
                self._functions.append(
                    f"def {name}_call({source.function}, {given}):\n"
                    f'    yield "the result", {call}\n'
                )
                arguments.append(f"scenario={name}_call")
        share = (
            f"part_of={quoted(check.part_of)}"
            if check.part_of
            else f"weight={number(check.test.points)}"
        )
        share = "weight=0" if isinstance(source, Secret) and not source.counts else share
        return f"Check({', '.join([*arguments, share])})"

    def presence(self, name: str) -> str:
        """A task whose tests are all hidden still tells a student whether it is begun."""
        self._functions.append(f"def has_{name}():\n    pass  # its other checks are hidden\n")
        return f'Check("is there", test=has_{name}, weight=0)'

    def _literal(self, value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{k!r}: {self._literal(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list | tuple):
            parts = ", ".join(map(self._literal, value))
            return (
                f"[{parts}]" if isinstance(value, list) else f"({parts}{',' * (len(value) == 1)})"
            )
        if not isinstance(value, np.ndarray):
            return repr(value.item() if isinstance(value, np.generic) else value)
        spelt = repr(value.tolist())
        if value.size > _MAX_SPELT_ENTRIES or len(spelt) > 200:
            self._arrays[key := unique("array", self._arrays)] = value
            return f'ARRAYS["{key}"]'
        return f"np.array({spelt}{f', np.{value.dtype}' * (value.dtype not in (float, int, bool))})"

    def files(self, ending: str, names: list[str]) -> dict[Path, bytes]:
        files, head = {}, []
        body = "\n\n".join([*self._functions, ending])
        if self._arrays:
            np.savez(buffer := io.BytesIO(), **self._arrays)
            files[self._path.with_suffix(".npz")] = buffer.getvalue()
            head = ['ARRAYS = dict(np.load(Path(__file__).with_suffix(".npz")))']
        for path in self._private:  # files that only hidden tests use lie beside them
            package, module = self._path.parent.name, path.removesuffix(".py").replace("/", ".")
            self._imports = {
                re.sub(rf"^import {module}\b", f"from {package} import {module}", line).replace(
                    f"from {module} ", f"from {package}.{module} "
                )
                for line in self._imports
            }
            body = re.sub(
                rf"""(["'])(\./)?{re.escape(path)}\1""",
                lambda m: f"str(Path(__file__).parent / {m[0]})",
                body,
            )
        self._imports |= {"from pathlib import Path"} if head or "Path(__file__)" in body else set()
        used = [name for name in names if re.search(rf"\b{name}\b", ending)]
        imports = _import_lines(self._imports | {f"from gradeck import {name}" for name in used})
        top = "\n\n".join([f'"""{self._title}"""', *imports, *head])
        return files | {self._path: f"{top}\n\n\n{body}".encode()}


def _import_lines(imports: set[str]) -> list[str]:
    """Gradeck's come last, so that no `import *` replaces them."""
    taken: dict[str, list[str]] = {}
    for line in sorted(imports, key=lambda line: (line.startswith("from"), line)):
        start, _, name = line.rpartition("import ")
        taken.setdefault(f"{start}import " if start and name != "*" else line, []).append(name)
    lines = [
        start + ", ".join(names) if start.endswith(" ") else start for start, names in taken.items()
    ]
    groups = ([line for line in lines if ("gradeck" in line) == ours] for ours in (False, True))
    return ["\n".join(group) for group in groups if group]


def check_files(
    exercise: str, origin: str, tasks: list[Task], private: set[str]
) -> dict[Path, bytes]:
    """`private` are the files that only hidden tests use."""
    origin = re.sub(r'["\\]', "", origin)
    public = _Module(
        Path("solutions", "checks", f"{exercise}.py"),
        f"The visible tests of {origin}.",
        private if not any(c.is_hidden for t in tasks for c in t.checks) else set(),
    )
    hidden = _Module(
        Path("solutions", "hidden", f"{exercise}.py"), f"The hidden tests of {origin}.", private
    )
    listed, table = "", ""
    for task in tasks:
        shown = [public.check(task, check) for check in task.checks if not check.is_hidden]
        lines = "".join(f"        {line},\n" for line in shown or [public.presence(task.name)])
        options = "".join(f", {option}" for option in _options(task, tasks))
        listed += (
            f"    Task({quoted(task.name)}, {number(task.points)}, [\n{lines}    ]{options}),\n"
        )
        if lines := "".join(
            f"        {hidden.check(task, c)},\n" for c in task.checks if c.is_hidden
        ):
            table += f"    {quoted(task.name)}: [\n{lines}    ],\n"
    names = ["CACHE", "Check", "Gradient", "Task", "Tolerance"]
    files = public.files(f"TASKS = [\n{listed}]\n", names)
    return files | (hidden.files(f"CHECKS = {{\n{table}}}\n", names) if table else {})


def _options(task: Task, tasks: list[Task]) -> list[str]:
    options, own = [], task.secrets
    caches = [(s.parts, s.cache_at) for s in own if s.cache_at is not None]
    caches += [
        s.forward_returns
        for t in tasks
        for s in t.secrets
        if s.forward_returns and s.gradient and s.gradient.of == task.name
    ]
    if caches:
        count, at = caches[0]
        parts = (
            "CACHE" if n == at else quoted("out" if count == 2 else f"part {n + 1}")
            for n in range(count)
        )
        options.append(f"returns=({', '.join(parts)})")
    if secret := next((secret for secret in own if secret.gradient), None):
        assert secret.gradient
        of, given = quoted(secret.gradient.of), ", ".join(secret.forward_arguments)
        of = f"lambda {secret.gradient.of}, {given}: {secret.gradient.of}({given})" if given else of
        wrt = repr(secret.gradient.wrt).replace("'", '"')
        upstream = f", upstream={quoted(secret.gradient.upstream)}" * bool(secret.gradient.upstream)
        options.append(f"gradient=Gradient({of}, {wrt}{upstream})")
    tolerances = (c.source.tolerance for c in task.checks if isinstance(c.source, Secret))
    if (loosest := max(tolerances, key=lambda t: t.rtol, default=Tolerance())) != Tolerance():
        options.append(f"tolerance=Tolerance({loosest.rtol}, {loosest.floor})")
    return options


def reference(master: Master, needed: set[Step]) -> bytes:
    """The statements that the tests need, with the places where they run."""
    text, places, was_long = "", {""}, False
    for step in master.steps:
        if step.test and step.test.place not in places:
            places.add(step.test.place)
            text += f"\n{PLACE} {step.test.place}\n"
        if step in needed:
            code = without_markers(step.code).rstrip()
            is_long = step.statement.is_definition
            text += "\n\n" * ((is_long or was_long) and bool(text)) + f"{code}\n"
            was_long = is_long
    return re.sub(rf"(?m)^({PLACE}.*\n)\n+(?=# C)", r"\1", text.lstrip("\n")).encode()


def uncarried(tests: list[tuple[Test, list[Step]]]) -> bytes:
    """The code of the tests that a person marks for now, for the instructor to rewrite."""
    parts = (
        f"# {test.name}, {test.where}: {' '.join(test.problem.split())}\n"
        + "".join(f"{step.code}\n" for step in steps)
        for test, steps in tests
    )
    return "\n\n".join(parts).encode()
