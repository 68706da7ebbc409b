"""Adds a master to a course. A test is carried over only if the reference passes it there."""

import os
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import tomli_w

from cards.files import replacing
from gradeck import terminal
from gradeck.authors.convert import files
from gradeck.authors.convert.additions import Additions, Secret
from gradeck.authors.convert.checks import Function, function_for
from gradeck.authors.convert.files import Check, Task
from gradeck.authors.convert.master import Step, Test, identifier, unique
from gradeck.authors.convert.reading import read_master
from gradeck.authors.convert.running import FILES, Run
from gradeck.authors.convert.settings import with_assignment, with_needs
from gradeck.authors.convert.support import support_files
from gradeck.authors.new import new_settings
from gradeck.errors import UserError
from gradeck.workspace import write_new
from grader.course.folder import Course, is_course, load_course
from grader.engine import Grader
from grader.errors import CourseError, GraderError
from grader.marking.key import LiveKey
from grader.marking.proxies import ANY_METHOD
from grader.marking.runs import Run as Attempt
from grader.verify.proofs import case_problems, gradient_problems

SETTINGS = Path("exercises", "course.toml")
_RESERVED = {
    "checks",
    "hidden",
    "mistakes",
    "recorded",
    "solutions",
    "course",
    "feedback",
    "student",
}
_RESERVED |= {"id", "total", "max_total", "percent", "note", *sys.stdlib_module_names}


@dataclass(frozen=True)
class Converted:
    exercise: str
    files: dict[Path, bytes]
    """By their paths in the course. Only course.toml may be there already."""
    summary: str
    additions: list[str]
    warnings: list[str]

    def write(self, folder: Path) -> None:
        """course.toml comes last, so that the course is whole at any time."""
        new = {path: content for path, content in self.files.items() if path != SETTINGS}
        for path, content in new.items():
            if (folder / path).exists() and (folder / path).read_bytes() != content:
                raise UserError(
                    f"{folder / path} is another file of that name. Rename one of the two."
                )
        write_new(folder, new)
        with replacing(folder / SETTINGS, durable=True) as file:
            file.write(self.files[SETTINGS])


def convert(path: Path, folder: Path) -> Converted:
    try:
        return _Conversion(path.resolve(), folder).convert()
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


class _Conversion:
    def __init__(self, path: Path, folder: Path) -> None:
        self._path, self._master = path, read_master(path)
        self._course = load_course(folder) if is_course(folder) else None
        self._settings = (
            (folder / SETTINGS).read_text("utf-8-sig")
            if self._course
            else new_settings(folder.resolve().name, [])
        )
        self._taken = (
            {task.name for task in LiveKey(self._course).syllabus.all_tasks()}
            if self._course
            else set()
        )
        self._exercise = self._name()
        self._run = Run(self._master, path.parent)
        self._warnings = list(self._master.notes)

    def _name(self) -> str:
        """It is also a module's name, so it must hide no library."""
        name, taken = identifier(self._path.stem)[:40], {*_RESERVED}
        imported = (m.partition(".")[0] for s in self._master.steps for m, _ in s.statement.imports)
        taken |= {*imported, *([name] if find_spec(name) and name in sys.modules else [])}
        if course := self._course:
            for exercise in course.exercises:
                if course.starter(exercise).read_bytes() == self._master.starter.encode():
                    raise UserError(f"The course has it already, as {exercise}.")
            taken |= {
                *course.exercises,
                *course.settings.get("assignments", ()),
                *(Path(p).stem for p in course.support),
            }
            if name in course.exercises:  # nbgrader's assignment is the folder
                name = identifier(f"{self._path.parent.name[:20]}_{name}")
        return name + unique(name.lower(), {n.lower() for n in taken})[len(name) :]

    def convert(self) -> Converted:
        master, additions = self._master, Additions(self._run)
        if not (master.tests or master.questions):
            raise UserError(
                "It has no test and no question. Name the instructor's version, with its solutions."
            )
        self._run.run(additions.look_at)
        self._warnings += self._run.failures()
        self._support, self._held_back = support_files(master, self._path)
        checks = list(self._checks(additions.secrets))
        checks = self._proven(checks)
        tasks = self._tasks(checks)
        written = self._files(tasks) | {SETTINGS: self._added_settings(checks).encode()}
        if left := [test for test in master.tests if test.problem]:
            code = files.uncarried([(test, master.steps_of(test)) for test in left])
            written[Path("solutions", "not_carried_over", f"{self._exercise}.txt")] = code
        for test in left:
            worth = f" It is marked by hand, out of {test.points:g}." if test.points else ""
            self._warnings.append(
                f"{test.name} ({test.where}) is not carried over: "
                f"{test.problem.rstrip('.')}.{worth}"
            )
        by_hand = [question["points"] for question in self._questions().values()]
        carried = [test.points for test in master.tests if not test.problem]
        parts = [_counted(carried, "test")] * bool(carried)
        parts += [f"{_counted(by_hand, 'question')} to mark by hand"] * bool(by_hand)
        summary = ", and ".join(parts) or "nothing to mark"
        return Converted(
            self._exercise, written, summary, list(dict.fromkeys(_added(tasks))), self._warnings
        )

    def _checks(self, secrets: list[Secret]) -> Iterator[Check]:
        for test in self._master.tests:
            function = function_for(self._run, test, self._master.steps_of(test))
            opened = function.opened.union(*(step.opened for step in function.needs))
            for path in opened & self._held_back:
                test.problem = f"it needs {path}, which marks solutions and so is not handed out"
            if function.subject and test.name == identifier(test.where):
                taken = [*self._master.questions, *(other.name for other in self._master.tests)]
                test.name = unique(f"test_{function.subject}", taken)
            whole, function.name = test.whole.name if test.whole else "", self._function_name(test)
            if test.visible:  # the part that students can run is a check of its own
                part = replace(test, may_give_points=False)
                visible = function_for(self._run, part, test.visible)
                if visible.subject and not (part.problem or visible.is_secret):
                    visible.name, visible.subject = function.name, function.subject
                    yield Check(test.name, test, visible, False)
                    whole, function.name = test.name, f"{function.name}_hidden"
            is_hidden = test.is_hidden or function.is_secret
            title = f"{test.name}, hidden part" if whole == test.name else test.name
            yield Check(title, test, function, is_hidden, whole)
            for secret in (secret for secret in secrets if secret.test is test):
                title = f"{secret.function} on new cases for {test.name}"
                is_secret = secret.is_hidden or (is_hidden and whole != test.name)
                yield Check(title, test, secret, is_secret, whole or test.name)

    def _function_name(self, test: Test) -> str:
        name = test.name if test.name.startswith("test") else f"test_{test.name}"
        return unique(name, {n for s in self._master.steps if s.test is not test for n in s.sets})

    def _carried(self, checks: list[Check]) -> list[Check]:
        """An all-or-nothing question goes over whole, or not at all."""
        for test in self._master.tests:
            group = [t for t in self._master.tests if (t.whole or t) is (test.whole or test)]
            if lost := next((other for other in group if other.problem), None):
                test.problem = test.problem or f"it counts only together with {lost.name}"
        kept = [check for check in checks if not check.test.problem]
        hidden = {check.name for check in kept if check.is_hidden}
        for check in kept:
            check.is_hidden |= check.part_of in hidden
        return kept

    def _tasks(self, checks: list[Check]) -> list[Task]:
        """A task is named after the answer that its tests are about, if that name is free."""
        tasks, homes = dict[str, Task](), dict[str, Task]()
        for check in sorted(checks, key=lambda check: bool(check.part_of)):
            if not check.part_of:
                assert isinstance(check.source, Function)
                name = check.source.subject or identifier(check.test.place or check.test.name)
                name = (
                    unique(f"{self._exercise}_{name}", self._taken) if name in self._taken else name
                )
                homes[check.name] = tasks.setdefault(name, Task(name))
        for check in checks:
            task, secret = homes[check.part_of or check.name], check.source
            if isinstance(secret, Secret):
                is_plain = secret.function == task.name
                if secret.gradient and (not is_plain or secret.gradient.of in self._taken):
                    secret.gradient = None
                if (secret.forward_returns and not secret.gradient) or (
                    secret.parts and not is_plain
                ):
                    continue
                if secret.gradient and isinstance(forward := secret.gradient.of, str):
                    tasks.setdefault(forward, Task(forward))
            task.checks.append(check)
        return list(tasks.values())

    def _proven(self, checks: list[Check]) -> list[Check]:
        """Grades the reference on a draft that hides nothing, and lets a test call any method."""
        checks = self._carried(checks)
        drafts = {check: replace(check, is_hidden=False, methods=(ANY_METHOD,)) for check in checks}
        tasks = self._tasks(list(drafts.values()))
        if not tasks:
            return checks
        settings = tomllib.loads(self._added_settings(checks))
        settings = {
            key: settings[key]
            for key in ("id", "title", "limits", "libraries", "before_each_cell")
            if key in settings
        }
        written = self._files(tasks)
        written[SETTINGS] = tomli_w.dumps(settings | {"exercises": [self._exercise]}).encode()
        with (
            tempfile.TemporaryDirectory() as folder,
            terminal.progress("Trying the tests on the reference"),
        ):
            for path, content in written.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content)
            try:
                attempts = _attempts(load_course(Path(folder)), tasks)
            except CourseError as error:  # a module of the instructor's does not load in the judge
                why = (
                    str(error).rpartition(f"{folder}{os.sep}")[2].removeprefix(f"exercises{os.sep}")
                )
                users = [
                    c.test for c in checks if isinstance(c.source, Function) and c.source.modules
                ]
                if not users:
                    raise
                for test in users:
                    test.problem = f"the judge cannot import its modules ({why})"
                return self._proven(checks)
        for check in checks:
            own = attempts.get(check.name, [])
            failed = next((attempt for attempt in own if not attempt.passed), None)
            check.methods = tuple(sorted({m for a in own if a.test for m in a.test.methods}))
            if failed and failed.test:
                why = failed.fault.text if failed.fault else failed.test.reason.partition("\n")[0]
                at = f" at `{failed.test.line}`" * bool(failed.test.line)
                check.test.problem = f"in gradeck the reference fails it{at}" + f" ({why})" * bool(
                    why
                )
        sound = {name for name, own in attempts.items() if all(attempt.passed for attempt in own)}
        return self._carried(
            [c for c in checks if c.name in sound or isinstance(c.source, Function)]
        )

    def _needed(self, checks: list[Check]) -> set[Step]:
        """For the reference, which has no more of the master than a student's notebook can have."""
        needs = {s for c in checks if isinstance(c.source, Function) for s in c.source.needs}
        return {
            s for s in needs if (s.in_starter or s.is_solution) and not (s.is_secret or s.error)
        }

    def _files(self, tasks: list[Task]) -> dict[Path, bytes]:
        checks = [check for task in tasks for check in task.checks]
        private = self._private_files(checks)
        beside = "hidden" if any(check.is_hidden for check in checks) else "checks"  # in a draft
        suffix = ".ipynb" if self._path.suffix.lower() == ".ipynb" else ".py"
        written = files.check_files(self._exercise, self._path.name, tasks, private)
        written[Path("exercises", self._exercise + suffix)] = self._master.starter.encode()
        written[Path("solutions", f"{self._exercise}.py")] = files.reference(
            self._master, self._needed(checks)
        )
        for paths, folder in (
            (self._support, "exercises"),
            (private, f"solutions/{beside}"),
        ):
            written |= {
                Path(folder, path): (self._path.parent / path).read_bytes() for path in paths
            }
        return written

    def _private_files(self, checks: list[Check]) -> set[str]:
        opened = {p for c in checks if isinstance(c.source, Function) for p in c.source.opened}
        return opened - self._support - {FILES}

    def _questions(self) -> dict[str, dict[str, Any]]:
        questions = dict(self._master.questions)
        for test in self._master.tests:
            if test.problem and test.points:  # students get course.toml, so it tells no more
                prompt = f"Does the answer pass {test.name} ({test.where})?"
                questions[unique(test.name, questions)] = {"points": test.points, "prompt": prompt}
        return questions

    def _added_settings(self, checks: list[Check]) -> str:
        """The instructor's own comments and layout stay."""
        text = with_needs(self._settings, self._master, self._needed(checks), self._support)
        seeding, stem = self._master.before_each_cell, self._path.stem
        title = stem if self._exercise == identifier(stem)[:40] else self._exercise
        return with_assignment(text, self._exercise, title, seeding, self._questions())


def _counted(points: list[float], noun: str) -> str:
    total = round(sum(points), 4)
    return f"{terminal.count(len(points), noun)} with {terminal.count(total, 'point')}"


def _attempts(course: Course, tasks: list[Task]) -> dict[str, list[Attempt]]:
    """How the reference does on each check, but for secret cases that `verify` would refuse."""
    (exercise,), found = course.exercises, dict[str, list[Attempt]]()
    with Grader(course, "if-available") as grader:
        key = grader.key
        assert isinstance(key, LiveKey)
        trying = LiveKey(course)
        for task, draft in zip(trying.syllabus.tasks(exercise), tasks, strict=True):
            try:
                is_sound = not any(case_problems(trying, task))
                if any(gradient_problems(trying, task, range(20))):
                    is_sound = not any(secret.forward_returns for secret in draft.secrets)
                    for secret in draft.secrets:
                        secret.gradient = None
            except GraderError:
                is_sound = False
            if not is_sound:
                checks = cast(list[Any], key.syllabus.task(task.name).checks)
                checks[:] = [check for check in checks if check.test]
        for marking in grader.markings(key.model_answer(), exercise):
            for attempt in marking.runs:
                found.setdefault(attempt.trial.check.name, []).append(attempt)
    return found


def _added(tasks: list[Task]) -> Iterator[str]:
    for task in tasks:
        secrets = (check.source for check in task.checks if isinstance(check.source, Secret))
        for name in dict.fromkeys(secret.function for secret in secrets if secret.counts):
            yield f"secret cases for {name}"
        if gradient := next((secret.gradient for secret in task.secrets if secret.gradient), None):
            yield f"a gradient check: {task.name} is the gradient of {gradient.of}"
