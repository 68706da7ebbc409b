"""Marks one submission on one seed's cases. The student's code runs only in workers.

A task that fails gets two more chances: with its files loaded without shortcuts, and with the
reference answering for each wrong helper that it calls.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from grader.authoring import Task
from grader.course.syllabus import PUBLIC, Seed
from grader.marking.key import Key
from grader.marking.obstacles import obstacle, uses_stand_ins
from grader.marking.runners import WorkerRunner
from grader.marking.runs import Run, changed_arguments, run_trials
from grader.results import CheckResult, Status, Verdict
from grader.sandbox.launcher import Spawner
from grader.sandbox.worker.messages import Fault
from grader.submission.forbidden import Use, first_use
from grader.submission.program import Program
from grader.submission.sources import Sources

UNCHANGED = "arguments unchanged"


@dataclass(frozen=True)
class Marking:
    """A task's verdict, still without words, and the runs that a diagnosis can work from."""

    task: Task
    verdict: Verdict
    runs: list[Run]
    """With right helpers if those did no worse, even where the verdict could not take them."""
    runner: WorkerRunner
    is_public: bool
    calls: tuple[str, ...] = ()
    """If it failed at first, the other tasks that it calls."""
    helpers: tuple[Verdict, ...] = ()
    """Those of them that do not pass."""
    obstacle: Fault | None = None
    """What kept the code from running on this machine."""
    forbidden: Use | None = None


class Judge:
    def __init__(
        self,
        key: Key,
        launcher: Spawner,
        references: Callable[[tuple[str, ...]], WorkerRunner] | None,
        sources: Sources,
        seed: Seed,
        graded: tuple[str, ...],
        secret: "Judge | None" = None,
    ) -> None:
        """`references` gives a runner for the references of some tasks. A handout has none.

        `secret` has marked the same work on secret cases, which spares this judge some runs.
        """
        self._references = references
        self._key, self._launcher, self._sources = key, launcher, sources
        self._seed, self._graded, self._secret = seed, graded, secret
        self._syllabus = key.syllabus
        self._markings: dict[str, Marking] = {}
        self._under_way: set[str] = set()
        self._spare: WorkerRunner | None = None
        self._runners: dict[object, WorkerRunner] = {}

    def mark(self, name: str) -> Marking:
        if name not in self._markings:
            self._under_way.add(name)
            self._markings[name] = self._settled(name) or self._mark(self._syllabus.task(name))
            self._under_way.remove(name)
        return self._markings[name]

    def program(self, names: Iterable[str]) -> Program:
        return self._syllabus.program(self._sources, names)

    def finish(self, exercise: str) -> None:
        """Ends the workers, but for one in which nothing has gone wrong or could have been left."""
        runner, tasks = self._runners.get(exercise), self._syllabus.tasks(exercise)
        markings = [self._markings[task.name] for task in tasks]
        is_clean = not any(m.calls or m.verdict.status not in ("passed", "todo") for m in markings)
        self._spare = runner if runner and is_clean and not runner.program.has_state else None
        for other in self._runners.values():
            if other is not self._spare:
                other.close()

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
        program, unmarked = runner.program, self._unmarked(task, runner)
        # Tests may pass on work that has no such name, or is not begun.
        if not (task.name in program.homes if task.has_tests else program.is_started(task.name)):
            return unmarked
        if task.forbidden and (use := self._forbidden_use(task, program)):
            return replace(
                unmarked, verdict=replace(unmarked.verdict, status="failed"), forbidden=use
            )
        marking = self._run(task, runner)
        if marking.verdict.status != "passed":
            marking = self._without_shortcuts(marking)
        if marking.verdict.status == "passed" and marking.runs:
            return marking
        faults = [run.fault for run in marking.runs if run.fault]
        found = obstacle(task.name, faults, marking.runner, self._syllabus.course.exercises)
        # A notebook with tests runs them as it loads, so an endless loop shows there too.
        if found and not (task.has_tests and found.kind == "timeout"):
            return replace(marking, obstacle=found)
        if task.has_tests:
            kinds = {run.fault and run.fault.kind for run in marking.runs if not run.passed}
            is_blank = kinds == {"unfinished"} or program.is_untouched(task.name)
            is_todo = is_blank and not marking.verdict.score
            return replace(marking, verdict=unmarked.verdict) if is_todo else marking
        marking = self._with_right_helpers(marking) if marking.runs else marking
        if _is_unwritten(marking, program.is_untouched(task.name)):
            return replace(marking, verdict=unmarked.verdict)
        return marking

    def _forbidden_use(self, task: Task, program: Program) -> Use | None:
        """A use in a helper that has lost its own points for it costs nothing more."""
        if not first_use(program, task.name, task.forbidden, excused=()):
            return None
        called = self._called(task.name, program)
        helpers = [self.mark(other) for other in called if not self._calls_back(other, task.name)]
        charged = [
            h.task.name for h in helpers if h.forbidden and h.verdict.exercise in self._graded
        ]
        return first_use(program, task.name, task.forbidden, excused=charged)

    def _runner(self, exercise: str) -> WorkerRunner:
        """An exercise's tasks share a worker."""
        if exercise not in self._runners:
            program = self.program(task.name for task in self._syllabus.tasks(exercise))
            limits = self._syllabus.course.limits
            self._runners[exercise] = WorkerRunner(self._launcher, limits, program)
            if self._spare and not program.course_data:
                self._runners[exercise].take_worker_of(self._spare)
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
        unmarked = self._unmarked(task, runner)
        return replace(unmarked, verdict=_scored(unmarked.verdict, task, runs), runs=runs)

    def _unmarked(self, task: Task, runner: WorkerRunner) -> Marking:
        home = runner.program.homes.get(task.name)
        file = home and self._sources.files[home].path
        exercise = self._syllabus.exercise_of(task.name)
        verdict = Verdict(exercise, task.name, "todo", 0, task.points, file=file)
        return Marking(task, verdict, [], runner, self._seed is PUBLIC)

    def _without_shortcuts(self, first: Marking) -> Marking:
        """The first load skips or cuts short what seems unneeded, and uses stand-ins."""
        runner, name = first.runner, first.task.name
        secret = self._secret and self._secret._markings.get(name)
        took_shortcuts = (
            runner.loaded.cut_short
            or runner.program.leaves_out_code()
            or uses_stand_ins(runner.program, name, installed=True)
        )
        if not took_shortcuts or (secret and not secret.runner.thorough):
            return first
        thorough = replace(runner, thorough=True, patient=runner.loaded.holds_data)
        second = self._run(first.task, self._runners.setdefault(runner.program, thorough))
        is_better = second.verdict.score > first.verdict.score or second.verdict.status == "passed"
        return second if is_better else first

    def _with_right_helpers(self, first: Marking) -> Marking:
        """One mistake costs once: the reference answers for each helper that lost its points."""
        name, runner = first.task.name, first.runner
        called = self._called(name, runner.program)
        helpers = [
            self.mark(other).verdict for other in called if not self._calls_back(other, name)
        ]
        failing = tuple(helper for helper in helpers if helper.status != "passed")
        first = replace(first, calls=tuple(called), helpers=failing)
        stubs = self._to_replace(helpers)
        if not stubs or not self._references:
            return first
        with_stubs = replace(runner, references=self._references(stubs))
        with_stubs = self._runners.setdefault((runner.program, runner.thorough, stubs), with_stubs)
        with_stubs.take_worker_of(runner)
        second = self._run(first.task, with_stubs)
        # An error that only the reference's ways bring about is none of the student's.
        gain = second.verdict.score - first.verdict.score
        if gain < 0 or (not gain and any(run.fault for run in second.runs)):
            return first
        # A helper outside this run's exercises has cost nothing yet, so it excuses nothing.
        have_lost_points = all(h.exercise in self._graded for h in failing if h.name in stubs)
        verdict = second.verdict if have_lost_points else first.verdict
        return replace(first, verdict=verdict, runs=second.runs, runner=second.runner)

    def _calls_back(self, helper: str, name: str) -> bool:
        """Tasks that lean on each other must not excuse each other."""
        return helper in self._under_way or name in self._called(helper, self.program([helper]))

    def _to_replace(self, helpers: list[Verdict]) -> tuple[str, ...]:
        """Those that were attempted and are wrong, each with any pass that shares its cache."""
        attempted = {helper.name for helper in helpers if helper.status != "todo"}
        wrong = {helper.name for helper in helpers if helper.status != "passed"} & attempted
        passes = (
            {name, self._syllabus.forward_pass(name) or name} & attempted for name in attempted
        )
        return tuple(sorted(wrong.union(*(pair for pair in passes if pair & wrong))))

    def _called(self, name: str, program: Program) -> list[str]:
        """The course's other tasks that a task's code names, directly or not."""
        statements = program.needs([name]).statements.values()
        defined = {defined for s in statements if not s.is_import for defined in s.sets}
        return sorted(filter(self._syllabus.knows, defined - {name}))


def _is_unwritten(marking: Marking, is_untouched: bool) -> bool:
    """It is still the starter, and not given code that only waits for another task."""
    verdict, helpers = marking.verdict, marking.helpers
    if is_untouched:
        is_given = marking.runs and (
            verdict.status == "passed" or any(h.status != "todo" for h in helpers)
        )
        return not is_given
    kinds = {run.fault and run.fault.kind for run in marking.runs if not run.passed}
    return kinds == {"unfinished"} and not (verdict.score or helpers)


def _scored(verdict: Verdict, task: Task, runs: list[Run]) -> Verdict:
    """Each check earns its share of the points when all of its cases pass."""
    missed = {run.trial.check.name for run in runs if not run.passed}
    tried = {r.trial.check.name: 0 if r.trial.check.part_of else r.trial.check.weight for r in runs}
    shares = dict.fromkeys(tried, 1.0)
    for run in runs:
        whole = run.trial.check.part_of or run.trial.check.name
        shares[whole] = min(shares.get(whole, 1), run.test.share if run.test else run.passed)
    checks = [CheckResult(name, name not in missed) for name in tried]
    weights = list(tried.values())
    changed = changed_arguments(task, runs)
    # Leaving the arguments unchanged is one more check, which counts only beside one that passes.
    has_arguments = any(c.arguments and not c.scenario for run in runs for c, _ in run.calls)
    if not task.has_tests and (changed or (has_arguments and any(c.passed for c in checks))):
        checks.append(CheckResult(UNCHANGED, not changed))
        weights.append(1)
    earned = sum(w * shares.get(c.name, c.passed) for w, c in zip(weights, checks, strict=True))
    status: Status = "passed" if all(check.passed for check in checks) else "failed"
    if kinds := {run.fault.kind for run in runs if run.fault}:
        status = "timeout" if "timeout" in kinds else "error"
    score = round(task.points * earned / (sum(weights) or 1), 4 if task.has_tests else 2)
    score = task.points if status == "passed" else score
    return replace(verdict, status=status, score=score, checks=tuple(checks))
