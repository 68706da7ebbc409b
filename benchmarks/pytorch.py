"""A class that hands in the manual's PyTorch exercise, beside one pytest run for each student."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from benchmarks import harness
from cards.cores import cores
from tests.authors.courses import EXAMPLES, write_course

SIZE, SAMPLE = 100, 12
TESTS = """
import torch
from mlp import MLP, train_step

def test_mlp():
    model, X = MLP(3, 4), torch.randn(6, 3)
    assert torch.allclose(model(X), model.second(model.first(X).relu()))

def test_train_step():
    X, y, model = torch.randn(6, 3), torch.randn(6, 1), torch.nn.Linear(3, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        loss = (model(X) - y).square().mean()
        (gradient,) = torch.autograd.grad(loss, model.weight)
        assert abs(train_step(model, optimizer, X, y) - loss) < 1e-5
        assert torch.allclose(model.weight.grad, gradient)
"""


def is_wrong(student: int) -> bool:
    return student % 3 == 0


def main() -> None:
    python = Path(sys.executable)
    if not find_spec("torch"):
        checkout = str(Path(__file__).parents[1])
        python = harness.peer("pytorch", "torch==2.13.0", "-e", checkout) / "python"
    with harness.scratch() as folder:
        write_course(folder / "course", ["mlp"], settings='libraries = ["torch"]')
        (folder / "test_mlp.py").write_text(TESTS)
        for student in range(SIZE):
            code = EXAMPLES["solutions/mlp.py"].replace("loss", f"loss_{student}")
            code = code.replace("optimizer.zero_grad()", "") if is_wrong(student) else code
            (folder / "class" / f"s{student}").mkdir(parents=True)
            (folder / "class" / f"s{student}" / "mlp.py").write_text(code)
        grade = [python, "-P", "-m", "gradeck", "grade", "class", "--course", "course", "-o", "out"]
        own = harness.run(grade, cwd=folder)
        students = json.loads((folder / "out" / "results.json").read_bytes())["students"]
        assert {s["student"]: s["score"] for s in students} == {
            f"s{n}": 2 if is_wrong(n) else 5 for n in range(SIZE)
        }

        def test(student: int) -> float:
            pytest = [python, "-m", "pytest", "-q", "-o", f"pythonpath=class/s{student}"]
            settings = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "OMP_NUM_THREADS": "1"}
            command, status = [*pytest, "test_mlp.py"], int(is_wrong(student))
            return harness.run(command, cwd=folder, env=settings, status=status).cpu_seconds

        started = time.perf_counter()
        with ThreadPoolExecutor(cores()) as pool:
            cpu = sum(pool.map(test, range(SAMPLE))) * SIZE / SAMPLE
        peer = (time.perf_counter() - started) * SIZE / SAMPLE
    harness.print_table(
        (f"A class of {SIZE}", "gradeck", f"pytest, scaled from {SAMPLE}", "gradeck's lead"),
        [
            (name, harness.seconds(ours), harness.seconds(theirs), harness.ratio(theirs, ours))
            for name, ours, theirs in [("Time", own.seconds, peer), ("CPU", own.cpu_seconds, cpu)]
        ],
    )


if __name__ == "__main__":
    main()
