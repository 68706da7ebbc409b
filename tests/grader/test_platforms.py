"""Where there is no fork, workers are spawned."""

from grader.engine import Grader
from grader.sandbox import launcher
from tests.grader.conftest import submission


def test_spawned_workers_give_the_same_verdicts(grader, monkeypatch):
    work = submission(
        """
        def sigmoid(z): return 1 / (1 + np.exp(z))
        def relu(z):
            while True: pass
        def relu_prime(z): return z > 0
        """
    )
    forked = grader.check(work, ["activations"])
    monkeypatch.setattr(launcher, "Forker", launcher.Spawner)
    with Grader(grader.key.syllabus.course, "if-available") as spawning:
        assert spawning.check(work, ["activations"]) == forked
    assert [task.status for task in forked.tasks if task.file] == ["failed", "timeout", "passed"]
