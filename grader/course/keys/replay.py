"""One mistake costs once: finds the failed checks that only a wrong helper is to blame for.

The judge runs a right recipe on what the student's helpers returned. No reference goes to a worker.
"""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.authoring import Recipe, Task, Tolerance
from grader.marking.attempts import Attempt, Caller, CallFailed, without_matrices
from grader.marking.compare import same_values
from grader.marking.subjects import Subject
from grader.sandbox.worker.messages import Call, Outcome
from grader.sandbox.worker.plain import Opaque, to_plain

if TYPE_CHECKING:
    from grader.course.keys.live import LiveKey

_SAME_ARGUMENT = Tolerance(rtol=1e-5, floor=1e-6)


def excused_checks(
    key: "LiveKey", task: Task, attempts: list[Attempt], student: Subject, wrong: Collection[str]
) -> set[str]:
    """`attempts` have their helpers' calls recorded.

    A check that is too long to replay, or that a wrong helper cuts short, follows the others: it is
    excused if the function has shown itself right with that helper, and nowhere wrong.
    """
    failed = [attempt for attempt in attempts if not attempt.passed]
    judged: dict[str, bool] = {}
    recipes = key.recipes(task)
    for attempt in failed:
        if judged.get(attempt.trial.check.name, True) and not _is_past_replay(attempt, wrong):
            judged[attempt.trial.check.name] = _follows(key, recipes, attempt, student, wrong)
    has_worked = any(a.passed and not a.helpers_called.isdisjoint(wrong) for a in attempts)
    if all(judged.values()) and (judged or has_worked):
        return {attempt.trial.check.name for attempt in failed}
    unseen = {a.trial.check.name for a in failed if _is_past_replay(a, wrong)}
    return {name for name, follows in judged.items() if follows} - unseen


def _is_past_replay(attempt: Attempt, wrong: Collection[str]) -> bool:
    if attempt.fault:
        return attempt.fault.kind == "exception" and any(n in wrong for n in attempt.fault.stack)
    return any(outcome.too_many_helper_calls for _, outcome in attempt.calls)


def _follows(
    key: "LiveKey",
    recipes: list[Recipe],
    attempt: Attempt,
    student: Subject,
    wrong: Collection[str],
) -> bool:
    """Moves a recipe that matches to the front, as it is likely to match the next call too."""
    leaned_on_one = False
    for call, outcome in attempt.calls:
        matched, could_lean = False, any(name in wrong for name, _, _ in outcome.helper_calls)
        for recipe in [] if outcome.fault else list(recipes):
            if (used := _replay(key, recipe, call, outcome, student)) is not None:
                matched, leaned_on_one = True, leaned_on_one or not used.isdisjoint(wrong)
                if leaned_on_one or not could_lean:
                    recipes.sort(key=lambda other: other is not recipe)
                    break
        if not matched:
            return False
    return leaned_on_one


def _replay(
    key: "LiveKey", recipe: Recipe, call: Call, outcome: Outcome, student: Subject
) -> set[str] | None:
    """The student's helpers that the recipe used, if it gives the student's result."""
    unused, used = list(outcome.helper_calls), set()
    called, caller = {name for name, _, _ in unused}, Caller(key.syllabus, student)

    def helper(name: str) -> Callable[..., Any]:
        def replayed(*args: Any, **kwargs: Any) -> Any:
            used.add(name)
            wanted = key.syllabus.bind(name, args, kwargs)
            given = to_plain(tuple(wanted.arguments.values()))
            # A recorded call is used again only when none is left, as random helpers need.
            for record in (*unused, *outcome.helper_calls):
                if record[0] == name and _same_arguments(record[1], given):
                    unused[:] = [other for other in unused if other is not record]
                    return _as_arrays(without_matrices(record[2]))
            return _as_arrays(caller.make(wanted))

        if name == recipe.task:
            return caller.function(name)
        return replayed if name in called else key.reference(name)

    helpers = {name: helper(name) for name in key.ingredients(recipe)}

    def cooked(*args: Any, **kwargs: Any) -> Any:
        return recipe.code(*args, **kwargs, **helpers)

    try:
        (result,) = key.subject(**{recipe.task: cooked}).run([call])
    except CallFailed:
        return None
    tolerance = key.syllabus.task(recipe.task).tolerance
    return (
        used if not result.fault and same_values(outcome.value, result.value, tolerance) else None
    )


def _as_arrays(value: Any) -> Any:
    """A copy, in which a list of numbers is the array that a recipe expects."""
    is_flat_list = isinstance(value, list) and all(isinstance(v, int | float) for v in value)
    return np.array(value) if is_flat_list else to_plain(value)


def _same_arguments(recorded: Any, given: Any) -> bool:
    if isinstance(given, Opaque):
        return isinstance(recorded, Opaque) and recorded == given
    if isinstance(given, tuple | list) and isinstance(recorded, tuple | list):
        return len(given) == len(recorded) and all(map(_same_arguments, recorded, given))
    return same_values(recorded, given, _SAME_ARGUMENT)
