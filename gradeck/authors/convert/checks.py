"""Makes a function of a test. Its parameters are the student's names, and it brings the rest."""

import ast
import io
import re
import sys
import textwrap
import tokenize
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gradeck.authors.convert.markers import without_markers
from gradeck.authors.convert.master import AUTOTEST, Step, Test
from gradeck.authors.convert.running import FILES, RANDOM, Run
from gradeck.testing import shown
from grader.course.syllabus import NAMES

_RUNS_CODE = {"eval", "exec", "compile", "__import__", "import_module", "query", "system", "popen"}
_RUNS_CODE |= {"subprocess", "pickle", "joblib", "dill", "read_pickle", "runpy"}
"""With these, text from a student could run as code in the judge."""
_FOR_PROXIES = {r"(?<![\w.])(inspect\.)?getsource\(": "getsource", r"\bissubclass\(": "is_subclass"}
_SETTING = re.compile(r"\.(rcParams|options|backends|environ)\b")
_MAX_REPEATED_SECONDS = 0.2


@dataclass
class Function:
    name: str = "test"
    body: str = ""
    parameters: list[str] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    needs: list[Step] = field(default_factory=list)
    """What the reference must have for it."""
    opened: set[str] = field(default_factory=set)
    is_secret: bool = False
    modules: set[str] = field(default_factory=set)
    """The instructor's own, that it imports."""
    subject: str = ""
    """The answer that it is most about."""

    @property
    def text(self) -> str:
        return f"def {self.name}({', '.join(self.parameters)}):\n{_indented(self.body or 'pass')}\n"


def function_for(run: Run, test: Test, own: list[Step]) -> Function:
    """`own` is the whole test or its visible part. This may set the test's `problem`."""
    steps = run.master.steps
    whole = run.master.steps_of(own[0].test) if own and own[0].test else []
    at = steps.index(whole[0]) if whole else 0
    carried, parameters = _gathered(run, own, at)
    if not parameters:  # then the answer may be an import
        carried, parameters = _gathered(run, own, at, imports_are_answers=True)
    code = [*carried, *own]
    asks_for_names = any(_is_namespace(node) for step in code for node in ast.walk(step.node))
    if asks_for_names:  # as in `"x" in dir()`
        spelt = re.findall(r"""["'](\w+)["']""", "\n".join(step.code for step in code))
        parameters = list(dict.fromkeys([*parameters, *(n for n in spelt if run.sources(n, at))]))
    tested = [*parameters]
    if any(RANDOM in step.changes for step in whole):
        tested.append(RANDOM)
    needs = run.needs(tested, at)

    # The student's functions must see what the test does to the globals that they read.
    read = {n for step in needs if step.statement.is_definition for n in step.reads}
    new = (*own, *(step for step in carried if not step.in_starter))
    shared = read & {n for s in new if not s.statement.is_import for n in s.statement.sets}

    function = Function(needs=needs, is_secret=any(step.is_secret for step in code))
    function.parameters = [n for n in parameters if n not in shared]
    function.parameters += [NAMES] if shared or asks_for_names else []
    function.opened = {path for step in (*carried, *whole) for path in step.opened}
    function.modules = {m for s in code for m, _ in s.statement.imports} & run.modules.keys()
    function.subject = _subject(run, parameters, at)
    lines = []
    for step in code:
        text = _rewritten(step, shared)
        if step.statement.is_import:
            function.imports.add(_import(run, step))
        elif step in carried and isinstance(step.node, ast.Assert):  # it is here for what it does
            function.imports.add("from contextlib import suppress")
            lines.append(f"with suppress(AssertionError):\n{_indented(text)}")
        elif step in carried:
            lines.append(text)
        elif step.code.startswith("summary(") and AUTOTEST in function.imports:
            alike = (ran.value for ran in whole if ran.code == step.code)
            value = step.value or next(alike, None)  # a visible part has not run itself
            lines.append(f"{step.above}assert {text} == {value!r}")
        elif step is own[-1]:
            lines.append(step.above + _last(test, step, whole[-1], text, function.imports))
        else:
            lines.append(step.above + text)
    function.body = "\n".join(lines).lstrip("\n")
    _complete_imports(function)
    test.problem = test.problem or _problem(run, code, whole, function)
    return function


def _subject(run: Run, names: list[str], at: int) -> str:
    """The last answer among them, and in that cell a function rather than its settings."""
    answers = {(s, n) for n in names for s in run.sources(n, at) if s.is_solution}
    ordered = sorted(answers, key=lambda pair: (run.master.steps.index(pair[0]), pair[1]))
    last = [pair for pair in ordered if pair[0].where == ordered[-1][0].where]
    return max(reversed(last), key=lambda pair: pair[0].statement.is_definition)[1] if last else ""


def _complete_imports(function: Function) -> None:
    for pattern, name in _FOR_PROXIES.items():
        function.body, count = re.subn(pattern, f"{name}(", function.body)
        function.imports |= {f"from gradeck.testing import {name}"} if count else set()
    function.imports.discard("from inspect import getsource")
    # In the notebook, another statement may have imported a package's module.
    for package, part in re.findall(r"\b(\w+)\.(\w+)", function.body):
        if f"import {package}" in function.imports and f"{package}.{part}" in sys.modules:
            function.imports.add(f"import {package}.{part}")


def _gathered(
    run: Run, own: list[Step], at: int, imports_are_answers: bool = False
) -> tuple[list[Step], list[str]]:
    """The earlier statements that the test repeats for itself, and the names that it asks for."""
    steps, carried, parameters = run.master.steps, set[Step](), dict[str, None]()
    wanted = [(name, at) for name in _inputs(own)]
    for name, time in wanted:
        if not (sources := run.sources(name, time)):
            continue
        first = sources[0]
        is_answer = imports_are_answers and first.is_solution and not first.in_starter
        if first.statement.is_import and not is_answer:
            taken = [first]
        elif _belongs_to_tests(run, name, sources, at):
            taken = sources
        else:
            taken = [step for step in sources if step.test and not step.in_starter]
            parameters |= {} if name == RANDOM else {name: None}
        for step in (step for step in taken if step not in carried):
            carried.add(step)
            when = at if step.statement.is_definition else steps.index(step)
            wanted += [(n, when) for n in (*_inputs([step]), *(step.changes & {RANDOM}))]
    return [step for step in steps if step in carried], list(parameters)


def _belongs_to_tests(run: Run, name: str, sources: list[Step], at: int) -> bool:
    """Helpers and expected values do, since a student could change those in their own notebook."""
    first = sources[0]
    if name == RANDOM or any(step.is_solution for step in sources):
        return False
    if not first.in_starter:
        return all(step.test or step.is_secret for step in sources)
    needs = run.needs([name], at)
    if isinstance(first.node, ast.FunctionDef):
        return bool(first.test) or first.has_assert or not any(step.is_solution for step in needs)
    return all(
        step.statement.is_import
        or (
            (step.is_locked and not step.is_solution and not step.changes & {RANDOM, FILES})
            and not (isinstance(step.node, ast.ClassDef) and not step.test)
            and step.seconds < _MAX_REPEATED_SECONDS
        )
        for step in needs
    )


def _inputs(steps: Iterable[Step]) -> list[str]:
    """The names that these statements read before they set them."""
    found, known, later = list[str](), set[str](), list[str]()
    for step in steps:
        reads, first_use = step.reads, dict[str, bool]()
        for name, is_read in _uses(step.node):
            first_use.setdefault(name, is_read)
        if isinstance(step.node, ast.FunctionDef):
            later += [name for name in first_use if name in reads]
        else:
            touched = reads | step.statement.sets
            found += [
                n
                for n, is_read in first_use.items()
                if n in touched - known and (is_read or n not in step.statement.sets)
            ]
        known |= step.statement.sets
    return list(dict.fromkeys([*found, *(name for name in later if name not in known)]))


def _uses(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """Each name in the order of evaluation, and whether its old value is needed."""
    parts = list(ast.iter_child_nodes(node))
    match node:
        case ast.Name(name, context):
            yield name, not isinstance(context, ast.Store)
        case ast.AugAssign(ast.Name(name)):
            yield name, True
        case ast.Assign(value=first) | ast.For(iter=first) | ast.NamedExpr(value=first):
            parts = [first, *parts]
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.ExceptHandler(name=str(name)):
            yield name, False
        case ast.alias(name, other):
            yield other or name.partition(".")[0], False
    for part in parts:
        yield from _uses(part)


def _import(run: Run, step: Step) -> str:
    """Checks have no nose, and no folder on `sys.path`."""
    code, module = step.code, step.statement.imports[0][0]
    if (file := run.modules.get(module)) and file.is_relative_to(run.folder):
        parts = file.relative_to(run.folder).with_suffix("").parts
        if package := ".".join(parts[: -1 - module.count(".") - (file.stem == "__init__")]):
            is_from = code.startswith("from ")
            return f"from {package}.{code[5:]}" if is_from else f"from {package} {code}"
    if taken := re.fullmatch(r"from nose import tools( as \w+)?", code):
        return f"import gradeck.testing{taken[1] or ' as tools'}"
    return re.sub(r"^(from|import) nose(\.tools)?\b", r"\1 gradeck.testing", code)


def _is_namespace(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("globals" | "locals" | "vars" | "dir"), []):
            return True
    return False


def _rewritten(step: Step, shared: set[str]) -> str:
    """With the `shared` names, and `globals()`, taken from the student's notebook."""
    lines, edits = [line.encode() for line in step.code.split("\n")], []
    for node in ast.walk(step.node):
        if isinstance(node, ast.Name) and node.id in shared & (step.reads | step.statement.sets):
            edits.append((node.lineno, node.col_offset, node.end_col_offset, f"{NAMES}.{node.id}"))
        elif isinstance(node, ast.Call) and _is_namespace(node):
            new = f"dir({NAMES})" if ast.unparse(node) == "dir()" else NAMES
            edits.append((node.lineno, node.col_offset, node.end_col_offset, new))
    for line, start, end, new in sorted(edits, reverse=True):
        lines[line - 1] = lines[line - 1][:start] + new.encode() + lines[line - 1][end:]
    text = without_markers(b"\n".join(lines).decode()).replace("nose.tools.", "gradeck.testing.")
    text = re.sub(
        r"(\btype\([\w.]+\)) is( not)?\b", lambda m: m[1] + (" !=" if m[2] else " =="), text
    )
    defined = shared & step.statement.sets if step.statement.is_definition else ()
    return "".join([text, *(f"\n{NAMES}.{name} = {name}" for name in defined)])


def _last(test: Test, step: Step, run: Step, text: str, imports: set[str]) -> str:
    """A test's last statement, whose output may be compared, or be the points that it earns."""
    value = run.value if step.code == run.code else None
    if isinstance(step.node, ast.Expr) and isinstance(
        step.node.value, ast.Tuple | ast.BinOp | ast.IfExp | ast.BoolOp | ast.Compare
    ):
        operand = f"({text})"
    else:
        operand = text
    if test.may_give_points and test.points:
        is_points = value is not None and type(value) in (int, float) and 0 <= value <= test.points
        return f"return {operand} / {test.points:g}" if is_points else text
    if test.output is None:
        return text
    now = run.printed + ("" if value is None else shown(value))
    saved = re.sub(
        r"\bnp\.(?:(True|False)_|(?:float|u?int|str_)\d*\(([^()]*)\))", r"\1\2", test.output
    )
    expected = (saved if saved.strip() else now).rstrip()
    if not expected:
        return text
    if value is not None and not run.printed:
        imports.add("from gradeck.testing import shown")
        text = operand if isinstance(getattr(step.node, "value", None), ast.Tuple) else text
        return f"assert shown({text}) == {expected!r}"
    imports.add("from gradeck.testing import prints")
    if value is not None:
        imports.add("from gradeck.testing import shown")
        text = f"print(shown({operand}))"
    return f"with prints({expected!r}):\n{_indented(text)}"


def _problem(run: Run, code: list[Step], whole: list[Step], function: Function) -> str:
    if failed := next((step for step in whole if step.error), None):
        line = textwrap.shorten(failed.code, 100, placeholder=" ...")
        return f"the master itself fails it at `{line}` ({failed.error})"
    if any(FILES in step.changes or FILES in step.opened for step in (*code, *whole)):
        return "it shares files with the student's code, which the judge does not"
    if missing := next((step for step in code if step in run.stand_ins), None):
        return f"it needs `{missing.code}`, which the judge lacks"
    for module in sorted(function.modules):
        if not run.modules[module].is_relative_to(run.folder):
            return f"it imports {module}, which is outside the master's folder"
    for step in code:
        called = {
            n.func.attr
            for n in ast.walk(step.node)
            if isinstance(n, ast.Call) and isinstance(n.func, ast.Attribute) and n.args
        }
        imported = {module.partition(".")[0] for module, _ in step.statement.imports}
        libraries = {n for other in code if other.statement.is_import for n in other.statement.sets}
        patched = step.statement.changes & libraries and not _SETTING.search(step.code)
        if patched or re.search(r"\bpatch[.(]|\bsettrace\(", step.code):
            return "it patches a library, which would not reach the student's code"
        if risky := _RUNS_CODE & (step.reads | imported | called - {"compile"}):
            return f"with {min(risky)}, a student's text could run as code in the judge"
    try:
        compile(function.text, "", "exec")
    except SyntaxError as error:
        return f"it cannot be made a function: {error.msg}"
    return ""


def _indented(code: str) -> str:
    """The lines inside a string stay as they are, but for a docstring's."""
    in_strings = set[int]()
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if tokenize.tok_name[token.type] in ("STRING", "FSTRING_MIDDLE") and token.start != (1, 0):
            in_strings |= set(range(token.start[0] + 1, token.end[0] + 1))
    lines = enumerate(code.split("\n"), 1)
    return "\n".join(
        line if n in in_strings or not line.strip() else f"    {line}" for n, line in lines
    )
