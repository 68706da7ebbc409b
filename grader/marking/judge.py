"""Marks one submission on one seed's cases. The student's code runs only in workers.

A task that fails gets two more chances: with its files loaded without shortcuts, and with the
reference answering for each wrong helper that it calls.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from grader.authoring import CACHE, Task
from grader.course.syllabus import PUBLIC, Seed
from grader.marking.key import Key
from grader.marking.obstacles import obstacle, uses_stand_ins
from grader.marking.runners import WorkerRunner
from grader.marking.runs import Run, changed_arguments, run_trials
from grader.results import CheckResult, Status, Verdict
from grader.sandbox.launcher import Spawner
from grader.sandbox.worker.messages import Fault
from grader.submission.program import Program, Sources

UNCHANGED = "arguments unchanged"


@dataclass(frozen=True)
class Marking:
    """A task's verdict, still without words, and the runs that a diagnosis can work from."""

    task: Task
    verdict: Verdict
    runs: list[Run]
    runner: WorkerRunner
    is_public: bool
    calls: tuple[str, ...] = ()
    """If it failed at first, the other tasks that it calls."""
    helpers: tuple[Verdict, ...] = ()
    """Those of them that do not pass."""
    obstacle: Fault | None = None
    """What kept the code from running on this machine."""


class Judge:
    def __init__(
        self,
        key: Key,
        launcher: Spawner,
        sources: Sources,
        seed: Seed,
        graded: tuple[str, ...],
        secret: "Judge | None" = None,
    ) -> None:
        """`secret` has marked the same work on secret cases, which spares this one some runs."""
        self._key, self._launcher, self._sources = key, launcher, sources
        self._seed, self._graded, self._secret = seed, graded, secret
        self._syllabus = key.syllabus
        self._markings: dict[str, Marking] = {}
        self._under_way: set[str] = set()
        self._runners: dict[object, WorkerRunner] = {}

    def mark(self, name: str) -> Marking:
        if name not in self._markings:
            self._under_way.add(name)
            self._markings[name] = self._settled(name) or self._mark(self._syllabus.task(name))
            self._under_way.remove(name)
        return self._markings[name]

    def program(self, names: Iterable[str]) -> Program:
        """With each forward pass whose cache one of the tasks takes."""
        tasks = list(names)
        tasks += filter(None, map(self._cache_source, tasks.copy()))
        return Program(self._sources, dict.fromkeys(tasks), self._syllabus.starter)

    def close(self) -> None:
        """Ends the workers. New ones start if they are needed."""
        for runner in self._runners.values():
            runner.close()

    def _settled(self, name: str) -> Marking | None:
        """A secret marking to which public cases could add nothing, as for an endless loop."""
        marking = self._secret and self._secret._markings.get(name)
        if marking and not marking.obstacle:
            return marking if marking.verdict.status in ("passed", "timeout", "todo") else None
        return None

    def _mark(self, task: Task) -> Marking:
        runner = self._runner(self._syllabus.exercise_of(task.name))
        if not runner.program.is_started(task.name):
            return self._marking(task, [], runner)
        marking = self._run(task, runner)
        if marking.verdict.status != "passed":
            marking = self._without_shortcuts(marking)
        if marking.verdict.status == "passed":
            return marking
        faults = [run.fault for run in marking.runs if run.fault]
        if found := obstacle(task.name, faults, marking.runner, self._syllabus.course.exercises):
            return replace(marking, obstacle=found)
        marking = self._with_right_helpers(marking)
        kinds = {run.fault and run.fault.kind for run in marking.runs if not run.passed}
        if kinds == {"unfinished"} and not (marking.verdict.score or marking.helpers):
            return replace(marking, verdict=replace(marking.verdict, status="todo", checks=()))
        return marking

    def _runner(self, exercise: str) -> WorkerRunner:
        """An exercise's tasks share a worker, which no other exercise's cases ever reach."""
        if exercise not in self._runners:
            program = self.program(task.name for task in self._syllabus.tasks(exercise))
            limits = self._syllabus.course.limits
            self._runners[exercise] = WorkerRunner(self._launcher, limits, program)
        return self._runners[exercise]

    def _run(self, task: Task, runner: WorkerRunner) -> Marking:
        trials = self._key.trials(task, self._seed)
        runner.begin()
        runs = run_trials(self._syllabus, trials, runner)
        for run in runs:
            if not run.passed:
                self._key.confirm(task, run.trial)
        has_failed = not all(run.passed for run in runs)
        if any(run.fault for run in runs) or (has_failed and runner.program.has_state):
            runner.close()  # what wrong code leaves behind must not cost the next task
        return self._marking(task, runs, runner)

    def _marking(self, task: Task, runs: list[Run], runner: WorkerRunner) -> Marking:
        home = runner.program.homes.get(task.name)
        file = home and self._sources.files[home].path
        exercise = self._syllabus.exercise_of(task.name)
        verdict = Verdict(exercise, task.name, "todo", 0, task.points, file=file)
        verdict = _scored(verdict, task, runs) if runs else verdict
        return Marking(task, verdict, runs, runner, self._seed is PUBLIC)

    def _without_shortcuts(self, quick: Marking) -> Marking:
        runner, name = quick.runner, quick.task.name
        secret = self._secret and self._secret._markings.get(name)
        if (secret and not secret.runner.thorough) or not (
            runner.loaded.cut_short
            or runner.program.leaves_out_code()
            or uses_stand_ins(runner.program, name, installed=True)
        ):
            return quick
        thorough = replace(runner, thorough=True, patient=runner.loaded.holds_data)
        again = self._run(
            quick.task, self._runners.setdefault((runner.program, "thorough"), thorough)
        )
        return again if again.verdict.score > quick.verdict.score else quick

    def _with_right_helpers(self, marking: Marking) -> Marking:
        """One mistake costs once: the reference answers for each helper that lost its points."""
        name, runner = marking.task.name, marking.runner
        called = self._called(name, runner.program)
        independent = (
            helper
            for helper in called
            if helper not in self._under_way
            and name not in self._called(helper, self.program([helper]))
        )
        verdicts = [self.mark(helper).verdict for helper in independent]
        helpers = tuple(verdict for verdict in verdicts if verdict.status != "passed")
        wrong = {helper.name for helper in helpers if helper.status != "todo"}
        marking = replace(marking, calls=tuple(called), helpers=helpers)
        if not wrong or not self._key.references:
            return marking
        # A cache's layout is its author's own, so the passes that share one go together.
        started = {verdict.name for verdict in verdicts if verdict.status != "todo"}
        pairs = [{helper, self._cache_source(helper) or helper} & started for helper in started]
        stubs = sorted(wrong.union(*(pair for pair in pairs if pair & wrong)))
        references = Program(self._key.references, stubs, self._syllabus.starter)
        with_stubs = replace(runner, references=references)
        again = self._run(
            marking.task,
            self._runners.setdefault((runner.program, runner.thorough, *stubs), with_stubs),
        )
        if again.verdict.score < marking.verdict.score:
            return marking
        # A helper outside this run's exercises has cost nothing yet.
        is_due = all(helper.exercise in self._graded for helper in helpers if helper.name in wrong)
        verdict = again.verdict if is_due else marking.verdict
        return replace(marking, verdict=verdict, runs=again.runs, runner=again.runner)

    def _called(self, name: str, program: Program) -> list[str]:
        """The course's other tasks that a task's code names, directly or not."""
        roots = [name, *filter(None, [self._cache_source(name)])]
        statements = program.needs(roots).statements.values()
        defined = {defined for s in statements if not s.is_import for defined in s.sets}
        return sorted(filter(self._syllabus.knows, defined - {name}))

    def _cache_source(self, name: str) -> str | None:
        gradient = self._syllabus.task(name).gradient
        forward = gradient.of if gradient and isinstance(gradient.of, str) else None
        return forward if forward and CACHE in self._key.signature(name).parameters else None


def _scored(verdict: Verdict, task: Task, runs: list[Run]) -> Verdict:
    """Each check earns its share of the points when all of its cases pass."""
    missed = {run.trial.check.name for run in runs if not run.passed}
    checks = [CheckResult(check.name, check.name not in missed) for check in task.checks]
    weights = [check.weight for check in task.checks]
    changed = changed_arguments(task, runs)
    # Doing no harm earns nothing by itself.
    if changed or any(check.passed for check in checks):
        checks.append(CheckResult(UNCHANGED, not changed))
        weights.append(1)
    earned = sum(weight for weight, check in zip(weights, checks, strict=True) if check.passed)
    status: Status = "passed" if all(check.passed for check in checks) else "failed"
    if kinds := {run.fault.kind for run in runs if run.fault}:
        status = "timeout" if "timeout" in kinds else "error"
    score = task.points if status == "passed" else round(task.points * earned / sum(weights), 2)
    return replace(verdict, status=status, score=score, checks=tuple(checks))
