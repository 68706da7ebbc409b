"""Classes, variables and plain Python, from the manual's examples and a course of lists."""

import re

import pytest

from gradeck.authors.handout import handout_files, write_handout
from gradeck.courses import find_course
from grader.engine import Grader
from tests.authors.courses import EXAMPLES, MANUAL, verdicts, write_course

LINEAR, VALUE = EXAMPLES["solutions/linear.py"], EXAMPLES["solutions/value.py"]


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    with Grader(
        write_course(tmp_path_factory.mktemp("c"), ["linear", "value"]), "if-available"
    ) as g:
        yield g


def test_the_manuals_examples_are_sound(gradeck, layers):
    said = gradeck("course", "verify", layers.key.syllabus.course.root, "--seeds", "2").stdout
    assert "2 tasks, 10 points, 2 gradients" in said


def test_a_failure_reads_as_the_steps_and_the_first_value_that_differs(layers):
    verdict = verdicts(layers, {"hw.py": LINEAR.replace("dZ.sum", "dZ.mean")})["Linear"]
    assert re.search(r'is told "(.*?)"', " ".join(MANUAL.split()))[1] in verdict.message
    assert "the fault is in the gradient" in verdict.message
    assert verdict.score == 2
    assert verdict.example.inputs.endswith("dA = layer.backward(dZ)\ndW = layer.dW\ndb = layer.db")
    assert verdict.example.expected.startswith("db = ")


@pytest.mark.parametrize(
    ("old", "new", "said", "last_step"),
    [
        ("self.A.T @ dZ", "dZ.T @ self.A", "dW is the transpose", "dW = layer.dW"),
        ("return dZ @", "dZ @", "dA is None", "dA = layer.backward(dZ)"),
        ("self.dW,", "self.dw,", "no attribute 'dW'", "dW = layer.dW"),
        (" + self.b\n", "\n", "b has no effect", "Z = Linear(W, b).forward(A)"),
    ],
)
def test_general_causes_are_named_in_a_class(layers, old, new, said, last_step):
    verdict = verdicts(layers, {"hw.py": LINEAR.replace(old, new)})["Linear"]
    assert said in verdict.message
    assert verdict.example.inputs.endswith(last_step)


def test_a_value_that_forgets_to_accumulate(layers):
    verdict = verdicts(layers, {"hw.py": VALUE.replace("grad +=", "grad =")})["Value"]
    assert verdict.score == 0
    assert "Central differences of your own out confirm" in verdict.message


def test_starters_with_given_code_are_still_to_do(layers):
    files = {f"{name}.py": EXAMPLES[f"exercises/{name}.py"] for name in ("linear", "value")}
    files["linear.py"] = files["linear.py"].replace(
        "    def forward", "    # hm\n\n    def forward"
    )
    found = verdicts(layers, files)
    assert [(v.status, v.message) for v in found.values()] == [("todo", "Not written yet.")] * 2


def test_a_hidden_check_counts_and_is_in_no_handout(layers, tmp_path):
    adds_up = {"hw.py": LINEAR.replace("self.A.T @ dZ", "self.A.T @ dZ + getattr(self, 'dW', 0)")}
    assert verdicts(layers, adds_up, seed=1)["Linear"].score == 2.67
    write_handout(tmp_path, files := handout_files(layers.key.syllabus.course))
    assert not any(b"second pass" in content for content in files.values())
    with Grader(find_course(tmp_path), "none") as handout:
        for work in (adds_up, {"hw.py": LINEAR.replace("dZ.sum", "dZ.mean")}):
            early = verdicts(layers, work)["Linear"]
            assert early == verdicts(handout, work)["Linear"]
            assert [check.name for check in early.checks] == ["forward", "backward"]


PLAIN = """
class Stack:
    def __init__(self): self.items = []
    def push(self, x): self.items.append(x)
    def pop(self): return self.items.pop()
def reverse(xs):
    stack = Stack()
    for x in xs: stack.push(x)
    return [stack.pop() for _ in xs]
def ascending(xs):
    return [] if not xs else ascending([x for x in xs[1:] if x < xs[0]]) + xs[:1] + ascending([x for x in xs[1:] if x >= xs[0]])
def parity(xs): return "E" if sum(xs) % 2 == 0 else "O"
def distinct(xs): return set(xs)
def counts(xs): return {(x, x % 2): xs.count(x) for x in xs}
def total(xs): return 10**6 * sum(xs)
n_params = 7850
"""  # noqa: E501
CHECKS = """
from gradeck import Check, Task, raised
def case(rng): return {"xs": [*rng.permutation(9)[:4].tolist(), 3, 3]}
def pops(Stack, xs):
    stack = Stack()
    for x in xs: stack.push(x)
    for x in xs: yield "popped", stack.pop()
def empty(task):
    yield "popping an empty stack", raised(task().pop)
POPS = Check("pops", case, scenario=lambda Stack, xs: pops(Stack, xs))
LISTS = [Check("lists", case)]
TASKS = [
    Task("Stack", 2, [POPS, Check("empty", scenario=empty)]),
    Task("ascending", 1, LISTS, forbidden=["sorted", ".sort", "numpy.argsort", "while"]),
    Task("distinct", 1, LISTS, forbidden=["sorted", ".reverse"]),
    *(Task(name, 1, LISTS) for name in ("reverse", "parity", "counts", "total")),
    Task("n_params", 1, [Check("the value")]),
]
"""


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    files = {"solutions/lists.py": PLAIN, "solutions/checks/lists.py": CHECKS}
    files["exercises/lists.py"] = "n_params = None"
    with Grader(write_course(tmp_path_factory.mktemp("c"), ["lists"], files), "if-available") as g:
        yield lambda more, seed=None: verdicts(g, {"hw.py": f"{PLAIN}\n{more}"}, seed)


@pytest.mark.parametrize(
    ("name", "code", "mistake", "said"),
    [
        ("ascending", "def ascending(xs): return list(set(xs))", "wrong-length", "it lacks 3"),
        (
            "parity",
            "def parity(xs): return 'OE'[sum(xs) % 2]",
            None,
            r"is '[EO]', but should be '[EO]'",
        ),
        ("parity", "def parity(xs): return sum(xs) % 2", "wrong-type", "a single number"),
        ("distinct", "def distinct(xs): return set(xs) - {3}", None, "lacks 3"),
        ("distinct", "def distinct(xs): return list(set(xs))", "wrong-type", "should be a set"),
        (
            "counts",
            "def counts(xs): return {(x, x % 2): 1 for x in xs}",
            "constant-offset",
            r"\[\(3, 1\)\] is always 2 too small",
        ),
        ("total", "def total(xs): return 10**6 * sum(xs) + 1", "constant-offset", "1 too large"),
        (
            "Stack",
            "Stack.pop = lambda s: s.items.pop() if s.items else 0",
            "wrong-type",
            "be 'IndexError'",
        ),
    ],
)
def test_plain_values_get_true_messages(plain, name, code, mistake, said):
    verdict = plain(code)[name]
    assert verdict.status == "failed"
    assert (verdict.mistake, bool(re.search(said, verdict.message))) == (mistake, True), (
        verdict.message
    )


def test_a_fixed_answer_is_never_shown(plain):
    assert plain("")["n_params"].status == "passed"
    assert plain("n_params = ...")["n_params"].status == "todo"
    verdict = plain("n_params = 3925")["n_params"]
    assert (verdict.score, verdict.message) == (0, "n_params is not right.")
    assert "7850" not in repr(verdict)


def test_a_forbidden_name_in_a_helper_costs_once(plain):
    code = "def ascending(xs): return sorted(xs)\ndef distinct(xs): return set(ascending(xs))"
    assert [plain(code)[name].score for name in ("ascending", "distinct")] == [0, 1]
    assert plain("def distinct(xs): return set(dict(reverse=1) and xs)")["distinct"].score == 0


def test_a_wrong_class_costs_once_when_it_is_used_without_an_instance(plain):
    code = PLAIN.replace("items.pop()", "items.pop(0)").replace("stack.pop()", "Stack.pop(stack)")
    assert plain(code, seed=1)["reverse"].score == 1


def test_a_wrong_class_costs_once(plain):
    found = plain(PLAIN.replace("items.pop()", "items.pop(0)"), seed=1)
    assert (found["Stack"].score, found["reverse"].score, found["reverse"].helper) == (
        1,
        1,
        "Stack",
    )


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("def ascending(xs):\n    return sorted(xs)", "return sorted(xs)"),
        ("s = sorted\ndef ascending(xs): return s(xs)", "s = sorted"),
        ("def h(x):\n    x.sort()\n    return x\ndef ascending(xs): return h(xs[:])", "x.sort()"),
        (
            "import builtins as b\ndef ascending(xs):\n    return b.sorted(xs)",
            "return b.sorted(xs)",
        ),
        ("from numpy import argsort as a\ndef ascending(xs):\n    a(xs)", "a(xs)"),
        ("from numpy import *\ndef ascending(xs):\n    argsort(xs)", "argsort(xs)"),
        ("import numpy\nn = numpy\ndef ascending(xs):\n    n.argsort(xs)", "n.argsort(xs)"),
        ("def ascending(xs):\n    getattr(xs, 'sort')()", "getattr(xs, 'sort')()"),
        ("def ascending(xs):\n    while xs: pass", "while xs: pass"),
    ],
)
def test_a_forbidden_name_costs_the_task(plain, code, line):
    verdict = plain(code, seed=1)["ascending"]
    assert (verdict.score, verdict.mistake, verdict.location.text) == (0, "forbidden", line)


@pytest.mark.parametrize(
    "code",
    [
        "print(ascending([2, 1]) == sorted([2, 1]))  # .sort()",
        "def ascending(xs): return sorted(xs)\n" + PLAIN,
        "mine = ascending\ndef ascending(xs):\n    'Not sorted()'\n    sorted = xs[:]\n    return "
        "[sorted.pop(sorted.index(min(sorted))) for _ in xs]",
    ],
)
def test_a_forbidden_name_elsewhere_costs_nothing(plain, code):
    assert plain(code, seed=1)["ascending"].status == "passed"
