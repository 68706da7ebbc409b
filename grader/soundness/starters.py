"""A starter has its reference's signature, and earns nothing."""

from collections.abc import Iterator

from grader.authoring import Task
from grader.course.code import CourseCode
from grader.course.syllabus import PUBLIC, Signature
from grader.marking.key import LiveKey
from grader.marking.runs import run_trials


def starter_problems(key: LiveKey, task: Task) -> Iterator[str]:
    course, exercise = key.syllabus.course, key.syllabus.exercise_of(task.name)
    path = course.starter(exercise)
    starter = getattr(CourseCode(path.parent).module(exercise), task.name, None)
    wanted = key.signature(task.name)
    header = f"def {task.name}({', '.join(wanted.parameters)})"
    if not callable(starter):
        yield f"{path}: add `{header}:` with a body that raises NotImplementedError."
        return
    if Signature.of(starter) != wanted:
        yield f"{path}: {task.name} must be `{header}`, with the reference's defaults."
    # It is run, since the grader would pass over an untouched starter whatever it does.
    runs = run_trials(key.syllabus, key.trials(task, PUBLIC), key.runner(**{task.name: starter}))
    for check in task.checks:
        if all(a.passed for a in runs if a.trial.check is check):
            yield (
                f"{path}: the starter of {task.name} already passes {check.name!r}. "
                "Replace its body with `raise NotImplementedError`, or make the check harder."
            )
            return
