"""Adds a master's assignment to the text of course.toml."""

import re
import sys
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

from gradeck.authors.convert.files import number, quoted
from gradeck.authors.convert.master import Master, Step
from grader.course.folder import exercise_name
from grader.limits import Limits
from grader.sandbox.worker import standins

_NOT_LOADED_AHEAD = {
    "numpy",
    *sys.stdlib_module_names,
    *standins.LIBRARIES,
    *standins.NOTEBOOK_LIBRARIES,
}


def with_needs(text: str, master: Master, needed: Iterable[Step], support: Iterable[str]) -> str:
    """With the libraries that the reference imports, and limits with room for a slow answer."""
    old = tomllib.loads(text)
    imported = {module.partition(".")[0] for s in needed for module, _ in s.statement.imports}
    imported -= _NOT_LOADED_AHEAD | {path.partition("/")[0].removesuffix(".py") for path in support}
    if libraries := sorted({*old.get("libraries", ()), *(imported & sys.modules.keys())}):
        text = _with_value(text, "", "libraries", libraries)
    tests = (sum(step.seconds for step in master.steps_of(test)) for test in master.tests)
    loading = sum(step.seconds for step in master.steps if not step.statement.is_import)
    limits = {
        "cpu_seconds": max(10, _allowance(max(tests, default=0))),
        "load_seconds": max(15, _allowance(loading)),
        "memory_mb": 2048,
        "result_mb": 128,
    }
    for key, value in limits.items():
        if value > old.get("limits", {}).get(key, getattr(Limits(), key)):
            text = _with_value(text, "limits", key, value)
    return text


def _allowance(seconds: float) -> int:
    """For what took the master this long. An endless loop uses all of it, so it grows slowly."""
    return round(min(20 * seconds, 30 + 3 * seconds))


def with_assignment(
    text: str, name: str, title: str, seeding: str, questions: Mapping[str, Mapping[str, Any]]
) -> str:
    old = tomllib.loads(text)
    text = _with_value(text, "", "exercises", [*old["exercises"], name])
    if seeding:
        text = _with_value(text, "before_each_cell", name, seeding)
    if old["exercises"] and "assignments" not in old:  # they were the course's one assignment
        first = exercise_name(old["exercises"][0])
        text += _table(f"assignments.{quoted(first)}", {"exercises": old["exercises"]})
    text += _table(f"assignments.{name}", {"title": title, "exercises": [name]})
    return text + "".join(_table(f"questions.{name}.{key}", q) for key, q in questions.items())


def _table(name: str, values: Mapping[str, Any]) -> str:
    lines = (f"{key} = {_written(value)}\n" for key, value in values.items() if value != "")
    return f"\n[{name}]\n{''.join(lines)}"


def _written(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{quoted(k)} = {_written(v)}" for k, v in value.items()) + " }"
    return number(value) if isinstance(value, float) else quoted(value)


def _with_value(text: str, table: str, key: str, value: object) -> str:
    """Adds a key to a table, or replaces one whose value is a number or a list of names."""
    line = f"{key} = {quoted(value)}"
    header = re.search(rf"(?m)^\[{table}\].*\n" if table else r"\A", text)
    if not header:
        return f"{text.rstrip()}\n\n[{table}]\n{line}\n"
    start, rest = text[: header.end()], text[header.end() :]
    own = re.split(r"(?m)^(?=\[)", rest, maxsplit=1)[0]
    new, count = re.subn(rf"(?m)^{key}\s*=\s*(\[[^\]]*\]|[\d._]+)", lambda _: line, own)
    if not count:
        lines = own.split("\n")
        last = max((n for n, old in enumerate(lines) if old.strip()[:1] not in "#"), default=-1)
        new = "\n".join([*lines[: last + 1], line, *lines[last + 1 :]])
    return start + new + rest[len(own) :]
