"""Each known mistake is caught and told apart from the others."""

from collections.abc import Container, Iterator, Sequence

from grader.authoring import Task
from grader.course.syllabus import PUBLIC, Seed
from grader.diagnosis.known import closest
from grader.marking.key import LiveKey
from grader.marking.runners import Runner
from grader.marking.runs import run_trials

_TYPING_ERRORS = ("NameError", "ModuleNotFoundError")


def stray_problems(key: LiveKey, exercise: str) -> Iterator[str]:
    names = [task.name for task in key.syllabus.tasks(exercise)]
    for stray in sorted({item.task for item in key.declared_mistakes(exercise)}.difference(names)):
        yield (
            f"{key.mistakes_file(exercise)}: {stray!r} is not a function of this exercise. "
            f"Name one of: {', '.join(names)}."
        )


def mistake_problems(key: LiveKey, task: Task, seeds: Sequence[int]) -> Iterator[str]:
    path = key.mistakes_file(key.syllabus.exercise_of(task.name))
    mistakes, numbers = key.known_mistakes(task), range(len(key.trials(task, PUBLIC)))
    for (mistake, code), candidate in zip(key.mistakes(task), mistakes, strict=True):
        runs = list(map(candidate.run, numbers))
        faults = [a.fault.text for a in runs if a.fault]
        match = closest(runs, mistakes)
        runner = key.runner(**{task.name: code})
        likely = {a.trial.check.name for a in runs if not a.passed}
        if typo := next((text for text in faults if text.startswith(_TYPING_ERRORS)), None):
            yield f"{path}: the mistake {mistake.id} raises {typo}. Fix its code."
        elif any(not _fails(key, task, runner, seed, likely) for seed in (PUBLIC, *seeds)):
            yield (
                f"{path}: the mistake {mistake.id} can pass every check of {task.name}. "
                f"Add a check to {key.syllabus.checks_file(task.name)} that always shows it."
            )
        elif match and match.mistake.id != mistake.id:
            yield (
                f"{path}: {mistake.id} behaves like {match.mistake.id} on every case of "
                f"{task.name}. Give them one id, or add a check that tells them apart."
            )


def _fails(
    key: LiveKey, task: Task, runner: Runner, seed: Seed, likely: Container[str] = ()
) -> bool:
    """Tries the `likely` checks first, as one failure is enough."""
    trials = sorted(key.trials(task, seed), key=lambda trial: trial.check.name not in likely)
    runs = (run_trials(key.syllabus, [trial], runner)[0] for trial in trials)
    return any(not a.passed or a.changed.difference(task.may_change) for a in runs)
