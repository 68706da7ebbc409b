"""Follows a value through a student's code, to tell whether blanking it could change a mark.

Any function may be a task, so a value counts once a function computes with it, or a variable that
is a task holds it. It does not count while it is only printed, or sent to a service, which the
grader could not reach anyway.
"""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from gradeck.student.handin.patterns import is_secret_name
from grader.errors import SubmissionError

# The class server runs this on uploads, so its work is bounded.
MAX_STEPS = 3_000_000
TOO_MUCH_CODE = "There is too much code to search for secrets. Hand in just your own work."

# What these libraries return may be marked. Any other one is taken for a service's client.
_COMPUTING = {
    *sys.stdlib_module_names,
    *("numpy", "scipy", "torch", "pandas", "sklearn", "jax", "bcrypt", "cryptography", "Crypto"),
}
_KEEPS_ARGUMENTS = re.compile(r"(hashlib|hmac)\.|(.*\.)?(dict|update|format)$")
_SIGNS_IN = re.compile(r"(?i)log_?in|sign_?in|auth(?!ors?\b)|connect\b|set_\w*(key|token|password)")
_SENDS_OUT = re.compile(
    r"(print|os\.(system|putenv|environ)|subprocess|urllib|smtplib|ftplib|logging|get_ipython)\b"
)
_USER_AND_PASSWORD = re.compile(r"(?i)auth$|cred|login")
_GETS_A_SECRET = re.compile(r"(get|load|read)_(\w+_)?(api_?key|token|password|credentials)")

Step = tuple[ast.AST, str | None]
"""An expression that has the value, and the key if it is a dictionary that holds it."""


class Flow:
    """All Python of a submission. Names are matched by their spelling, across files."""

    def __init__(
        self, trees: Iterable[ast.AST], own_modules: set[str], tasks: Callable[[], Collection[str]]
    ) -> None:
        """`tasks` gives the names that are marked. That takes a while, and is seldom needed."""
        self._tasks = cache(tasks)
        self.imported: set[str] = set()
        self._parents: dict[ast.AST, ast.AST] = {}
        self._function_around: dict[ast.AST, ast.AST | None] = {}
        self._reads: dict[str, list[ast.AST]] = defaultdict(list)
        self._locals: set[tuple[ast.AST | None, str]] = set()
        self._globals: set[tuple[ast.AST | None, str]] = set()
        self._functions: dict[str, ast.FunctionDef] = {}
        self._clients: set[str] = set()
        self._places: dict[ast.AST, int] = {}
        """The position of each item of a tuple, value of a dictionary and argument of a call."""
        self._names: dict[ast.AST, set[str]] = {}
        self._harmless: set[Step] = set()
        self._steps_left = MAX_STEPS
        for tree in trees:
            self._function_around[tree] = None
            for node in ast.walk(tree):
                self._index(node, own_modules)

    def names_of(self, node: ast.AST) -> set[str]:
        """The variables, parameters and keys that the value is given to, unchanged."""
        while isinstance(self._parents[node], ast.List):  # its items all have the list's names
            node = self._parents[node]
        if node in self._names:
            return self._names[node]
        names = self._names[node] = set()
        nodes, seen = [node], {node}
        for node in nodes:
            following: list[ast.AST] = []
            match parent := self._parents[node]:
                case ast.BinOp(op=ast.Add()) | ast.BoolOp() | ast.IfExp():
                    following = [parent]
                case ast.Attribute(attr="strip" | "encode"):
                    following = [self._parents[parent]]
                case ast.Call(func=called) if _name(called) in ("str", "b64decode", "SecretStr"):
                    following = [parent]
            for name in self._given_to(node):
                names.add(name)
                if isinstance(parent, ast.Assign | ast.AnnAssign):
                    following += self._reads_of(name, node)
            self._spend(1)
            nodes += [other for other in following if other not in seen]
            seen.update(following)
        return names

    def is_computed_with(self, literal: ast.AST) -> bool:
        steps: list[Step] = [(literal, None)]
        seen = set(steps)
        for node, key in steps:
            self._spend(1)
            following = self._next_steps(node, key)
            if following is None:
                return True
            steps += [step for step in following if step not in seen and step not in self._harmless]
            seen.update(following)
        self._harmless |= seen
        return False

    def _next_steps(self, node: ast.AST, key: str | None) -> list[Step] | None:
        """Where a value goes from here, or None if a mark may depend on it."""
        parent = self._parents[node]
        outer = self._parents.get(parent)
        match parent:
            case ast.Subscript(slice=index) if index is node:
                return [] if _name(parent.value) == "environ" else None
            case ast.Subscript(slice=ast.Constant(value=index)) if key:
                return [(parent, None)] if index == key else []
            case ast.Attribute(attr="get") if key and isinstance(outer, ast.Call) and outer.args:
                return [(outer, None)] if _name(outer.args[0]) == key else []
            case ast.Dict(keys=keys) if node in self._places:
                return [(parent, _name(keys[self._places[node]]) or None)]
            case ast.keyword() if isinstance(outer, ast.Call):
                return self._into_call(outer, node, key, parent.arg or "")
            case ast.Call(func=called) if called is not node:
                return self._into_call(parent, node, key, "")
            case ast.arguments():
                return self._into_names(self._given_to(node), node, key)
            case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
                return []
            case ast.If() | ast.Assert() | ast.UnaryOp() if isinstance(node, ast.Name):
                return []  # a blanked string is as true as it was
            case ast.stmt() | ast.withitem() | ast.Lambda():
                return self._after_statement(parent, node, key)
        return [(parent, key if isinstance(parent, ast.Tuple | ast.List) else None)]

    def _into_call(
        self, call: ast.Call, node: ast.AST, key: str | None, keyword: str
    ) -> list[Step] | None:
        called = _dotted(call.func)
        if called.partition(".")[0] in self._clients:
            return []
        if function := self._functions.get(_name(call.func)):
            parameter = keyword or self._parameter(call, node)
            is_named = (function, parameter) in self._locals
            return self._into_names([parameter], function, key) if is_named else None
        if _KEEPS_ARGUMENTS.match(called):
            return [(call, keyword if called.endswith(("dict", "update")) else None)]
        gives_access = keyword in ("headers", "auth") or is_secret_name(keyword)
        is_sent = gives_access or _SENDS_OUT.match(called) or _SIGNS_IN.search(called)
        return [] if is_sent else [(call, None)]

    def _after_statement(
        self, statement: ast.AST, node: ast.AST, key: str | None
    ) -> list[Step] | None:
        function = self._function_around[node]
        if targets := _targets(statement):
            steps = []
            for target in targets:
                if isinstance(target, ast.Subscript):
                    key, target = _name(target.slice) or None, target.value
                names = list(map(_name, getattr(target, "elts", [target])))
                if not function and any(name in self._tasks() for name in names):
                    return None
                steps += self._into_names(names, node, key)
            return steps
        match statement:
            case ast.Expr(value=ast.Constant()):
                return []
            case ast.Return() if _GETS_A_SECRET.fullmatch(name := getattr(function, "name", "")):
                return self._into_names([name], node, key)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=changed))) if not function:
                return self._into_names([_name(changed)], node, key)
        # Outside functions, it matters only if it can stop the file or decide what is defined.
        deciding = (ast.Assert, ast.Assign, ast.FunctionDef)
        return None if function or any(isinstance(n, deciding) for n in ast.walk(statement)) else []

    def _into_names(self, names: Iterable[str], origin: ast.AST, key: str | None) -> list[Step]:
        names = (name for name in names if name != "environ")
        return [(read, key) for name in names for read in self._reads_of(name, origin)]

    def _given_to(self, node: ast.AST) -> Iterator[str]:
        """Where a call has no name for what is surely a password, that is called "password"."""
        parent = self._parents[node]
        outer = self._parents.get(parent)
        yield from map(_name, _targets(parent))
        match parent:
            case ast.Dict(keys=keys) if node in self._places:
                yield _name(keys[self._places[node]])
            case ast.Compare(left=left) if left is not node:
                yield _name(left)
            case ast.keyword(arg=str(name)) if isinstance(outer, ast.Call):
                yield f"login_{name}" if _SIGNS_IN.search(_dotted(outer.func)) else name
            case ast.arguments():
                defaults = [*parent.defaults, *parent.kw_defaults]
                parameters = [*parent.posonlyargs, *parent.args, *parent.kwonlyargs]
                pairs = zip(reversed(parameters), reversed(defaults), strict=False)
                yield from (parameter.arg for parameter, default in pairs if default is node)
            case ast.Return():
                yield getattr(self._function_around[node], "name", "")
            case ast.Tuple(elts=items):
                for names in (getattr(target, "elts", []) for target in _targets(outer)):
                    yield from map(_name, names[self._places[node] : self._places[node] + 1])
                if node is items[-1] and any(
                    map(_USER_AND_PASSWORD.search, self._given_to(parent))
                ):
                    yield "password"
            case ast.Call(func=called, args=arguments) if node in self._places:
                name, place = _name(called), self._places[node]
                if name in self._functions:
                    yield self._parameter(parent, node)
                elif node is arguments[-1] and _SIGNS_IN.search(name) and name != "connect":
                    yield "password"
                elif place == 1 and isinstance(arguments[0], ast.Constant):
                    yield _name(arguments[0])  # as in os.getenv("API_KEY", "...")

    def _parameter(self, call: ast.Call, argument: ast.AST) -> str:
        """What the student's own function calls this positional argument."""
        names = [a.arg for a in self._functions[_name(call.func)].args.args if a.arg != "self"]
        return next(
            (n for n, given in zip(names, call.args, strict=False) if given is argument), ""
        )

    def _reads_of(self, name: str, origin: ast.AST) -> list[ast.AST]:
        """Where the variable that `origin` knows by this name is read, or any such attribute."""
        scope = self._scope(name, origin)
        self._spend(len(self._reads.get(name, [])))
        return [
            read
            for read in self._reads.get(name, [])
            if isinstance(read, ast.Attribute) or self._scope(name, read) is scope
        ]

    def _scope(self, name: str, node: ast.AST) -> ast.AST | None:
        function = self._function_around[node]
        while function and (function, name) not in self._locals:
            function = self._function_around[self._parents[function]]
        return function

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise SubmissionError(TOO_MUCH_CODE)

    def _index(self, node: ast.AST, own_modules: set[str]) -> None:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            self._function_around[node] = node
        function = self._function_around[node]
        for child in ast.iter_child_nodes(node):
            self._parents[child], self._function_around[child] = node, function
        if isinstance(node, ast.Tuple | ast.Dict | ast.Call):
            items = getattr(
                node, {ast.Tuple: "elts", ast.Dict: "values", ast.Call: "args"}[type(node)]
            )
            self._places.update((item, place) for place, item in enumerate(items))
        match node:
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                self._reads[_name(node)].append(node)
            case ast.Name(id=name) | ast.arg(arg=name):
                if (function, name) not in self._globals:
                    self._locals.add((function, name))
            case ast.Global(names=names):
                self._globals.update((function, name) for name in names)
            case ast.FunctionDef(name="__init__"):
                self._functions[getattr(self._parents[node], "name", "")] = node
            case ast.FunctionDef():
                self._functions[node.name] = node
            case ast.alias(name=name):
                module = getattr(self._parents[node], "module", None) or ""
                path, bound = f"{module}.{name}".strip(".").split("."), node.asname or name
                self.imported.update(path)
                if path[0] not in _COMPUTING and path[0] not in own_modules:
                    self._clients.add(bound.partition(".")[0])
                elif node.asname:  # the two names share their readers
                    self._reads[name] += self._reads[bound]
                    self._reads[bound] = self._reads[name]


def _targets(node: ast.AST | None) -> list[ast.expr]:
    """What an assignment, a `for` or a `with` binds."""
    single = getattr(node, "target", None) or getattr(node, "optional_vars", None)
    return [single] if single else getattr(node, "targets", [])


def _name(node: ast.AST | None) -> str:
    """The last word of `a`, `b.a`, `b["a"]` or `"a"`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str(name)):
            return name
        case ast.Subscript(slice=ast.Constant(value=str(name))):
            return name
    return ""


def _dotted(node: ast.AST) -> str:
    """`a.b.c` for `a.b().c`."""
    names = []
    while isinstance(node, ast.Attribute | ast.Call):
        names.append(_name(node))
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join(filter(None, [_name(node), *reversed(names)]))
