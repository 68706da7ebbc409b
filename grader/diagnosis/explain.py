"""Puts a verdict into words: whose fault it is, and the first cause that fits the evidence."""

from dataclasses import replace

from grader.authoring import Task
from grader.course.syllabus import Syllabus
from grader.diagnosis import form, loading, probes
from grader.diagnosis.example import changed_example
from grader.diagnosis.faults import describe_fault
from grader.diagnosis.findings import Finding
from grader.diagnosis.forward import cross_check
from grader.diagnosis.known import Match
from grader.diagnosis.rules import PLACE_RULES, first_finding
from grader.diagnosis.symptoms import Symptoms, most_telling_first, symptoms_of
from grader.marking.judge import Marking
from grader.marking.key import Key
from grader.marking.runners import WorkerRunner
from grader.marking.runs import Run, changed_arguments
from grader.results import Example, Verdict
from grader.values import listing, show, show_arguments


def explain(key: Key, marking: Marking) -> Verdict:
    """The verdict with its words. Nothing that the student's code said of a secret case is used."""
    verdict, sources = marking.verdict, marking.runner.program.sources
    if verdict.status == "todo":
        return replace(verdict, message=loading.unwritten(key.syllabus, marking))
    if use := marking.forbidden:
        finding = Finding("forbidden", f"it uses {use.rule}, which is not allowed in this task")
        return replace(_told(verdict, finding), location=use.location)
    if not marking.runs:
        return replace(verdict, message="All of its checks are hidden until it is graded.")
    if verdict.status == "passed":
        said = f"It fails only because your {_are_wrong(marking)}"
        message = f"{said}, so it is credited: one mistake costs once."
        return replace(verdict, helper=marking.helpers[0].name, message=message)
    faults = [run.fault for run in most_telling_first(marking.runs) if run.fault]
    fatal = next((f for f in faults if f.kind in ("timeout", "crash", "syntax")), None)
    if fault := marking.obstacle or fatal or next(iter(faults), None):
        verdict = replace(verdict, location=sources.locate(fault.file, fault.line))
    if marking.obstacle:
        return _told(verdict, loading.stopped(marking.obstacle, sources))
    if not marking.is_public:
        return replace(verdict, message="It did not finish in time.")
    compared = [run for run in marking.runs if not run.test]
    if marking.task.has_tests and not fatal:
        if all(run.passed for run in compared):
            return _failed_test(verdict, next(run for run in marking.runs if not run.passed))
        marking = replace(marking, runs=compared)  # these can show the cause
    if waiting := _waiting_for_helper(key, marking, verdict):
        return waiting
    if fatal:
        finding, more = describe_fault(fatal), list[str]()
    else:
        symptoms = symptoms_of(key, marking.runs)
        finding, more, example = _cause(key, marking, symptoms)
        verdict = replace(verdict, example=example, behaviour=symptoms.behaviour)
    if marking.helpers:
        them = "that" if len(marking.helpers) == 1 else "those"
        more.append(f"It calls your {_are_wrong(marking, ', which')} too: fix {them} first.")
        if faults and marking.runner.stubs:
            more.append(f"This happened with a right version in place of {them}.")
        verdict = replace(verdict, helper=marking.helpers[0].name)
    return _told(verdict, finding, *loading.surprises(marking), *more)


def _failed_test(verdict: Verdict, run: Run) -> Verdict:
    assert run.test
    test, name = run.test, run.trial.check.name
    seen = f"it earns {test.share:.0%} of" if not (test.line or test.reason) else "it fails"
    finding = describe_fault(run.fault) if run.fault else Finding(None, f"{seen} the test {name!r}")
    actual = "\n".join(filter(None, [test.last_call, run.fault.text if run.fault else test.reason]))
    return replace(_told(verdict, finding), example=Example(test.line, "", actual or "False"))


def public_cases_only(mark: Verdict) -> Verdict:
    missed = listing([repr(check.name) for check in mark.checks if not check.passed])
    seen = f"it passes the public cases, but not other cases of {missed}"
    hint = "Make it work for any input of that kind, not just for the examples."
    return _told(mark, Finding("public-cases-only", seen, hint=hint))


def _told(verdict: Verdict, finding: Finding, *more: str) -> Verdict:
    message = " ".join(" ".join([finding.message, *more]).split())
    return replace(
        verdict, mistake=finding.id, message=message, hint=finding.hint, card=finding.card
    )


def _waiting_for_helper(key: Key, marking: Marking, verdict: Verdict) -> Verdict | None:
    """For a task that was not credited, but has shown no fault of its own."""
    if not marking.helpers:
        return None
    if all(run.passed for run in marking.runs) and not changed_arguments(
        marking.task, marking.runs
    ):
        return _fix_first(verdict, marking, f"It fails only because your {_are_wrong(marking)}.")
    if unwritten := [helper for helper in marking.helpers if helper.status == "todo"]:
        said = f"It cannot work until your {unwritten[0].name} is written."
        return _fix_first(verdict, replace(marking, helpers=(*unwritten,)), said)
    if not key.references:  # a handout has no reference to stand in for the helper
        said = f"It calls your {_are_wrong(marking, ', which')}, so it cannot be judged yet."
        return _fix_first(verdict, marking, said)
    return None


def _fix_first(verdict: Verdict, marking: Marking, message: str) -> Verdict:
    helper = marking.helpers[0].name
    hint = f"Fix {helper} first."
    return replace(verdict, mistake="wrong-helper", helper=helper, message=message, hint=hint)


def _are_wrong(marking: Marking, joint: str = "") -> str:
    names = [helper.name for helper in marking.helpers]
    return f"{listing(names)}{joint} {'is' if len(names) == 1 else 'are'} wrong"


def _cause(
    key: Key, marking: Marking, symptoms: Symptoms
) -> tuple[Finding, list[str], Example | None]:
    """The first finding that fits, further sentences, and the case that they speak of."""
    task, runs, runner = marking.task, marking.runs, marking.runner
    known, failed, alike = symptoms.known, symptoms.failed, symptoms.alike
    has_result = failed and failed[0].trial.call and not failed[0].fault
    if has_result and has_one_answer(key.syllabus, task):
        return _without_the_answer(task, failed[0], known)
    runner.begin()
    crossed = cross_check(key.syllabus, task, alike[0], runner) if failed and alike else None
    if not failed:
        finding = _changed_arguments(task, runs)
    elif symptoms.is_scenario and not known and (swapped := form.swapped_steps(failed)):
        finding = swapped
    elif known:
        finding = symptoms.exact or symptoms.by_value or _plainly(symptoms)
    else:
        finding = _general(key, task, symptoms, runner) or _some_checks(marking, _plainly(symptoms))
    if known and finding.id != "missing-return":
        cause = known.mistake
        finding = Finding(cause.id, finding.seen, cause.cause, cause.hint, cause.card)
    elif crossed and crossed.consistent and finding.id in (None, "one-part-wrong"):
        finding = replace(finding, id="matches-wrong-forward")
    more = [crossed.sentence] if crossed else []
    if others := sorted({a.trial.check.name for a in runs if not a.passed} & symptoms.apart):
        more.append(f"Then look at {listing(list(map(repr, others)))}, where it fails differently.")
    if failed:
        return finding, more, symptoms.example
    changing = (run for run in most_telling_first(runs) if run.changed - {*task.may_change})
    return finding, more, changed_example(next(changing), runner)


def has_one_answer(syllabus: Syllabus, task: Task) -> bool:
    signature = syllabus.signature(task.name)
    return signature.kind != "class" and not signature.parameters


def _without_the_answer(
    task: Task, failed: Run, known: Match | None
) -> tuple[Finding, list[str], Example]:
    """To say how far off a fixed answer is would give it away."""
    finding = Finding(None, f"{task.name} is not right")
    if cause := known and known.mistake:
        finding = Finding(cause.id, finding.seen, cause.cause, cause.hint, cause.card)
    value = failed.value
    shown = (
        show_arguments(value)
        if failed.trial.check.scenario and isinstance(value, dict)
        else show(value)
    )
    return finding, [], Example("", "", shown)


def _general(key: Key, task: Task, symptoms: Symptoms, runner: WorkerRunner) -> Finding | None:
    runs, failed, evidence = symptoms.ordered, symptoms.failed, symptoms.evidence
    if failed[0].fault and failed[0].trial.check.scenario:
        return describe_fault(failed[0].fault)
    if all(a.value is None and not a.fault for a in runs):
        return form.NOTHING_RETURNED
    raises = any(run.fault for run in failed)
    exact = None if raises else symptoms.exact
    by_value = symptoms.by_value
    is_shape_only = by_value and by_value.cause == form.NUMBERS_ARE_RIGHT and not raises
    if is_shape_only or (by_value and by_value.id in ("sign-flipped", "broadcast")):
        exact = exact or by_value  # another convention can look the same, and is rarer
    return (
        exact
        or probes.kept_state(failed[0], runner)
        or probes.other_convention(task, runs, runner)
        or by_value
        or (evidence.failing and probes.ignored_argument(task, runs, runner, key))
        or first_finding(PLACE_RULES, evidence)
    )


def _plainly(symptoms: Symptoms) -> Finding:
    first, evidence = symptoms.failed[0], symptoms.evidence
    if first.fault:
        return describe_fault(first.fault)
    return Finding(None, evidence.first_difference() if first.trial.call else first.shortfall())


def _some_checks(marking: Marking, plain: Finding) -> Finding:
    runs = marking.runs
    failing = list(dict.fromkeys(a.trial.check.name for a in runs if not a.passed))
    passing = {a.trial.check.name for a in runs}.difference(failing)
    if len(failing) > min(len(passing), 2) or any(a.trial.call is None for a in runs):
        return plain
    if any(not check.passed and check.name in passing for check in marking.verdict.checks):
        return plain  # these runs had right helpers, and those that gave the mark did not
    seen = f"it passes every public check but {listing([repr(name) for name in failing])}"
    return Finding("some-inputs-wrong", seen, plain.seen, "See what sets this input apart.")


def _changed_arguments(task: Task, runs: list[Run]) -> Finding:
    names = changed_arguments(task, runs)
    hint = "`-=` and `x[i] = ...` write into the caller's array. Make a new one instead."
    seen = f"the result is right, but the caller's {listing(names)} is changed"
    return Finding("argument-changed", seen, hint=hint)
