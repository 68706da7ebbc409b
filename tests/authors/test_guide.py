import json
import re
import shlex

from tests.authors.conftest import GUIDE, edit


def verdicts(gradeck, course, code, status):
    (course.parent / "layer_norm.py").write_text(code)
    done = gradeck("check", "layer_norm.py", "--course", course, "--json", status=status)
    return json.loads(done.stdout)["tasks"]


def test_the_guides_commands_work(gradeck, course):
    for line in re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)[1].splitlines():
        gradeck(*shlex.split(line)[1:], cwd=course)
    assert (course.parent / "handout" / "course.apkg").exists()
    assert (course.parent / "autograder.zip").exists()


def test_a_general_diagnosis_and_a_known_one(gradeck, course):
    right = (course / "solutions" / "layer_norm.py").read_text()
    _, backward = verdicts(gradeck, course, right.replace("dY.sum(", "dY.mean("), 1)
    told = re.search(r'is already told "(.*?)"', " ".join(GUIDE.split()))[1]
    assert told in backward["message"]
    assert "the fault is in the gradient" in backward["message"]
    forward, _ = verdicts(gradeck, course, right.replace("axis=1", "axis=0"), 1)
    assert (forward["mistake"], forward["card"]) == ("normalised-over-batch", "layer-norm-axis")


def test_a_wrong_forward_pass_does_not_cost_the_pass_that_takes_its_cache(gradeck, course):
    right = (course / "solutions" / "layer_norm.py").read_text()
    forward, backward = verdicts(gradeck, course, right.replace("X.mean(axis=1", "X.max(axis=1"), 1)
    assert (forward["score"], backward["score"], backward["helper"]) == (0, 6, "layer_norm")


def test_the_cache_is_the_students_own(gradeck, course):
    right = (course / "solutions" / "layer_norm.py").read_text()
    own = right.replace("(X_hat, std, gamma)", "lambda: (X_hat, std, gamma)")
    assert len(verdicts(gradeck, course, own.replace("= cache", "= cache()"), 0)) == 2


def test_the_guides_measure_and_credit(gradeck, course):
    (measure,) = re.findall(r"```python\n(?!# )(.*?)```", GUIDE, re.DOTALL)
    head = "import numpy as np\nfrom gradeck import *\n"
    reference = """import numpy as np
def dropout(X, p, rng): return X * (rng.random(X.shape) >= p) / (1 - p)
def softmax(Z): return np.exp(Z) / np.exp(Z).sum(1, keepdims=True)
def attention(Q, K, V): return softmax(Q @ K.T / np.sqrt(K.shape[1])) @ V
"""
    tasks = """
DRAWN = [Check("drawn", lambda rng: {name: rng.normal(size=(3, 2)) for name in "ZQKV"})]
TASKS = [Task("dropout", 1, [RATE]), Task("softmax", 1, DRAWN), Task("attention", 1, DRAWN)]
"""
    (course / "solutions" / "more.py").write_text(reference)
    checks = head + measure.replace("\nCheck(", "\nRATE = Check(") + tasks
    (course / "solutions" / "checks" / "more.py").write_text(checks)
    edit(course / "exercises" / "course.toml", '"layer_norm"', '"more"')
    wrong = reference.replace(">= p", "< p").replace("sum(1", "sum(0")
    (course.parent / "more.py").write_text(wrong)
    done = gradeck("check", "more.py", "--course", course, "--json", status=1)
    dropout, softmax, attention = json.loads(done.stdout)["tasks"]
    assert re.match(r"The share of zeros is 0\.\d+, but should be 0\.3", dropout["message"])
    assert (softmax["score"], attention["score"], attention["helper"]) == (0, 1, "softmax")


def test_a_class_gets_feedback_on_a_backward_pass_with_a_cache(gradeck, course, tmp_path):
    right = (course / "solutions" / "layer_norm.py").read_text()
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "ada.py").write_text(right.replace("dY.sum(", "dY.mean("))
    gradeck("grade", "class", "-o", "out", "--course", course, "-e", "layer_norm", "--no-sandbox")
    (ada,) = json.loads((tmp_path / "out" / "results.json").read_text())["students"]
    assert [task["mistake"] for task in ada["tasks"]] == [None, "size-factor"]


DROPOUT = """
def dropout(X, p, rng):
    mask = (rng.random(X.shape) >= p) / (1 - p)
    return X * mask, mask
def dropout_backward(dY, cache): return dY * cache
"""
DROPOUT_CHECKS = """
from gradeck import *
def case(rng):
    return {"X": rng.normal(size=9000), "dY": rng.normal(size=9000), "p": 0.3, "rng": rng}
def rate(dropout, X, p, rng):
    yield Measure("the share of zeros", (dropout(X, p, rng)[0] == 0).mean(), p, within=0.05)
def same_mask(dropout, dropout_backward, X, dY, p, rng):
    mask = dropout(X, p, rng)[0] / X
    yield Measure("dX", dropout_backward(dY=dY, X=X, p=p, rng=rng), dY * mask, within=1e-5)
TASKS = [
    Task("dropout", 1, [Check("rate", case, measure=rate)], returns=("Y", CACHE)),
    Task("dropout_backward", 1, [Check("mask", case, measure=same_mask)],
         gradient=Gradient("dropout", "X", upstream="dY")),
]
"""


def test_the_backward_pass_of_a_random_function_is_measured(gradeck, course):
    checks = course / "solutions" / "checks" / "layer_norm.py"
    checks.write_text(DROPOUT_CHECKS)
    (course / "solutions" / "layer_norm.py").write_text(DROPOUT)
    (course / "solutions" / "mistakes" / "layer_norm.py").unlink()
    assert len(verdicts(gradeck, course, DROPOUT.replace(">= p", "< 1 - p"), 0)) == 2
    _, backward = verdicts(gradeck, course, DROPOUT.replace("dY * cache", "dY"), 1)
    assert backward["score"] == 0
    edit(checks, ", measure=same_mask", "")
    done = gradeck("course", "verify", "-e", "layer_norm", "--seeds", "1", cwd=course, status=1)
    assert "Give the check 'mask' a `measure`" in done.stdout
