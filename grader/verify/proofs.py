"""The cases, the references, the starters and the known mistakes are each what they claim to be."""

import ast
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from grader.authoring import Gradient, Task
from grader.course.syllabus import PUBLIC, Signature
from grader.diagnosis.known import closest
from grader.engine import Grader
from grader.errors import MachineError
from grader.gradcheck.examination import Examination
from grader.gradients.declared import claims, surface_of
from grader.marking.key import LiveKey
from grader.marking.runners import Runner
from grader.marking.runs import CallFailed, Run, Trial, run_trials
from grader.sandbox.worker.plain import encode, to_plain
from grader.submission.files import Submission
from grader.values import children, leaves, part_at

_TYPING_ERRORS = ("NameError", "ModuleNotFoundError")


def case_problems(key: LiveKey, task: Task) -> Iterator[str]:
    for problem in _case_problems(key, task):
        yield f"{key.syllabus.checks_file(task.name)}: {problem}"


def _case_problems(key: LiveKey, task: Task) -> Iterator[str]:
    trials, other_seed = key.trials(task, PUBLIC), key.trials(task, 0)
    if not trials:
        return
    public = [check for check in task.checks if not check.hidden]
    again = _drawn([case for check in public for case in key.syllabus.cases(task, check, PUBLIC)])
    if _drawn([trial.case for trial in trials]) != again:
        yield f"the cases of {task.name} differ for one seed. Draw only from their `rng`."
    is_compared = all(trial.call for trial in trials) and any(leaves(dict(trials[0].case)))
    if is_compared and _drawn([t.case for t in other_seed]) == again:
        yield f"{task.name} has the same cases for any seed, so none is secret. Draw from `rng`."
    if task.batch and not any(task.batch in trial.case for trial in trials):
        yield f"no case of {task.name} has a value named {task.batch!r}. Fix its `batch`."
    for trial in trials:
        if trial.call:
            yield from _result_problems(key, task, trial)


def _result_problems(key: LiveKey, task: Task, trial: Trial) -> Iterator[str]:
    assert trial.call
    calls = filter(None, (trial.call, trial.call.cache_from))
    if trial.check.scenario:
        return
    (again,) = key.runner(1).run([trial.call])
    if trial.comparer.differences(again.value, trial.expected) or any(
        isinstance(v, np.random.Generator) for c in calls for v in c.arguments.values()
    ):
        yield (
            f"{task.name} depends on random draws, so right answers can differ from the reference. "
            f"Give the check {trial.check.name!r} a `measure`."
        )
    if task.returns and len(children(trial.expected) or ()) != len(task.returns):
        yield f"{task.name} does not return {len(task.returns)} parts. Name each in `returns`."


def _drawn(cases: list[Any]) -> bytes:
    return encode(to_plain(cases))


def submission_problems(grader: Grader, exercise: str, seeds: Iterable[int]) -> Iterator[str]:
    course = grader.key.syllabus.course
    path = course.reference(exercise)
    assert isinstance(grader.key, LiveKey)
    for seed in seeds:
        try:
            result = grader.grade(grader.key.model_answer(), seed, [exercise])
        except MachineError as error:
            yield f"{path}: handed in as a submission, {error} Support files belong in exercises/."
            return
        for task in result.tasks:
            if task.status != "passed":
                yield (
                    f"{path}: handed in as a submission, {task.name} does not pass. {task.message} "
                    "A reference must be repeatable, keep to the limits, and import only "
                    "libraries, support files and other references."
                )
        if not result.passed:
            return


def gradient_problems(key: LiveKey, task: Task, seeds: Iterable[int]) -> Iterator[str]:
    if not task.gradient:
        return
    reference = key.syllabus.course.reference(key.syllabus.exercise_of(task.name))
    checks = key.syllabus.checks_file(task.name)
    if not any(claims(task.gradient, t) for t in key.trials(task, 0) if t.call) and all(
        c.scenario for c in task.checks
    ):
        yield (
            f"{checks}: for the Gradient of {task.name}, a scenario must yield "
            f'{task.gradient.of!r}, and the gradient by each "X" as "dX".'
        )
    for seed in seeds:
        for trial in key.trials(task, seed):
            if trial.call and (problem := _disagreement(key, task.gradient, trial, seed)):
                yield (
                    f"{reference}: {task.name} is not the gradient that it is said to be, on "
                    f"{trial.check.name!r}. {problem} Fix it, or its Gradient in {checks}."
                )
                return


def _disagreement(key: LiveKey, gradient: Gradient, trial: Trial, seed: int) -> str | None:
    single, places = isinstance(gradient.wrt, str), claims(gradient, trial)
    if not (wrt := tuple(places)):
        return None
    for name in filter(None, (*wrt, gradient.upstream)):
        if name not in trial.case:
            return f"The case has no value named {name!r}."
    if len(wrt) == 1 and not single and isinstance(trial.expected, np.ndarray):
        return f"It returns one array and not a tuple, so wrt must be {wrt[0]!r} and not a tuple."
    claimed = (trial.expected,) if single else trial.expected
    if trial.check.scenario:
        claimed = tuple(part_at(trial.expected, where) for where in places.values())
    surface = surface_of(key.syllabus, key.runner(), gradient, trial)
    try:
        examination = Examination(surface, trial.case, wrt, claimed, entry_by_entry=0)
        finding = examination.finding(np.random.default_rng(seed))
    except CallFailed as failed:
        return f"The forward pass raises {failed.fault.text}."
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        return f"The upstream must have the form of the forward pass's result ({error})."
    return finding.message if finding else None


def starter_problems(grader: Grader, exercise: str) -> Iterator[str]:
    """A starter has its reference's signatures, and earns nothing."""
    course = grader.key.syllabus.course
    path = course.starter(exercise)
    if not path.is_file():
        yield f"{path} is missing. Write it, or take its name out of course.toml."
        return
    files = {course.starters[name]: course.starter(name) for name in course.exercises}
    starters = Submission(
        {name: file.read_bytes() for name, file in files.items() if file.is_file()}
    )
    for marking in grader.markings(starters, exercise):
        if marking.task.has_tests:  # which may well pass on given code, and take any signature
            compared = [run.passed for run in marking.runs if not run.test]
            if compared and all(compared):
                yield f"{path}: the starter of {marking.task.name} already gives its results."
            continue
        name, wanted = marking.task.name, grader.key.signature(marking.task.name)
        program, header = marking.runner.program, f"def {name}({', '.join(wanted.parameters)})"
        if name not in program.homes:
            forms = {"class": f"class {name}:", "variable": f"{name} = None"}
            yield f"{path}: add `{forms.get(wanted.kind, f'{header}:')}`, for students to fill in."
            continue
        text = program.setters(program.homes[name], name)[-1][1].text
        if wanted.kind == "function" and _signature(text, name) not in (wanted, None):
            yield f"{path}: {name} must be `{header}`, with the reference's defaults."
        failed = {run.trial.check.name for run in marking.runs if not run.passed}
        # Given code may well pass some checks of a class that is half written.
        passed = [
            run.trial.check.name for run in marking.runs if run.trial.check.name not in failed
        ]
        if passed and not (failed and wanted.kind == "class"):
            yield (
                f"{path}: the starter of {name} already passes {passed[0]!r}. "
                "Replace its body with `raise NotImplementedError`, or make the check harder."
            )


def _signature(text: str, name: str) -> Signature | None:
    with suppress(SyntaxError, IndexError):
        node = ast.parse(text).body[0]
        if isinstance(node, ast.FunctionDef) and node.name == name and not node.decorator_list:
            positional = [a.arg for a in (*node.args.posonlyargs, *node.args.args)]
            named = dict(
                zip((a.arg for a in node.args.kwonlyargs), node.args.kw_defaults, strict=True)
            )
            required = positional[: len(positional) - len(node.args.defaults)]
            required += [parameter for parameter, default in named.items() if not default]
            return Signature((*positional, *named), len(positional), tuple(required))
    return None


def stray_problems(key: LiveKey, exercise: str) -> Iterator[str]:
    names = [task.name for task in key.syllabus.tasks(exercise)]
    for stray in sorted({item.task for item in key.declared_mistakes(exercise)}.difference(names)):
        yield (
            f"{key.mistakes_file(exercise)}: {stray!r} is not a task of this exercise. "
            f"Name one of: {', '.join(names)}."
        )


def mistake_problems(key: LiveKey, task: Task, name: str, seeds: Sequence[int]) -> Iterator[str]:
    """Of every variant of the task's known mistake with that id."""
    path = key.mistakes_file(key.syllabus.exercise_of(task.name))
    mistakes, numbers = key.known_mistakes(task), range(len(key.trials(task, PUBLIC)))
    for (mistake, code), candidate in zip(key.mistakes(task), mistakes, strict=True):
        if mistake.id != name:
            continue
        runs = list(map(candidate.run, numbers))
        faults = [run.fault.text for run in runs if run.fault]
        calls = {run.trial.check.name: len(run.calls) for run in runs if _shows(run)}
        runner = key.runner(**{task.name: code})
        if typo := next((text for text in faults if text.startswith(_TYPING_ERRORS)), None):
            yield f"{path}: the mistake {name} raises {typo}. Fix its code."
        elif not (calls and all(_fails(key, task, runner, seed, calls) for seed in seeds)):
            yield (
                f"{path}: the mistake {name} can pass every check of {task.name}. "
                f"Add a check to {key.syllabus.checks_file(task.name)} that always shows it."
            )
        elif (match := closest(runs, mistakes)) and match.mistake.id != name:
            yield (
                f"{path}: {name} behaves like {match.mistake.id} on every case of "
                f"{task.name}. Give them one id, or add a check that tells them apart."
            )


def _fails(key: LiveKey, task: Task, runner: Runner, seed: int, calls: Mapping[str, int]) -> bool:
    """One failure is enough, so this starts with the check that showed one in the fewest calls."""
    trials = sorted(key.trials(task, seed), key=lambda trial: calls.get(trial.check.name, math.inf))
    return any(_shows(run_trials(key.syllabus, [trial], runner)[0]) for trial in trials)


def _shows(run: Run) -> bool:
    return not run.passed or bool(run.changed.difference(run.trial.task.may_change))
