"""The search for the wrong line, in a course that lists no mistakes."""

import ast
import json
import pickle
from textwrap import dedent

import pytest

from grader.course.folder import load_course
from grader.diagnosis.line.edits import RULES
from grader.engine import Grader
from grader.sandbox.remote import RemoteWorker
from grader.submission.files import Submission

RIGHT = """\
import numpy as np
RATE = 0.5

def centred(X):
    return X - X.mean(axis=0)

def layer(X, W, b):
    Z = centred(X) @ W + b
    scale = np.sqrt(len(X))
    return np.tanh(Z) / scale, RATE * Z.sum(axis=0)

def rising(values):
    found = []
    i = 1
    while i < len(values):
        if values[i] > values[i - 1]:
            found.append(values[i])
        i += 1
    return found

def largest(values):
    ordered = list(values)
    ordered.sort()
    return ordered[-1]

def in_order(values):
    items = list(values)
    for a in range(len(items)):
        for b in range(a + 1, len(items)):
            if items[b] < items[a]:
                items[a], items[b] = items[b], items[a]
    return items

def counts(values):
    seen = {}
    for value in values:
        seen[value] = seen.get(value, 0) + 1
    return seen

def picked(P, y):
    chosen = P[np.arange(len(P)), y]
    return np.exp(chosen).sum()

class Base:
    def add(self, x):
        self.total += x

class Mean(Base):
    def __init__(self):
        self.total, self.count = 0, 0

    def add(self, x):
        super().add(x)
        self.count += 1

    def value(self):
        return self.total / self.count

def noise(n, scale, rng):
    return rng.normal(0, scale, n)

def answer():
    return 6 * 7
"""
RETURN = "return np.tanh(Z) / scale, RATE * Z.sum(axis=0)"
CHECKS = """\
from gradeck import Check, Measure, Task

def arrays(rng):
    return dict(X=rng.normal(size=(5, 2)), W=rng.normal(size=(2, 3)), b=rng.normal(size=3))

def numbers(rng):
    return dict(values=rng.integers(0, 6, 7).tolist())

def labelled(rng):
    return dict(P=rng.normal(size=(5, 3)), y=rng.integers(0, 3, 5))

def averaging(Mean, values):
    mean = Mean()
    for value in values:
        mean.add(value)
    yield "count", mean.count
    yield "the mean", mean.value()

def spread(noise, scale, rng):
    yield Measure("the spread", noise(2000, scale, rng).std() / scale, 1, within=0.1)

def once(answer): yield "it", answer()
def again(answer): yield "it again", answer()

def draws(rng):
    return dict(scale=rng.uniform(2, 3), rng=rng)

LISTS = [Check("lists", numbers, repeat=8)]
TASKS = [
    Task("layer", 1, [Check("arrays", arrays)]),
    Task("rising", 1, LISTS),
    Task("largest", 1, LISTS, forbidden=["sorted", "max"]),
    Task("in_order", 1, LISTS),
    Task("counts", 1, LISTS),
    Task("picked", 1, [Check("labels", labelled)]),
    Task("Mean", 1, [Check("lists", numbers, scenario=averaging)]),
    Task("noise", 1, [Check("spread", draws, measure=spread)]),
    Task("answer", 1, [Check("once", scenario=once), Check("again", scenario=again)]),
]
"""


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    for path, text in {
        "exercises/course.toml": 'id="c"\ntitle="C"\nexercises=["work"]\n[limits]\ncpu_seconds=1',
        "exercises/work.py": "",
        "solutions/work.py": RIGHT,
        "solutions/checks/work.py": CHECKS,
    }.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    with Grader(load_course(root), "if-available") as opened:
        yield opened


def work(*changes, path="work.py"):
    code = RIGHT
    for old, new in changes:
        assert code.count(old) == 1
        code = code.replace(old, new)
    if path.endswith(".ipynb"):
        cells = [{"cell_type": "code", "source": cell} for cell in code.split("\n\n", 3)]
        code = json.dumps({"cells": cells})
    return Submission({path: code.encode()})


def failing(result):
    (verdict,) = (task for task in result.tasks if task.status != "passed")
    return verdict


def underlined(slip):
    return slip.location.text[slice(*slip.location.span)]


@pytest.mark.parametrize(
    ("old", "new", "kind", "part"),
    [
        ("W + b", "W - b", "operator", "-"),
        ("Z.sum(", "Z.mean(", "reduction", "mean"),
        ("X.mean(axis=0)", "X.mean()", "axis", "mean"),  # in a helper
        ("RATE = 0.5", "RATE = 0.05", "constant", "0.05"),  # outside any function
        ("np.tanh(Z) / scale", "np.tanh(Z)", "unused-value", "np.tanh(Z)"),
        ("RATE * Z", "RATE * 2 * Z", "extra-part", "* 2"),
        ("np.tanh(Z) / scale", "Z / scale", "missing-call", "Z"),
        ("RATE * Z.sum(axis=0)", "RATE * Z[2]", "expression", "Z[2]"),  # built from the variables
        ("(values[i])", "(i)", "missing-index", "i"),
        ("@ W + b", "@ W.T + b", "extra-part", ".T"),
        ("def layer(X, W, b)", "def layer(X, b, W)", "order", "b, W"),
        ("] > values", "] >= values", "comparison", ">="),
        ("    i = 1", "    i = 0", "constant", "0"),
        ("    return found", "        return found", "depth", "return found"),
        ("        i += 1", "            i += 1", "depth", "i += 1"),  # an endless loop
        ("return found", "print(found)", "missing-return", "print(found)"),
        ("found = []", "found = [7]", "extra-part", "7"),  # and not `found[1:]` at the end
        ("seen.get(value, 0) + 1", "1", "assignment", "="),
        ("np.arange(len(P))", ":", "bounds", ":"),
        ("self.total += x", "self.total = x", "assignment", "="),  # in a base class
        ("self.count += 1", "self.count += x", "expression", "x"),  # beside super()
        ("(0, scale, n)", "(scale, 0, n)", "order", "scale, 0"),  # measured
    ],
)
def test_a_slip_is_found_and_its_edit_is_the_right_line(grader, old, new, kind, part):
    verdict = failing(grader.check(work((old, new))))
    (slip,) = verdict.slips
    line = RIGHT[: RIGHT.index(old)].count("\n")
    assert (slip.kind, underlined(slip), verdict.location.line) == (kind, part, line + 1)
    assert slip.edit.splitlines()[-1].strip() == RIGHT.splitlines()[line].strip()


def test_an_error_is_traced_to_its_cause_above(grader):
    verdict = failing(grader.check(work(("ordered.sort()", "ordered = ordered.sort()"))))
    assert (verdict.status, verdict.location.text) == ("error", "ordered = ordered.sort()")
    assert verdict.message.endswith(f"It stops in work.py, line {verdict.location.line + 1}.")


def test_a_shared_default_is_blamed_and_not_the_first_edit_that_renews_it(grader):
    shared = ("def rising(values):\n    found = []", "def rising(values, found=[]):")
    (slip,) = failing(grader.check(work(shared))).slips
    assert (slip.kind, underlined(slip)) == ("shared-default", "[]")


def test_two_slips_are_found_when_each_spoils_a_part(grader):
    verdict = failing(grader.check(work(("Z.sum(", "Z.max("), ("np.sqrt(", "np.log("))))
    assert [underlined(slip) for slip in verdict.slips] == ["log", "max"]


def test_a_notebook_names_the_cell_and_counts_letters_not_bytes(grader):
    changed = ("    Z = centred(X) @ W + b", "    größe = X\n    Z = centred(größe) @ W - b")
    (slip,) = failing(grader.check(work(changed, path="a.ipynb"))).slips
    assert (slip.location.cell, slip.location.line, underlined(slip)) == (3, 3, "-")


@pytest.mark.parametrize(
    "change",
    [
        ("np.tanh(Z) / scale", "np.cos(Z + 0.37) ** 3 / (scale + 4)"),
        ("= items[b], items[a]", "= items[b] % 2, 7"),  # sorting the input would only hide it
        ("6 * 7", "6 + 7"),  # an edit would give a fixed answer away
        ("centred(X) @ W + b", "-centred(X)\n    V = -W\n    Z = -Z @ V + b"),  # three lines tie
    ],
)
def test_no_line_is_better_than_a_doubtful_one(grader, change):
    assert failing(grader.check(work(change))).slips == ()


def test_two_lines_that_are_equally_good_are_both_shown_and_neither_is_the_location(grader):
    verdict = failing(grader.check(work(("np.sqrt(len(X))", "len(X)"))))
    shown = [(underlined(slip), slip.is_alternative) for slip in verdict.slips]
    assert (shown, verdict.location) == ([("len(X)", False), ("scale", True)], None)


def test_with_no_repair_the_line_behind_the_one_wrong_part_is_named(grader):
    beyond_repair = (
        "total = np.cumsum(Z**3 + 0.37, axis=1)[-1]\n    return np.tanh(Z) / scale, total"
    )
    verdict = failing(grader.check(work((RETURN, beyond_repair))))
    assert (verdict.slips, verdict.location.text) == ((), beyond_repair.partition("\n")[0])
    assert verdict.message.endswith(f"The likeliest cause is line {verdict.location.line}.")


@pytest.mark.parametrize(
    "changes",
    [
        [("centred(X) @ W + b", "centred(X) @ W + b * 0.37"), ("X.mean(axis=0)", "np.cos(X) ** 3")],
        [("values[i] > values[i - 1]", "values[i] % 3 == 1"), ("(values[i])", "(7)")],
    ],
    ids=["all parts are wrong", "a loop over whole numbers"],
)
def test_no_line_is_singled_out_without_evidence(grader, changes):
    assert failing(grader.check(work(*changes))).location is None


def test_a_slip_that_is_made_twice_in_a_line_is_one_slip(grader):
    twice = "return np.tanh(X) / scale, RATE * X.sum(axis=0)"
    (slip,) = failing(grader.check(work((RETURN, twice)))).slips
    assert (slip.kind, slip.edit) == ("variable", RETURN)


def test_an_edit_that_raises_whole_numbers_to_huge_powers_does_not_end_the_search(grader):
    busy = "for _ in range(40):\n        i = 3 * len(values) * 3 * i or 1\n    i = 0"
    verdict = failing(grader.check(work(("i = 1", f"i = 1\n    {busy}"))))
    assert [slip.edit for slip in verdict.slips] == ["i = 1"]


def test_the_students_own_eval_is_left_alone(grader):
    own = ("def centred(X):", "def eval(X):"), ("= centred(X) @ W + b", "= eval(X) @ W - b")
    assert [underlined(slip) for slip in failing(grader.check(work(*own))).slips] == ["-"]


def test_no_edit_brings_in_a_forbidden_name(grader):
    verdict = failing(grader.check(work(("    ordered.sort()\n", ""))))
    assert not any("sorted" in slip.edit or "max" in slip.edit for slip in verdict.slips)


def test_the_search_changes_no_mark_and_grading_finds_the_same_line(grader):
    wrong = work(("centred(X) @", "X @"), ("[-1]", "[0]"))
    plain, searched = grader.check(wrong, effort=0), grader.check(wrong)
    assert not any(task.slips for task in plain.tasks)
    assert [(t.score, t.checks) for t in plain.tasks] == [
        (t.score, t.checks) for t in searched.tasks
    ]
    slips = [task.slips for task in searched.tasks]
    assert sum(map(bool, slips)) == 2
    assert [task.slips for task in grader.grade(wrong, 7).tasks] == slips


def test_edits_see_only_public_inputs_and_no_expected_value(grader, monkeypatch):
    sent, send = [], RemoteWorker.run_edited
    monkeypatch.setattr(RemoteWorker, "run_edited", lambda w, c: sent.extend(c) or send(w, c))
    assert failing(grader.grade(work(("W + b", "W * b")), 7)).slips
    trials = grader.key.trials(grader.key.syllabus.task("layer"), None)
    assert {call.packed for call in sent} == {trial.call.packed for trial in trials}
    assert not any(trial.expected[1].tobytes() in pickle.dumps(sent) for trial in trials)


def test_equal_wrong_results_share_a_hash_however_they_are_written(grader):
    def behaviour(new):
        return failing(grader.check(work(("Z.sum(axis=0)", new)), effort=0)).behaviour

    assert behaviour("Z.mean(axis=0)") == behaviour("sum(Z) / len(Z)") != behaviour("Z.max(axis=0)")


def test_a_changed_argument_is_shown_before_and_after(grader):
    verdict = failing(grader.check(work(("ordered = list(values)", "ordered = values"))))
    example = verdict.example
    assert verdict.slips[0].edit == "ordered = values.copy()"
    before, after = (text.partition(" = ")[2] for text in (example.expected, example.actual))
    assert example.actual.startswith("values after the call")
    assert sorted(ast.literal_eval(before)) == ast.literal_eval(after) != ast.literal_eval(before)


def test_odd_syntax_is_searched_without_an_error(grader):
    odd = """
    import functools
    @functools.singledispatch
    def rising(values, /, *rest, key=lambda v: v, **more):
        '''A docstring.'''
        first, *others = values; seen = {v: f"{v!r:>{first}}" for v in values}
        try:
            if (n := len(others)) and \\
               not rest: pass
        except (KeyError, TypeError) as error: raise
        finally: del seen
        match values:
            case [a, *_] if a < 0: return [*values][::1]
        async def never(): await never()
        class Local: size: int = 1
        with open(__file__, "w") as file: print(*values, sep="%", file=file)
        for i in range(n): continue
        else: n -= 1
        return [b for a, b in zip(values,  # pairs (
                                  others) if b < a]
    """
    code = dedent(odd).encode()
    (verdict,) = (t for t in grader.check(Submission({"work.py": code})).tasks if t.file)
    assert [underlined(slip) for slip in verdict.slips] == ["<"]


def test_each_rule_has_its_own_name_and_sentence():
    assert (
        len({rule.kind for rule in RULES}) == len({rule.sentence for rule in RULES}) == len(RULES)
    )
