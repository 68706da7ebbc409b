import pytest

from gradeck import GradientError, gradcheck
from grader.engine import Grader
from tests.authors.courses import EXAMPLES, verdicts, write_course

pytestmark = pytest.mark.torch
MLP = EXAMPLES["solutions/mlp.py"]
LAYER = """
import torch
def affine(X, W): return X.mm(W)
def affine_backward(dY, X, W): return dY.mm(W.t()), X.t().mm(dY)
def two(X, W): return affine(X, W).relu().sum(dim=1)
"""
CHECKS = """
import torch
from gradeck import Check, Gradient, Task
def case(rng):
    shapes = {"X": (4, 3), "W": (3, 2), "dY": (4, 2)}
    return {n: torch.tensor(rng.normal(size=s)).float().requires_grad_() for n, s in shapes.items()}
C, G = [Check("c", case)], Gradient("affine", ("X", "W"), upstream="dY")
TASKS = [
    Task("affine", 1, C, batch="X"),
    Task("affine_backward", 1, C, returns=("dX", "dW"), gradient=G, forbidden=["torch.autograd"]),
    Task("two", 1, C),
]
"""
STARTER = "def affine(X, W): pass\ndef affine_backward(dY, X, W): pass\ndef two(X, W): pass"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    files = {path: code for path, code in EXAMPLES.items() if "mlp" in path}
    files |= {"solutions/layer.py": LAYER, "solutions/checks/layer.py": CHECKS}
    files["exercises/layer.py"] = STARTER
    root = tmp_path_factory.mktemp("c")
    with Grader(write_course(root, ["mlp", "layer"], files, 'libraries = ["torch"]')) as opened:
        yield opened


def test_the_course_is_sound_and_its_handout_checks_work(gradeck, grader, tmp_path):
    root = grader.key.syllabus.course.root
    gradeck("course", "verify", root, "--seeds", "2")
    gradeck("course", "handout", root, "-o", "handout")
    (tmp_path / "handout" / "mlp.py").write_text(MLP)
    gradeck("check", "handout/mlp.py")


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("train_step", "    optimizer.zero_grad()\n", "", "loss (3)"),
        ("MLP", "(X).relu()", "(X)", "he output"),
        ("affine_backward", "X.t().mm(dY)", "X.t().mm(dY) / len(X)", "fault is in the gradient"),
        ("affine_backward", "dY.mm(W.t())", "torch.autograd.grad(X.mm(W), X, dY)", "not allowed"),
        ("affine", "X.mm(W)\n", "W.t().mm(X)\n", "one example per column"),
        ("affine", "X.mm(W)\n", "X.data.mul_(2).mm(W) / 2\n", "caller's X"),
    ],
)
def test_a_wrong_answer_costs_its_own_task_and_is_explained(grader, name, old, new, said):
    found = verdicts(grader, {"hw.py": (MLP + LAYER).replace(old, new)}, seed=1)
    assert [task for task, verdict in found.items() if verdict.status != "passed"] == [name]
    assert said in found[name].message


@pytest.mark.parametrize(
    ("call", "line"),
    [
        ("optimizer.zero_grad()", "loss.backward()"),
        ("loss.backward()", "optimizer.step()"),
        ("optimizer.step()", "loss.backward()"),
    ],
)
def test_a_call_missing_from_a_training_step_is_placed(grader, call, line):
    found = verdicts(grader, {"hw.py": MLP.replace(f"    {call}\n", "") + LAYER}, seed=1)
    (slip,) = found["train_step"].slips
    assert (slip.kind, slip.location.text) == ("missing-training-call", line)
    assert call in slip.edit


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gradcheck_takes_tensors(dtype):
    import torch

    X, W = (
        torch.rand(shape, dtype=getattr(torch, dtype)).requires_grad_()
        for shape in ((4, 3), (3, 2))
    )
    gradcheck(lambda X, W: X @ W, lambda dY, X, W: (dY @ W.T, X.T @ dY), X, W)
    with pytest.raises(GradientError, match="dW is 4 times too small"):
        gradcheck(lambda X, W: X @ W, lambda dY, X, W: (dY @ W.T, X.T @ dY / 4), X, W)
