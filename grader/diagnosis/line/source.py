"""The pieces of a student's code that may be edited, and what an edit to one of them is."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from grader.marking.judge import Marking
from grader.sandbox.worker.editing import GAP, Kind, Patch, Trace
from grader.sandbox.worker.messages import Statement

Span = tuple[int, int]
"""The bounds of a slice of a unit's source."""
ARRAYS = ("matrix", "vector")
NUMERIC = (*ARRAYS, "number", "integer")
SIZED = (*ARRAYS, "collection", "text")
_OPEN, _CLOSE = "\ud800", "\ud801"
"""Brackets that are shown only where they are needed. No student's source holds these."""
_NEEDS_ITS_FUNCTION = re.compile(r"\b(?:for|lambda|super|yield|await)\b|:=|__")
_SKIPPED_FIELDS = ("annotation", "returns", "ctx", "op", "ops", "decorator_list", "pattern")
_MAX_UNIT_CHARACTERS, _MAX_SHOWN_CHARACTERS = 20_000, 2000


def grouped(text: str) -> str:
    return f"{_OPEN}{text}{_CLOSE}"


def has_tensors(shapes: Mapping[str, str]) -> bool:
    return any(shape.startswith("torch") for shape in shapes.values())


class Edit(NamedTuple):
    span: Span
    text: str
    cost: float = 0
    """How much less likely it is than its rule's likeliest."""
    focus: Span | None = None
    """What to underline, if not the span."""


@dataclass
class Scope:
    """What the rules know of the program, beyond the unit that they edit."""

    kinds: Mapping[str, Kind]
    shapes: Mapping[str, str]
    describe: Callable[[list[str]], None]
    """Has the worker add these expressions to `kinds` and `shapes`, unless they raise."""
    has_right_form: bool
    """Whether the failing case gave a result of the right shape."""
    has_loops: bool
    functions: Mapping[str, int]
    """The student's own, each with its number of parameters."""
    constants: Collection[str]
    globals: Collection[str]
    library: str | None
    """The name under which NumPy or PyTorch is imported."""
    imports: str
    """That import, if the worker has not run it."""

    @cached_property
    def has_arrays(self) -> bool:
        return any(kind in ARRAYS for kind in self.kinds.values())

    @cached_property
    def has_tensors(self) -> bool:
        return has_tensors(self.shapes)


class Unit:
    """A function, a method or a top-level assignment. Its lines keep their numbers in the file."""

    def __init__(
        self, patch: Patch, scope: Scope, ran: Collection[int], siblings: str = ""
    ) -> None:
        """`ran` has the lines that the failing case ran, and `siblings` a method's class."""
        self._ran = ran
        self.patch, self.source, self.scope, self._siblings = patch, patch.source, scope, siblings
        self._lines = self.source.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._spans: dict[ast.AST, Span] = {}
        self._is_ascii = self.source.isascii()
        root: Any = _parsed(self.source).body[0]
        self.root: ast.stmt = root.body[0] if isinstance(root, ast.ClassDef | ast.If) else root
        self.parents: dict[ast.AST, ast.AST] = {}
        self.statements: dict[ast.AST, ast.stmt] = {self.root: self.root}
        """The innermost statement around each node."""
        nodes: list[ast.AST] = [self.root]
        for node in nodes:
            for child in _children(node):
                self.parents[child] = node
                is_statement = isinstance(child, ast.stmt)
                self.statements[child] = child if is_statement else self.statements[node]  # type: ignore[assignment]
                nodes.append(child)
        self.nodes = nodes

    def has_run(self, node: ast.AST) -> bool:
        """Any statement counts, as one that did not run may be misplaced."""
        statement = self.statements[node]
        if isinstance(node, ast.stmt) or statement is self.root:
            return True
        lines = range(statement.lineno, getattr(node, "lineno", statement.end_lineno or 0) + 1)
        return any(line in self._ran for line in lines)

    def is_reached(self, statement: ast.stmt) -> bool:
        return any(n in self._ran for n in range(statement.lineno, (statement.end_lineno or 0) + 1))

    # Text

    def span(self, node: Any) -> Span:
        if node not in self._spans:
            self._spans[node] = (
                self._offset(node.lineno, node.col_offset),
                self._offset(node.end_lineno, node.end_col_offset),
            )
        return self._spans[node]

    def _offset(self, line: int, column: int) -> int:
        if not self._is_ascii:  # Python counts columns in bytes
            column = len(self._lines[line - 1].encode()[:column].decode(errors="ignore"))
        return self._starts[line - 1] + column

    def text(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.source[start:end]

    def is_bracketed(self, node: ast.AST) -> bool:
        start, end = self.span(node)
        return self.source[start - 1] + self.source[end : end + 1] == "()"

    def operand(self, node: ast.AST) -> str:
        """The node's text, safe to put beside any operator."""
        return grouped(self.text(node))

    def put(self, node: ast.AST, text: str, cost: float = 0, at: Span | None = None) -> Edit:
        """The edit that puts `text` in the node's place."""
        text = grouped(text) if isinstance(node, ast.expr) and _may_group(node) else text
        return Edit(self.span(node), text, cost, at)

    def repeated(self, edit: Edit, statement: ast.stmt) -> Edit | None:
        """The edit made wherever its text stands in the statement, if this is the first place."""
        (start, end), (first, last) = edit.span, self.span(statement)
        if body := getattr(statement, "body", None):
            last = self.span(body[0])[0]
        old = self.source[start:end]
        if not old or old not in self.source[end:last]:
            return self._on_both(edit) if grouped(old) in edit.text else None
        before, after = (r"\w" if c.isalnum() or c == "_" else "*/<>=" for c in (old[0], old[-1]))
        pattern = re.compile(f"(?<![{before}]){re.escape(old)}(?![{after}])")
        if isinstance(statement, ast.Assign):
            first = self.span(statement.value)[0]
        spans = [found.span() for found in pattern.finditer(self.source, first, last)]
        if len(spans) < 2 or spans[0] != edit.span:
            return None
        text = self._applied([Edit(span, edit.text) for span in spans])[1]
        return Edit((start, spans[-1][1]), text, edit.cost, edit.focus or edit.span)

    def _on_both(self, edit: Edit) -> Edit | None:
        """What the edit puts around the first of two like parts, put around the second too."""
        if other := self._partners.get(edit.span):
            text = edit.text.replace(grouped(self.source[slice(*edit.span)]), self.operand(other))
            whole = edit.span[0], self.span(other)[1]
            text = self._within([edit, Edit(self.span(other), text)], whole)
            return Edit(whole, text, edit.cost, edit.focus or edit.span)
        return None

    @cached_property
    def _partners(self) -> dict[Span, ast.expr]:
        found = {}
        for node in self.nodes:
            match node:
                case (
                    ast.Tuple([one, other])
                    | ast.BinOp(one, _, other)
                    | ast.Compare(one, _, [other])
                ):
                    if type(one) is type(other):
                        found[self.span(one)] = other
        return found

    def between(self, left: ast.AST, right: ast.AST) -> Span:
        """The operator that joins two nodes."""
        start, end = self.span(left)[1], self.span(right)[0]
        gap = re.sub(r"#.*|[()\\\n]", lambda found: " " * len(found[0]), self.source[start:end])
        return start + len(gap) - len(gap.lstrip()), start + len(gap.rstrip())

    def last_name(self, node: ast.Name | ast.Attribute) -> Span:
        """The `c` of `a.b.c`."""
        end = self.span(node)[1]
        return end - len(node.id if isinstance(node, ast.Name) else node.attr), end

    def whole_lines(self, first: ast.stmt, last: ast.stmt) -> Span:
        return self._starts[first.lineno - 1], self._starts[last.end_lineno or 0] - 1

    def indent(self, node: ast.stmt) -> str:
        line = self._lines[node.lineno - 1]
        return line[: _depth(line)]

    def moved(self, first: ast.stmt, last: ast.stmt, indent: str) -> str:
        """The lines of these statements at another depth."""
        start, end = self.whole_lines(first, last)
        return re.sub(f"(?m)^{self.indent(first)}", indent, self.source[start:end])

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column."""
        line = self.source.count("\n", 0, offset)
        return line + 1, offset - self._starts[line]

    def columns(self, edit: Edit, shown: str) -> Span | None:
        """What to underline in the first line of the edit's focus, which is `shown` stripped."""
        start, end = edit.focus or edit.span
        line, column = self.position(start)
        margin = self._lines[line - 1].find(shown[: len(self._lines[line - 1].strip())])
        first, last = max(column - margin, 0), min(column - margin + end - start, len(shown))
        return (first, last) if margin >= 0 and first < last else None

    def patched(self, edits: Sequence[Edit]) -> Patch:
        before, text, after = self._applied(edits)
        body = getattr(self.root, "body", [self.root])
        in_header = len(before) < self.span(body[0])[0]
        source = before + _bracketed(text) + after
        return Patch(*self.patch[:3], source, self.scope.imports, in_header)

    def filled(self, edits: Sequence[Edit], statement: ast.stmt) -> Patch | None:
        """A patch that is quick to compile, if the edits stay within the statement's expression."""
        if statement not in self._gaps:
            return None
        (start, end), source = self._gaps[statement]
        if not all(start <= edit.span[0] and edit.span[1] <= end for edit in edits):
            return None
        text = _bracketed(self._within(edits, (start, end)))
        if "\n" in text or _NEEDS_ITS_FUNCTION.search(text):
            return None
        return Patch(*self.patch[:3], source, self.scope.imports, filling=f"({text})")

    @cached_property
    def _gaps(self) -> dict[ast.stmt, tuple[Span, str]]:
        """Where each statement has its expression, and the source with a gap there."""
        gaps: dict[ast.stmt, tuple[Span, str]] = {}
        if sum(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in self.nodes) == 1:
            for node in self.nodes:
                parts = (getattr(node, name, None) for name in ("value", "test", "iter"))
                if (
                    isinstance(node, ast.stmt)
                    and not isinstance(node, ast.Expr)
                    and (part := next(filter(None, parts), None))
                ):
                    start, end = self.span(part)
                    gap = f"({GAP}" + "\n" * self.source.count("\n", start, end) + ")"
                    gaps[node] = (start, end), self.source[:start] + gap + self.source[end:]
        return gaps

    def _applied(self, edits: Sequence[Edit]) -> tuple[str, str, str]:
        """The source before the edits, from the first to the last of them, and after them."""
        start, end = min(edit.span[0] for edit in edits), max(edit.span[1] for edit in edits)
        return self.source[:start], self._within(edits, (start, end)), self.source[end:]

    def _within(self, edits: Iterable[Edit], span: Span) -> str:
        at, text = span[0], ""
        for edit in sorted(edits, key=lambda edit: edit.span):
            at, text = edit.span[1], text + self.source[at : edit.span[0]] + edit.text
        return text + self.source[at : span[1]]

    def shown(self, edits: Sequence[Edit]) -> str:
        """The lines that the edits change, as they then read."""
        before, text, after = self._applied(edits)

        def meaning(text: str) -> str:
            try:
                return ast.dump(_parsed(before + _bracketed(text) + after))
            except SyntaxError:
                return ""

        wanted = meaning(text)
        while pair := re.search(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}", text):
            bare, kept = (
                text[: pair.start()] + inner + text[pair.end() :]
                for inner in (pair[1], f"({pair[1]})")
            )
            text = bare if meaning(bare) == wanted else kept
        lines = (before.rpartition("\n")[2] + text + after.partition("\n")[0]).split("\n")
        above = before.split("\n")[:-1]
        if text.startswith("\n"):  # a new line, below one that stays
            above.append(lines.pop(0))
        old = self._lines[len(above) : len(above) + 1]
        is_moved = text.startswith("\n") or any(_depth(a) != _depth(lines[-1]) for a in old)
        lines = [line for line in lines if line.strip() not in ("", "pass")]
        depth = min(map(_depth, lines), default=0)
        above = list(filter(str.strip, above))
        if lines and above and is_moved:  # its depth shows only beside the statement before it
            at = max((i for i, line in enumerate(above) if _depth(line) <= depth), default=0)
            skipped = [" " * (_depth(above[at]) + 4) + "..."] * (at < len(above) - 1)
            lines, depth = [above[at], *skipped, *lines], min(depth, _depth(above[at]))
        return "\n".join(line[depth:].rstrip() for line in lines)[:_MAX_SHOWN_CHARACTERS]

    # Names

    @cached_property
    def _bound(self) -> dict[str, int]:
        """Each variable, with the first line that sets it."""
        found = dict.fromkeys(self.scope.constants, 0)
        found.update(dict.fromkeys(self._attributes, 0))
        for node in self.nodes:
            if isinstance(node, ast.arg):
                found[node.arg] = 0
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                statement = self.statements[node]
                line = node.lineno - (not isinstance(statement, ast.Assign | ast.For))
                line -= isinstance(self.parents[node], ast.comprehension)
                found[node.id] = min(found.get(node.id, line), line)
        for owner, attribute in re.findall(r"\b(\w+)\.(\w+)", self.source):
            if f"self.{attribute}" in found and owner in found:  # another object of the class
                found[f"{owner}.{attribute}"] = found[owner]
        return {name: line for name, line in found.items() if name not in ("self", "_")}

    @cached_property
    def _attributes(self) -> list[str]:
        return re.findall(r"\bself\.\w+\b(?!\()", self._siblings)

    def variables(self, node: ast.AST | None = None) -> list[str]:
        """Those that may have a value where the node stands, or anywhere."""
        first = self.statements[node].lineno if node else len(self._lines) + 1
        return [name for name, line in self._bound.items() if line < first]

    def is_variable(self, name: str) -> bool:
        return name in self._bound

    @cached_property
    def unused(self) -> set[str]:
        """The variables that nothing reads. A slip often leaves one behind."""
        read = set()
        for node in self.nodes:
            match node, self.parents.get(node):
                case ast.Name(), ast.Attribute(attr="append"):
                    pass
                case (ast.Name(name, ast.Load()), _) | (ast.Name(name), ast.For()):
                    read.add(name)
        read.update(name for name, count in Counter(self._attributes).items() if count > 1)
        read.update(re.findall(r"\bself\.\w+", self.source))  # one that is set here is a result
        own = (name for name in self._bound if "." not in name or name.startswith("self."))
        return {*own} - read - {*self.scope.constants}

    def kind(self, node: ast.AST) -> Kind | None:
        """What an expression probably holds, by what its variables were seen to hold."""
        if isinstance(node, ast.expr) and (seen := self.scope.kinds.get(self.text(node))):
            return seen
        match node:
            case ast.Attribute(ast.Name(), name) if f"self.{name}" in self.scope.kinds:
                return self.scope.kinds[f"self.{name}"]
            case ast.Constant(value):
                kinds: dict[type, Kind] = {int: "integer", float: "number", str: "text"}
                return kinds.get(type(value), "other")
            case ast.Call(ast.Name("len" | "int")) | ast.Subscript(ast.Attribute(attr="shape")):
                return "integer"
            case ast.Compare() | ast.BoolOp() if not self.scope.has_arrays:
                return "other"
            case ast.Call(ast.Name("range" | "zip" | "enumerate" | "list" | "sorted" | "reversed")):
                return "collection"
            case ast.List() | ast.Tuple() | ast.ListComp() | ast.Dict() | ast.Set():
                return "collection"
            case ast.Attribute(attr="shape"):
                return "collection"
            case ast.UnaryOp(operand=inner) | ast.Attribute(inner, "T"):
                return self.kind(inner)
            case ast.BinOp(left, _, right):
                both = self.kind(left), self.kind(right)
                order = ("matrix", None, "vector", "collection", "text", "number", "integer")
                return next((kind for kind in order if kind in both), None)
        return None


def editable(
    marking: Marking, seen: Trace, has_right_form: bool, describe: Callable[[list[str]], None]
) -> list[Unit]:
    """The student's own code that ran, but for other tasks: those have checks of their own."""
    program, task = marking.runner.program, marking.task.name
    needed = program.needs([task], final=True).statements
    texts = (s.text for s in program.files[program.homes[task]] if s.is_import)
    found = [
        m for text in texts if (m := re.fullmatch(r"import (numpy|torch)(?: as (\w+))?", text))
    ]
    library = max(found, key=lambda m: (m[1] == "torch") == has_tensors(seen.shapes), default=None)
    is_loaded = not library or library[0] in (statement.text for statement in needed.values())
    values = (s for s in needed.values() if not (s.is_definition or s.is_import))
    scope = Scope(
        kinds=seen.kinds,
        shapes=seen.shapes,
        describe=describe,
        has_right_form=has_right_form,
        has_loops=any(
            re.search(r"(?m)\bfor\b[^.]*\bin\b|^\s*while\b", s.text) for s in needed.values()
        ),
        functions=_functions(
            s
            for path in sorted({p for p, _ in needed})
            for s in program.code().statements[path].values()
        ),
        constants=sorted(name for statement in values for name in statement.sets),
        globals={name for statement in needed.values() for name in statement.sets},
        library=library and (library[2] or library[1]),
        imports=library[0] if library and not is_loaded else "",
    )
    units: list[Unit] = []
    for (path, _), statement in sorted(needed.items(), key=lambda item: item[0]):
        is_another = task not in statement.sets and statement.sets & {*marking.calls}
        if not (is_another or program.is_given(task, path, statement)):
            ran = {line for file, line in seen.lines if file == path}
            units += _units(path, statement, scope, ran)
    return units


def _functions(statements: Iterable[Statement]) -> dict[str, int]:
    headers = (re.match(r"def (\w+)\(([^)]*)", statement.text) for statement in statements)
    return {
        name: len(re.findall(r"(?:^|,)\s*\w", re.sub(r"\[.*?\]", "", parameters)))
        for name, parameters in (header.groups() for header in headers if header)
    }


def _units(path: str, statement: Statement, scope: Scope, ran: set[int]) -> Iterator[Unit]:
    """Those of a top-level statement, but for functions of which no line ran."""
    if statement.error or statement.is_import:
        return
    lines = statement.text.split("\n")
    found = [(node, "") for node in _parsed(statement.text).body]
    for node, owner in found:
        start, end = statement.line + node.lineno - 1, statement.line + (node.end_lineno or 0)
        text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
        if isinstance(node, ast.ClassDef | ast.If):
            found += [(inner, getattr(node, "name", "")) for inner in node.body]
        elif len(text) > _MAX_UNIT_CHARACTERS or lines[node.lineno - 1][: node.col_offset].strip():
            continue
        elif isinstance(node, ast.FunctionDef) and not ran.isdisjoint(range(start, end)):
            header = f"class {owner}:\n" if owner else "if True:\n" * bool(node.col_offset)
            first = (
                (node.decorator_list[0].lineno if node.decorator_list else node.lineno)
                + statement.line
                - 1
            )
            source = "\n" * (start - 1 - bool(header)) + header + text
            patch = Patch(path, first, (*filter(None, [owner]), node.name), source)
            yield Unit(patch, scope, ran, statement.text * bool(owner))
        elif isinstance(node, ast.Assign) and statement.is_plain and not node.col_offset:
            yield Unit(Patch(path, 0, (), "\n" * (start - 1) + text), scope, range(start, end))


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _parsed(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def _bracketed(text: str) -> str:
    return text.replace(_OPEN, "(").replace(_CLOSE, ")")


def _children(node: ast.AST) -> Iterator[ast.AST]:
    """All but what has no effect on a result. Python 3.11 misplaces the parts of an f-string."""
    for name, value in () if isinstance(node, ast.JoinedStr) else ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            match child:
                case ast.Expr(ast.Constant()) | ast.Assert() | ast.Import() | ast.ImportFrom():
                    pass
                case ast.AST() if name not in _SKIPPED_FIELDS:
                    yield child


def _may_group(node: ast.expr) -> bool:
    parts = node.elts if isinstance(node, ast.Tuple) else [node]
    return not any(isinstance(part, ast.Slice | ast.Starred) for part in parts)
