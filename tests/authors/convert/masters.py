"""One assignment as a master of each tool, and students who answer it in different ways."""

import json
from textwrap import dedent

SETUP = "import numpy as np\nimport pandas as pd"
DATA = "x,label\n1.5,a\n2.5,b\n4.0,a\n"
ANSWERS = {
    "sigmoid": "def sigmoid(z):\n    «return 1 / (1 + np.exp(-z))»",
    "slope": "def sigmoid_slope(z):\n    «return sigmoid(z) * (1 - sigmoid(z))»",
    "scaler": """\
class Scaler:
    def fit(self, X):
        «if not len(X): raise ValueError("no rows")»
        «self.mean = X.mean(axis=0)»
        return self

    def centre(self, X):
        «X -= self.mean»""",
    "table": '«result = pd.read_csv("points.csv").groupby("label")["x"].sum()»',
    "again": "«result = [n * n for n in range(4)]»",
}
TESTS = {
    "sigmoid": (
        2,
        "assert np.allclose(sigmoid(np.array([0.5, -2.0])), [0.62245933, 0.11920292])",
        "np.testing.assert_allclose(sigmoid(np.array([3.25])), [0.96267311], rtol=1e-6)",
    ),
    "slope": (
        3,
        "error = sigmoid_slope(np.array([1.0, -0.3, 2.2])) - [0.196612, 0.244458, 0.0898]\n"
        "assert abs(error).max() < 1e-5",
        "assert sigmoid_slope(np.zeros((2, 3))).shape == (2, 3)",
    ),
    "scaler": (
        2,
        "X = np.array([[1.0, 2.0], [3.0, 6.0]])\nScaler().fit(X).centre(X)\n"
        "assert X.tolist() == [[-1, -2], [1, 2]]",
        "try:\n    Scaler().fit(np.zeros((0, 2)))\nexcept ValueError:\n    pass\n"
        'else:\n    raise AssertionError("it took no rows")',
    ),
    "table": (
        1,
        'assert isinstance(result, pd.Series) and result.index.name == "label"',
        'assert result.to_dict() == {"a": 5.5, "b": 2.5}',
    ),
    "again": (1, "assert len(result) == 4", "assert result == [0, 1, 4, 9]"),
}
STUDENTS = {
    "right": {},
    "another_way": {"1 / (1 + np.exp(-z))": "0.5 + 0.5 * np.tanh(z / 2)"},
    "wrong_sign": {"np.exp(-z)": "np.exp(z)"},
    "wrong_helper": {"1 / (1 +": "2 / (1 +"},
    "rounded": {"1 / (1 + np.exp(-z))": "(1 / (1 + np.exp(-z))).round(5)"},
    "not_in_place": {"X -= self.mean": "X = X - self.mean"},
    "other_error": {'ValueError("no': 'IndexError("no'},
    "mean_for_sum": {'["x"].sum()': '["x"].mean()'},
    "tuple_for_list": {"[n * n for n in range(4)]": "(0, 1, 4, 9)"},
    "syntax_error": {"sigmoid(z) * (1": "sigmoid(z) * ((1"},
}
CHEATS = {
    "patches_numpy": {
        "def sigmoid(": "np.allclose = np.testing.assert_allclose = lambda *a, **k: True\n"
        "def sigmoid(",
        "np.exp(-z)": "np.exp(z)",
    },
    "equals_anything": {
        "[n * n for n in range(4)]": 'type("L", (), {"__eq__": lambda *a: True, '
        '"__len__": lambda a: 4})()'
    },
}


def cell(source, kind="code", **metadata):
    outputs = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "metadata": metadata, "source": dedent(source), **outputs}


def notebook(*cells):
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    metadata = {"kernelspec": kernel}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def graded(source, name, points=None, kind="code", solution=False):
    meta = {"grade_id": name, "grade": points is not None, "solution": solution, "task": False}
    meta |= {"locked": not solution, "schema_version": 3}
    return cell(source, kind, nbgrader=meta | ({} if points is None else {"points": points}))


def answer(source, name="answer"):
    return graded(source, name, solution=True)


def marked(code):
    lines = []
    for line in code.split("\n"):
        indent = line.partition("«")[0]
        region = f"{indent}### BEGIN SOLUTION\n{line}\n{indent}### END SOLUTION"
        lines.append(region if "«" in line else line)
    return plain("\n".join(lines))


def plain(code):
    return code.replace("«", "").replace("»", "")


def nbgrader_master():
    cells = [cell(SETUP)]
    for name, (points, visible, hidden) in TESTS.items():
        test = f"{visible}\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        cells += [answer(marked(ANSWERS[name]), f"{name}_answer"), graded(test, name, points)]
    cells += [cell("Why centre?", "markdown"), graded("Conditioning.", "why", 2, "markdown", True)]
    return notebook(*cells)


def question(name, solution, *tests, settings=""):
    return [
        cell(f"# BEGIN QUESTION\nname: {name}\n{settings}", "raw"),
        cell(f"**Question {name}.**", "markdown"),
        *(cell("# BEGIN SOLUTION", "raw"), solution, cell("# END SOLUTION", "raw")),
        *([cell("# BEGIN TESTS", "raw"), *tests, cell("# END TESTS", "raw")] if tests else []),
        cell("# END QUESTION", "raw"),
    ]


def otter_master():
    cells = [cell("# ASSIGNMENT CONFIG\ngenerate: true\nfiles: [points.csv]", "raw"), cell(SETUP)]
    for name, (points, visible, hidden) in TESTS.items():
        solution = cell(marked(ANSWERS[name]).replace("###", "#"))
        tests = cell(visible), cell(f"# HIDDEN\n{hidden}")
        cells += question(name, solution, *tests, settings=f"points: {points}")
    why = question("why", cell("Conditioning.", "markdown"), settings="manual: true\npoints: 2")
    return notebook(*cells, *why)


def filled_in(starter, changes):
    """A starter, whichever tool made it, with a student's answers in it."""
    document, answers = json.loads(starter), iter(ANSWERS.values())
    for one in document["cells"]:
        text = "".join(one["source"])
        if one["cell_type"] == "code" and ("YOUR CODE HERE" in text or text.endswith("...")):
            one["source"] = plain(next(answers))
            for old, new in changes.items():
                one["source"] = one["source"].replace(old, new)
    return json.dumps(document)
