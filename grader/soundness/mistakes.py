"""Each known mistake is caught and told apart from the others, and each recipe is right."""

from collections.abc import Container, Iterator, Sequence
from functools import partial

from grader.authoring import Task
from grader.course.keys.live import LiveKey
from grader.course.syllabus import PUBLIC, Seed
from grader.diagnosis.known import closest
from grader.marking.attempts import attempt
from grader.marking.subjects import Subject

_TYPING_ERRORS = ("NameError", "ModuleNotFoundError")


def stray_problems(key: LiveKey, exercise: str) -> Iterator[str]:
    names = [task.name for task in key.syllabus.tasks(exercise)]
    for stray in sorted({item.task for item in key.private(exercise)}.difference(names)):
        yield (
            f"{key.mistakes_file(exercise)}: {stray!r} is not a function of this exercise. "
            f"Name one of: {', '.join(names)}."
        )


def mistake_problems(key: LiveKey, task: Task, seeds: Sequence[int]) -> Iterator[str]:
    path = key.mistakes_file(key.syllabus.exercise_of(task.name))
    lookalikes, numbers = key.lookalikes(task), range(len(key.trials(task, PUBLIC)))
    for (mistake, code), lookalike in zip(key.mistakes(task), lookalikes, strict=True):
        attempts = list(map(lookalike.attempt, numbers))
        faults = [a.fault.text for a in attempts if a.fault]
        match = closest(attempts, lookalikes)
        subject = key.subject(**{task.name: code})
        likely = {a.trial.check.name for a in attempts if not a.passed}
        if typo := next((text for text in faults if text.startswith(_TYPING_ERRORS)), None):
            yield f"{path}: the mistake {mistake.id} raises {typo}. Fix its code."
        elif any(not _fails(key, task, subject, seed, likely) for seed in (PUBLIC, *seeds)):
            yield (
                f"{path}: the mistake {mistake.id} can pass every check of {task.name}. "
                f"Add a check to {key.syllabus.checks_file(task.name)} that always shows it."
            )
        elif match and match.mistake.id != mistake.id:
            yield (
                f"{path}: {mistake.id} behaves like {match.mistake.id} on every case of "
                f"{task.name}. Give them one id, or add a check that tells them apart."
            )


def recipe_problems(key: LiveKey, task: Task) -> Iterator[str]:
    for recipe in key.recipes(task):
        helpers = {name: key.reference(name) for name in key.ingredients(recipe)}
        if _fails(key, task, key.subject(**{task.name: partial(recipe.code, **helpers)}), PUBLIC):
            yield (
                f"{key.mistakes_file(key.syllabus.exercise_of(task.name))}: a @built_on recipe for "
                f"{task.name} fails with the references for {', '.join(helpers)}. Make it right."
            )


def _fails(
    key: LiveKey, task: Task, subject: Subject, seed: Seed, likely: Container[str] = ()
) -> bool:
    """Tries the `likely` checks first, as one failure is enough."""
    trials = sorted(key.trials(task, seed), key=lambda trial: trial.check.name not in likely)
    attempts = (attempt(key.syllabus, [trial], subject)[0] for trial in trials)
    return any(not a.passed or a.changed.difference(task.may_change) for a in attempts)
