"""Finds a name that a task may not use, in its own code or in any that it reaches."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.results import Location
from grader.sandbox.worker.messages import Statement
from grader.submission.program import Program

_KEYWORDS = {ast.For: "for", ast.comprehension: "for", ast.While: "while"}
_TAKES_A_NAME = {
    "__import__",
    "attrgetter",
    "eval",
    "exec",
    "getattr",
    "import_module",
    "methodcaller",
}


@dataclass(frozen=True)
class Use:
    rule: str
    location: Location | None


def first_use(
    program: Program, task: str, forbidden: Collection[str], excused: Collection[str]
) -> Use | None:
    """A rule is a name such as `sorted` or `torch.autograd`, a method such as `.sort`, or `for`.

    The code of the `excused` helpers is not searched.
    """
    needs = program.needs([task], final=True, without=excused)
    found = [(path, s) for (path, _), s in sorted(needs.statements.items()) if not s.error]
    trees = [ast.parse(statement.text) for _, statement in found]
    names = _Names(trees, {n for _, s in found if s.is_definition for n in s.sets})
    for (path, statement), tree in zip(found, trees, strict=True):
        if program.is_given(task, path, statement):
            continue
        for line, used in sorted(names.used(tree, statement)):
            for rule in forbidden:
                if f"{used}.".startswith((f"{rule}.", re.sub(r"^np\.", "numpy.", f"{rule}."))):
                    return Use(rule, program.sources.locate(path, statement.line + line - 1))
    return None


class _Names:
    """Resolves names through imports and plain assignments, in whatever scope those stand."""

    def __init__(self, trees: list[ast.Module], own: set[str]) -> None:
        self._own, self._stars = own, set[str]()
        self._imports: dict[str, set[str]] = defaultdict(set)
        self._aliases: dict[str, list[ast.expr]] = defaultdict(list)
        for node in (node for tree in trees for node in ast.walk(tree)):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    self._imports[alias.asname or top].add(alias.name if alias.asname else top)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    self._imports[alias.asname or alias.name].add(f"{node.module}.{alias.name}")
                    if alias.name == "*":
                        self._stars.add(node.module or "")
            elif isinstance(node, ast.Assign):
                for target in node.targets:
                    self._aliases[getattr(target, "id", "")].append(node.value)

    def used(self, tree: ast.Module, statement: Statement) -> Iterator[tuple[int, str]]:
        """Each line, with the full name of something that it uses."""
        for node in ast.walk(tree):
            line = getattr(getattr(node, "target", node), "lineno", 1)
            if isinstance(node, ast.Attribute | ast.keyword):
                yield line, f".{node.attr if isinstance(node, ast.Attribute) else node.arg}"
            if type(node) in _KEYWORDS:
                yield line, _KEYWORDS[type(node)]
            elif isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Load):
                for name in self._meanings(node, statement.reads):
                    yield line, re.sub(r"^(builtins|__builtins__)\.", "", name)
            elif isinstance(node, ast.Call):
                yield from ((line, name) for name in self._spelt(node, statement.reads))

    def _meanings(self, node: ast.expr, free: Collection[str], depth: int = 4) -> set[str]:
        if isinstance(node, ast.Attribute):
            return {f"{owner}.{node.attr}" for owner in self._meanings(node.value, free, depth)}
        if not isinstance(node, ast.Name) or not depth:
            return set()
        found = set(self._imports[node.id])
        for value in self._aliases[node.id][:20]:
            found |= self._meanings(value, (), depth - 1)
        if node.id in free and node.id not in self._own:
            found |= {node.id, *(f"{module}.{node.id}" for module in self._stars)}
        return found

    def _spelt(self, call: ast.Call, free: Collection[str]) -> Iterator[str]:
        """The names in a string, as in `getattr(items, "sort")`."""
        if getattr(call.func, "attr", getattr(call.func, "id", "")) not in _TAKES_A_NAME:
            return
        owners = (
            self._meanings(call.args[0], free) - {"builtins", "__builtins__"} if call.args else ()
        )
        for argument in call.args:
            if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                for name in re.findall(r"[\w.]+", argument.value):
                    yield from (
                        name,
                        f".{name.rpartition('.')[2]}",
                        *(f"{o}.{name}" for o in owners),
                    )
