"""Runs the checks on our own answers with no worker, which is quick enough for many seeds."""

import math
from functools import cache

import numpy as np

from grader.marking.key import LiveKey
from grader.marking.runs import run_trials
from tests.course.students import COURSE

KEY = LiveKey(COURSE)
TASKS = {task.name: task for task in KEY.syllabus.all_tasks()}


@cache
def function_of(answer):
    """Wherever the answer calls another function of the course, it gets the reference."""
    module = KEY.syllabus.code.module(answer.exercise)
    names = {**vars(module), "math": math, "np": np}
    exec(answer.code, names)

    def seeded(*args):
        np.random.seed(0)  # as a worker does
        return names[answer.task](*args)

    return seeded


def failed_checks(name, code, seed, key=KEY):
    trials = key.trials(key.syllabus.task(name), seed)
    found = run_trials(key.syllabus, trials, key.runner(**{name: code}))
    changed = {f"changes {argument}" for one in found for argument in one.changed}
    return {one.trial.check.name for one in found if not one.passed} | changed
