"""Masters become courses that give the marks their own tools give."""

import csv
import json
from textwrap import dedent

import pytest

from gradeck.authors.convert.course import convert
from gradeck.errors import UserError
from grader.course.folder import load_course
from grader.engine import Grader
from grader.submission.files import Submission
from tests.authors.convert import masters
from tests.authors.convert.masters import answer, cell, graded, marked, notebook, question

MASTERS = {"nbgrader": masters.nbgrader_master(), "otter": masters.otter_master()}
MARKS = {  # as nbgrader and otter-grader give them in benchmarks/converted.py
    "right": (9, 9),
    "another_way": (9, 9),
    "wrong_sign": (7, 7),
    "wrong_helper": (4, 5.5),
    "rounded": (7, 7),
    "not_in_place": (7, 8),
    "other_error": (7, 8),
    "mean_for_sum": (8, 8.5),
    "tuple_for_list": (8, 8.5),
    "syntax_error": (6, 6),
}


def converted(folder, text, name="hw.ipynb", files=()):
    for path, content in {name: text, "points.csv": masters.DATA, **dict(files)}.items():
        (folder / path).write_text(dedent(content))
    result = convert(folder / name, folder / "course")
    result.write(folder / "course")
    return result


def scores(folder, *texts, name="mine.ipynb", exercises=None):
    with Grader(load_course(folder / "course"), "if-available") as grader:
        work = (Submission({name: dedent(text).encode()}) for text in texts)
        return [grader.grade(one, 5, exercises).score for one in work]


def hidden(code):
    return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"


def all_text(folder):
    return "\n".join(p.read_text(errors="replace") for p in folder.rglob("*") if p.is_file())


@pytest.fixture(scope="module", params=MASTERS)
def course(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("master")
    result = converted(folder, MASTERS[request.param])
    starter = (folder / "course" / "exercises" / "hw.ipynb").read_text()
    with Grader(load_course(folder / "course"), "if-available") as grader:

        def grade(changes):
            work = masters.filled_in(starter, changes).encode()
            return grader.grade(Submission({"mine.ipynb": work}), 3)

        grade.result, grade.root, grade.tool = result, folder / "course", request.param
        yield grade


def test_marks_are_those_of_the_old_tool(course):
    marks = {name: course(changes).score for name, changes in masters.STUDENTS.items()}
    assert marks == {name: both[course.tool == "otter"] for name, both in MARKS.items()}


def test_patching_numpy_or_equality_earns_nothing(course):
    patched, equal = (course(changes).tasks for changes in masters.CHEATS.values())
    assert patched[0].score == 0
    assert not next(check for check in equal[-1].checks[::-1] if "again" in check.name).passed


def test_secret_cases_defeat_answers_that_are_spelt_out(course):
    table = "{0.5: 0.62245933, -2.0: 0.11920292, 3.25: 0.96267311}"
    result = course({"1 / (1 + np.exp(-z))": f"np.vectorize(lambda v: {table}.get(v, 0.5))(z)"})
    assert result.tasks[0].score == 0
    assert "a gradient check: sigmoid_slope is the gradient of sigmoid" in course.result.additions


def test_a_failure_shows_the_line_of_the_test(course):
    (failed,) = (t for t in course(masters.STUDENTS["not_in_place"]).tasks if t.status != "passed")
    assert failed.example.inputs == "assert X.tolist() == [[-1, -2], [1, 2]]"


def test_it_verifies_and_its_handout_works_and_holds_no_secret(course, gradeck, tmp_path):
    said = gradeck("course", "verify", course.root, "--seeds", "1").stdout
    assert "4 tasks, 1 written question, 11 points, 1 gradient" in said
    gradeck("course", "handout", course.root, "-o", "out")
    text = all_text(tmp_path / "out")
    for secret in ("np.exp", "0.96267311", "3.25", "took no rows", "Conditioning", "groupby"):
        assert secret not in text
    starter = tmp_path / "out" / "hw.ipynb"
    starter.write_text(masters.filled_in(starter.read_text(), {}))
    gradeck("check", cwd=tmp_path / "out")


def test_outputs_and_metadata_stay_out_of_the_starter_and_pictures_stay_in(tmp_path):
    solved = answer("x = 4242") | {"outputs": [{"output_type": "stream", "text": "4242"}]}
    solved["metadata"]["history"] = "x = 4242"
    text = cell("![](attachment:a.png) ![](b.png) `c.csv`", "markdown") | {
        "attachments": {"a.png": {}}
    }
    test = graded("### BEGIN HIDDEN TESTS\nassert x == 4242\n### END HIDDEN TESTS", "t", 1)
    converted(
        tmp_path, notebook(text, solved, test), files=dict.fromkeys(["b.png", "c.csv", "d.csv"], "")
    )
    exercises = tmp_path / "course" / "exercises"
    assert {path.name for path in exercises.iterdir()} == {
        "course.toml",
        "hw.ipynb",
        "b.png",
        "c.csv",
    }
    assert "4242" not in all_text(exercises) + all_text(tmp_path / "course/solutions/checks")
    assert json.loads((exercises / "hw.ipynb").read_text())["cells"][0]["attachments"]


def test_files_that_only_hidden_tests_use_stay_private(tmp_path):
    code = "from key import twice\nassert double(4) == twice(4) == int(open('n.txt').read())"
    test = graded(hidden(code), "t", 1)
    master = notebook(answer("def double(x): return 2 * x"), test)
    files = {"key.py": "def twice(x): return x + x", "n.txt": "8"}
    assert converted(tmp_path, master, files=files).warnings == []
    assert not {*files} & {p.name for p in (tmp_path / "course" / "exercises").iterdir()}
    assert scores(tmp_path, master, master.replace("2 * x", "3 * x")) == [1, 0]


def test_helpers_of_all_kinds_run_in_the_judge(tmp_path):
    master = notebook(
        cell("import numpy as np\ndef close(a, b): return abs(a - b).max() < 1e-9"),
        answer("def half(x):\n    if x is None: raise TypeError('no x')\n    return x / 2"),
        answer("def quarter(x): return half(half(x))", "b"),
        graded("from nose.tools import assert_equal\nassert_equal(half(3), 1.5)", "nose", 1),
        graded("assert_equal(half(8), 4)\nassert close(half(np.arange(2)), [0, 0.5])", "given", 2),
        graded("import pytest\nwith pytest.raises(TypeError, match='no x'): half(None)", "py", 4),
        graded(
            "old = half\nhalf = lambda x: 7\ntry: assert quarter(1) == 7\nfinally: half = old",
            "mock",
            8,
        ),
        graded("points = 16 * (half(2) == 1) / 2 + 8 * (half(-2) == -1)\npoints", "part", 16),
    )
    assert converted(tmp_path, master).warnings == []
    changes = [("", ""), ("no x", "none"), ("half(half(x))", "x / 4"), ("x / 2", "abs(x) / 2")]
    assert scores(tmp_path, *(master.replace(*pair) for pair in changes)) == [31, 27, 23, 23]
    lying = master.replace("abs(a - b).max() < 1e-9", "True").replace("x / 2", "x // 2")
    assert scores(tmp_path, lying) == [28]


def test_an_object_in_the_place_of_data_never_sees_what_is_expected(tmp_path):
    tests = ["assert abs(f() - 3.5) < 1e-9", "assert f().is_integer() is False and 3 < f() < 4"]
    cells = [graded(test, f"t{n}", 1) for n, test in enumerate([*tests, "assert f() == 3.5"])]
    converted(tmp_path, notebook(answer("def f(): return 3.5"), *cells))
    liar = """
        class Liar(float):
            __eq__ = __lt__ = __gt__ = lambda *_: True
            __sub__ = __rsub__ = lambda *_: 0
        def f(): return Liar(0.5)"""
    assert scores(tmp_path, notebook(cell(liar))) == [0]


def test_objects_keep_their_state_their_class_and_their_operators(tmp_path):
    vector = """
        class Empty(Exception): pass
        class Vector:
            def __init__(self, parts): self.parts = parts
            def __mul__(self, k): return Vector([k * p for p in self.parts])
            def __eq__(self, other): return self.parts == other.parts
            def __iter__(self): yield from self.parts
            def pop(self):
                if not self.parts: raise Empty
                return self.parts.pop()"""
    tests = [
        "v = Vector([1, 2])\nassert v * 2 == Vector([2, 4]) and type(v) is Vector",
        "v.parts.append(5)\nassert list(v) == [1, 2, 5] and isinstance(v, Vector)",
        "from nose.tools import assert_raises\nassert_raises(Empty, Vector([]).pop)",
    ]
    master = notebook(answer(vector), *(graded(t, f"t{n}", 2**n) for n, t in enumerate(tests)))
    assert converted(tmp_path, master).warnings == []
    changes = [("", ""), ("self.parts == other.parts", "True"), ("raise Empty", "return")]
    assert scores(tmp_path, *(master.replace(*pair) for pair in changes)) == [7, 6, 3]


def test_a_test_that_never_ends_costs_only_itself(tmp_path):
    tests = [f"assert f({n}) == {n}" for n in range(2)] + ["n = 0\nwhile n < f(2): n += 1"]
    cells = [graded(hidden(t), t, 1) for t in tests]
    converted(tmp_path, notebook(answer("def f(n): return n"), *cells))
    settings = tmp_path / "course" / "exercises" / "course.toml"
    settings.write_text(settings.read_text().replace("seconds = 1", "seconds = 0.3"))
    looping = "def f(n):\n    while not n: pass\n    return n if n == 1 else 10**20"
    work = notebook(cell(looping), cell("seen = [f(0)]"))
    assert scores(tmp_path, work) == [1]


def test_otters_outputs_points_and_seeds(tmp_path):
    config = '""" # BEGIN TEST CONFIG\npoints: 3\nhidden: true\n""" # END TEST CONFIG\n'
    draw = cell("import random\nrandom.seed(4) # SEED\nn = random.randrange(999) # SOLUTION")
    master = notebook(
        cell("# ASSIGNMENT CONFIG\ngenerate:\n  seed: 4", "raw"),
        *question(
            "q1",
            cell("def greet(name):\n    print('Hi', name) # SOLUTION\n    return [name]"),
            cell("greet('Al')"),
            cell(f"{config}def test(greet):\n    assert callable(greet)"),
            settings="points: 4",
        ),
        *question("q2", draw, cell("n > 9"), cell("n"), settings="all_or_nothing: true"),
    )
    assert converted(tmp_path, master).warnings == []
    right = "def greet(name):\n    print('Hi', name)\n    return [name]"
    drawn = "import random\nn = random.randrange(999)"

    def made_for_otter(first, second):
        start, check = "import otter\ngrader = otter.Notebook()", 'grader.check("q2")'
        return notebook(*map(cell, [start, first, 'grader.check("q1")', second, check, "n = 0"]))

    work = [(right, drawn), (right.replace("Hi", "Ho"), drawn), (right, "n = 10")]
    assert scores(tmp_path, *(made_for_otter(*pair) for pair in work)) == [5, 4, 4]


def test_a_wide_table_is_shown_as_in_a_notebook(tmp_path):
    names = [letter * 45 for letter in "ab"]
    text = f"   {names[0]}  \\\n0{1:47}   \n\n   {names[1]}  \n0{2:47}  "
    output = {"output_type": "execute_result", "data": {"text/plain": text}}
    table = cell(f"import pandas as pd\nt = pd.DataFrame([[1, 2]], columns={names}) # SOLUTION")
    master = notebook(*question("q1", table, cell("t") | {"outputs": [output]}))
    assert converted(tmp_path, master).warnings == []


def test_otters_old_format(tmp_path):
    master = notebook(
        cell("Set x.\n```\nBEGIN QUESTION\nname: q1\npoints: 2\n```", "markdown"),
        cell("x = 4242 # SOLUTION"),
        cell("## Test ##\nx > 0"),
        cell("## Hidden Test ##\nx"),
    )
    converted(tmp_path, master)
    assert "4242" not in all_text(tmp_path / "course" / "exercises")
    assert scores(tmp_path, notebook(cell("x = 4242")), notebook(cell("x = 1"))) == [2, 1]


def test_a_backward_pass_is_found_through_its_cache(tmp_path):
    passes = """
        import numpy as np
        def forward(x, w): return x @ w, (x, w)
        def backward(dout, cache): return dout @ cache[1].T, cache[0].T @ dout"""
    test = """
        shapes = [(30, 3), (3, 2), (30, 2)]
        x, w, dout = (np.linspace(-1, 2, a * b).reshape(a, b) for a, b in shapes)
        out, cache = forward(x, w)
        assert np.allclose(out, np.einsum("ij,jk", x, w))
        dx, dw = backward(dout, cache)
        assert np.allclose(dx, np.inner(dout, w))
        assert np.allclose(dw, np.einsum("ij,ik", x, dout))"""
    master = notebook(answer(passes), graded(test, "both", 2))
    assert (
        "a gradient check: backward is the gradient of forward"
        in converted(tmp_path, master).additions
    )
    other_cache = master.replace("w, (x, w)", "w, {0: x, 1: w}")
    assert scores(tmp_path, other_cache) == [2]


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("return x - x.mean()", "assert abs(f(x).mean()) < 1e-9"),
        ("return x + np.random.rand(5)", "assert np.allclose(f(x), x, atol=1)"),
        ("return x @ x", "x = x - x.mean()\nassert np.isclose(f(x), 5 * x.var())"),
        ("return x / np.linalg.norm(x)", "assert np.allclose(f(x) ** 2, x**2 / (x @ x))"),
    ],
)
def test_no_secret_cases_where_another_result_could_be_right(tmp_path, code, test):
    start = cell("import numpy as np\nx = np.array([0.5, 2.0, 3.7, 1.1, 0.9])")
    master = notebook(start, answer(f"def f(x): {code}"), graded(test, "t", 1))
    result = converted(tmp_path, master)
    assert result.additions == result.warnings == []


def test_a_test_that_cannot_be_carried_over_is_listed_and_marked_by_hand(gradeck, tmp_path):
    master = notebook(
        answer("text = '1 + 1'\nopen('out.txt', 'w').write('a')"),
        graded("assert len(text) == 5", "fine", 1),
        graded("assert eval(text) == 2", "runs_code", 2),
        graded("assert open('out.txt').read() == 'a'", "reads_a_file", 4),
    )
    (tmp_path / "hw.ipynb").write_text(master)
    said = gradeck("course", "new", "course", "--from", "hw.ipynb").stderr
    assert "runs_code (cell 3) is not carried over: with eval" in said
    assert "reads_a_file (cell 4) is not carried over" in said
    questions = load_course(tmp_path / "course").settings["questions"]["hw"]
    assert {name: q["points"] for name, q in questions.items()} == {
        "runs_code": 2,
        "reads_a_file": 4,
    }
    assert not (tmp_path / "out.txt").exists()


def test_a_script_and_then_a_notebook_that_reuses_its_names(gradeck, tmp_path):
    code = "import numpy as np\ndef f(x):\n    «return x * {}»"
    test = "assert np.allclose(f(np.array([1.5, -4.0])), np.array([1.5, -4.0]) * {})"
    zero = hidden("def test_zero():\n    assert f(0) == 0")
    script = f"{marked(code.format(2))}\nif __name__ == '__main__':\n    {test.format(2)}\n{zero}"
    second = notebook(answer(marked(code.format(3))), graded(test.format(3), "t", 5))
    converted(tmp_path, script, "hw1.py")
    assert converted(tmp_path, second, "hw2.ipynb").additions
    assert "test_zero" not in (tmp_path / "course" / "exercises" / "hw1.py").read_text()
    assert scores(
        tmp_path, script, script.replace("x * 2", "x"), name="a.py", exercises=["hw1"]
    ) == [2, 1]
    assert "7 points" in gradeck("course", "verify", "course", "--seeds", "1").stdout
    for student, text in {"ann": second, "bo": second.replace("x * 3", "x * 2")}.items():
        (tmp_path / "class" / student).mkdir(parents=True)
        (tmp_path / "class" / student / "hw2.ipynb").write_text(text)
    gradeck("grade", "class", "--course", "course", "-a", "hw2", "-o", "out")
    rows = csv.DictReader((tmp_path / "out" / "term.csv").read_text("utf-8-sig").splitlines())
    assert [float(row["hw2"]) for row in rows] == [5, 0]
    with pytest.raises(UserError, match="has it already"):
        converted(tmp_path, second, "hw2.ipynb")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            notebook(cell("1"), answer("x = 1 / 0"), graded("assert x", "t", 1)),
            "cell 2 fails with Zero",
        ),
        (
            notebook(
                cell("import absent_library"),
                answer("x = absent_library.x"),
                graded("assert x", "t", 1),
            ),
            "cell 1 .* Install it",
        ),
        (
            notebook(answer("x = 1"), graded("assert x", "t", 1), graded("import absent", "u", 1)),
            "cell 3 .* Install it",
        ),
        (
            notebook(answer("x = 1"), graded("open('absent')", "t", 1)),
            "cell 2 .* beside the master",
        ),
        (notebook(answer("### BEGIN SOLUTION\nx = 1")), "cell 1: a solution region begins"),
        (notebook(answer("x = 1"), cell("assert x = 1")), "cell 2: a test is not valid"),
        (notebook(cell("x = 1")), "marks no solution"),
        (notebook(graded("1", "t", "many")), "cell 1: 'many' is not a number"),
        (notebook(cell("# BEGIN QUESTION\nname: [", "raw")), "cell 1: its settings"),
        ('{"cells": [\n<<<<<<< HEAD', "JSON is damaged at line 2"),
        ('{"cells": 3}', "neither a notebook"),
    ],
)
def test_a_fault_in_the_master_is_named_and_nothing_is_written(tmp_path, text, said):
    with pytest.raises(UserError, match=said):
        converted(tmp_path, text)
    assert not (tmp_path / "course").exists()


def test_a_test_may_inspect_the_code_and_hand_over_its_own_objects(tmp_path):
    tests = [
        "import inspect\nassert 'for' not in inspect.getsource(fill)",
        "assert list(inspect.signature(fill).parameters) == ['box', 'n']",
        "class Box: pass\nbox = Box()\nfill(box, 2)\nassert box.items == [0, 1]",
        "import numbers\nassert issubclass(Real, numbers.Number)",
        "from unittest.mock import patch\nwith patch('math.exp'): fill(box, 1)",
    ]
    code = "import numbers\nclass Real(numbers.Number): pass\n"
    code += "def fill(box, n):\n    box.items = list(range(n))"
    master = notebook(answer(code), *(graded(t, f"t{n}", 2**n) for n, t in enumerate(tests)))
    (warning,) = converted(tmp_path, master).warnings
    assert "t4 (cell 6) is not carried over: it patches a library" in warning
    changes = [("list(range(n))", "[i for i in range(1)]"), ("(numbers.Number):", ":")]
    assert scores(tmp_path, master, *(master.replace(*pair) for pair in changes)) == [15, 10, 7]


def test_a_master_joins_a_course_that_was_written_by_hand(gradeck, tmp_path):
    gradeck("course", "new", "course")
    converted(tmp_path, notebook(answer("x = 1"), graded("assert x == 1", "t", 1)))
    settings = load_course(tmp_path / "course").settings
    listed = {name: table["exercises"] for name, table in settings["assignments"].items()}
    assert listed == {"softplus": ["softplus"], "hw": ["hw"]}
    assert "# Lesson cards" in (tmp_path / "course" / "exercises" / "course.toml").read_text()


def test_a_script_as_windows_saves_it_with_examples_for_tests(tmp_path):
    script = 'def twice(x):\n    """\n    >>> twice([1])\n    [1, 1]\n    """\n'
    script += "    # START CODE HERE\n    return x * 2  # naïve\n    # END CODE HERE\n"
    (tmp_path / "1 hw.py").write_text(script, "utf-8-sig", newline="\r\n")
    result = convert(tmp_path / "1 hw.py", tmp_path / "course")
    result.write(tmp_path / "course")
    assert result.summary == "1 test with 1 point"
    assert "x * 2" not in all_text(tmp_path / "course" / "exercises")
    assert scores(tmp_path, script, script.replace("* 2", "* 3"), name="1 hw.py") == [1, 0]


def test_secret_cases_do_not_give_another_answer_away(tmp_path):
    code = "import numpy as np\nw = np.array([4.242, 1.5])\ndef f(x): return x + 1"
    master = notebook(answer(code), graded("assert np.allclose(f(w) - w, 1)", "t", 1))
    assert converted(tmp_path, master).additions == ["secret cases for f"]
    assert "4.242" not in all_text(tmp_path / "course" / "solutions" / "checks")


def test_the_reference_has_all_that_builds_an_answer_and_no_more(tmp_path):
    built = "n, found = 1, []\nn += 2\nfor i in range(n): found += [i]\nfound.reverse()"
    master = notebook(
        answer(f"{built}\nunused = 7\nprint(n)"), graded("assert found[0] == 2", "t", 1)
    )
    assert converted(tmp_path, master).warnings == []
    assert (tmp_path / "course/solutions/hw.py").read_text() == f"{built}\n\n# Checked here: t\n"


def test_autotest_lines_get_their_values_from_the_master(tmp_path):
    test = graded("### AUTOTEST f(1); f(2)\n### HASHED AUTOTEST f(2121)", "t", 1)
    master = notebook(answer("def f(n): return 2 * n"), test)
    assert converted(tmp_path, master).warnings == []
    assert "4242" not in all_text(tmp_path / "course" / "solutions" / "checks")
    wrong = (master.replace("2 * n", other) for other in ("2.0 * n", "2 * n % 100"))
    assert scores(tmp_path, master, *wrong) == [1, 0, 0]


def test_a_visible_part_that_needs_its_hidden_part_decides_nothing(tmp_path):
    test = graded(hidden("rate['a'] = 2") + "\nassert step(rate['a']) == 4", "t", 1)
    master = notebook(answer("rate = {'a': 1}\ndef step(a): return 2 * a"), test)
    assert converted(tmp_path, master).warnings == []
    assert scores(tmp_path, master, master.replace("2 * a", "4 * a")) == [1, 0]


def test_tests_are_named_after_their_answers_and_not_by_drawn_ids(tmp_path):
    test = graded(f"assert load() == 1\n{hidden('assert fit() == 2')}", "cell-0123456789abcdef", 1)
    converted(tmp_path, notebook(answer("def load(): return 1\ndef fit(): return 2"), test))
    checks = (tmp_path / "course/solutions/checks/hw.py").read_text()
    assert 'Task("fit", 1' in checks and 'Check("test_fit", test=test_fit,' in checks


def test_no_secret_cases_for_a_function_that_only_helps_to_say_what_is_expected(tmp_path):
    code = """
        import numpy as np
        def scale(x): return 2 * x
        def shifted(x): return scale(x) + 1"""
    test = "x = np.array([0.5, 2.0, 3.7])\nassert np.allclose(shifted(x), scale(x) + 1)"
    master = notebook(answer(code), graded(test, "t", 1))
    assert "secret cases for scale" not in converted(tmp_path, master).additions
    assert scores(tmp_path, master.replace("2 * x", "3 * x")) == [1]


def test_a_mistyped_marker_still_hides_its_solution(tmp_path):
    script = (
        "### BEGIN\xa0SOLUTIONS\nx = 4242\n### END SOLUTIONS\n# Begin solutions early.\nassert x"
    )
    converted(tmp_path, script, "hw.py")
    starter = (tmp_path / "course/exercises/hw.py").read_text()
    assert "4242" not in starter and "early" in starter


def test_the_instructors_modules_are_found_on_its_own_path(tmp_path):
    (tmp_path / "lib").mkdir()
    files = {
        "lib/near.py": "def close(a, b): return abs(a - b) < 1e-9",
        "lib/chain.py": "from near import close as same",
        "lib/solved.py": marked("def f(x):\n    «return x + 4242»"),
    }
    master = notebook(
        cell("import sys\nsys.path.append('lib')\nimport near\nfrom near import *"),
        answer("x = 1"),
        graded("assert close(x, 1) and near.close(x, 1)", "fine", 1),
        graded("from solved import f\nassert f(x) > x", "solved", 2),
    )
    (warning,) = converted(tmp_path, master, files=files).warnings
    assert "it needs lib/solved.py, which marks solutions" in warning
    assert "4242" not in all_text(tmp_path / "course")
    assert scores(tmp_path, master, master.replace("x = 1", "x = 2")) == [1, 0]
    second = master.replace("from solved import f", "import chain").replace("f(x) > x", "chain")
    (warning,) = converted(tmp_path, second + " ", "hw2.ipynb").warnings[1:]
    assert "the judge cannot import its modules (lib/chain.py, line 1: Module" in warning


def test_an_answer_can_open_a_file_that_only_its_test_names(tmp_path):
    master = notebook(
        cell("%pylab inline\npylab.rcParams['font.size'] = 9\nSKIP = int(numpy.ones(1)[0])"),
        answer("def rows(path): return len(open(path).readlines()) - SKIP"),
        graded("assert rows('points.csv') == 3", "t", 1),
    )
    assert converted(tmp_path, master).warnings == []
    assert scores(tmp_path, notebook(*json.loads(master)["cells"][:2])) == [1]


def test_a_locked_cell_is_put_back_from_its_own_assignment(tmp_path):
    def master(start, name):
        work = answer(f"def {name}(): return n", name)
        return notebook(
            graded(start, "start"), work, graded(f"assert {name}() == 4", f"t{name}", 1)
        )

    first = master("n = len(open('points.csv').readlines())", "f")
    converted(tmp_path, first)
    converted(tmp_path, master("n = 5", "g").replace("== 4", "== 5"), "b.ipynb")
    elsewhere = first.replace("points.csv", "/content/points.csv")
    unlocked = elsewhere.replace('"start"', '"mine"')
    assert scores(tmp_path, elsewhere, unlocked, exercises=["hw"]) == [1, 0]


def test_work_is_graded_in_nbgraders_own_folders_with_its_copy_of_the_data(tmp_path):
    (tmp_path / "data").mkdir()
    master = notebook(answer("x = open('data/x.txt').read()"), graded("assert x == 'a'", "t", 1))
    converted(tmp_path, master, files={"data/x.txt": "a"})
    with Grader(load_course(tmp_path / "course"), "if-available") as grader:
        work = Submission({"ps1/hw.ipynb": master.encode(), "ps1/data/x.txt": b"a"})
        assert grader.grade(work, 1).score == 1
    (tmp_path / "ps2").mkdir()
    second = notebook(answer("y = 1"), graded("assert y", "t", 1))
    assert converted(tmp_path, second, "ps2/hw.ipynb").exercise == "ps2_hw"
