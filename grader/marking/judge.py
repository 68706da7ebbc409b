"""Judges one submission on one seed's cases. The student's code runs only in workers."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

from grader.authoring import Task
from grader.course.keys.base import Key
from grader.course.syllabus import PUBLIC, Seed
from grader.gradients.declared import forward_names
from grader.marking.attempts import Attempt, attempt
from grader.marking.marks import marked
from grader.marking.subjects import Student
from grader.results import TaskResult
from grader.sandbox.launcher import Spawner
from grader.submission.program import Program, Sources


class Judge:
    def __init__(
        self, key: Key, launcher: Spawner, sources: Sources, seed: Seed, graded: tuple[str, ...]
    ) -> None:
        self.key, self.sources, self.seed = key, sources, seed
        self._launcher, self._graded = launcher, graded
        self._verdicts: dict[str, TaskResult | None] = {}
        self.consulted: list[str] = []
        """The functions whose verdicts have had a say in another's."""

    def on_public_cases(self) -> "Judge":
        return Judge(self.key, self._launcher, self.sources, PUBLIC, self._graded)

    def assume(self, verdicts: Iterable[TaskResult]) -> None:
        self._verdicts.update({verdict.name: verdict for verdict in verdicts})

    def exercise(self, name: str) -> list[TaskResult]:
        """Its functions share a worker, which no other exercise's helpers ever reach."""
        tasks = self.key.syllabus.tasks(name)
        with closing(self.student([task.name for task in tasks])) as student:
            return [self._verdicts.get(task.name) or self._judge(task, student) for task in tasks]

    def verdict(self, name: str) -> TaskResult | None:
        """None for a function that is still being judged, as when two are built on each other."""
        self.consulted.append(name)
        if name not in self._verdicts:
            with closing(self.student([name])) as student:
                self._judge(self.key.syllabus.task(name), student)
        return self._verdicts[name]

    def is_graded(self, name: str) -> bool:
        return self.key.syllabus.exercise_of(name) in self._graded

    def program(self, names: Iterable[str]) -> Program:
        """With the forward passes of the named functions, which may need their caches."""
        syllabus, names = self.key.syllabus, list(names)
        gradients = filter(None, (syllabus.task(name).gradient for name in names))
        names += [gradient.of for gradient in gradients if isinstance(gradient.of, str)]
        return Program(self.sources, syllabus.starters(names))

    def student(self, names: Iterable[str]) -> Student:
        return Student(self._launcher, self.program(names), self.key.syllabus.course.limits)

    def _judge(self, task: Task, student: Student) -> TaskResult:
        self._verdicts[task.name] = None
        syllabus, file = self.key.syllabus, student.program.homes.get(task.name)
        exercise = syllabus.exercise_of(task.name)
        result = TaskResult(exercise, task.name, "todo", 0, task.points, file=file)
        if student.program.is_started(task.name):
            trials = self.key.trials(task, self.seed)
            student.begin()
            attempts = attempt(syllabus, trials, student)
            result = marked(result, task, attempts)
            if result.status != "passed":
                result = self._look_closer(result, task, attempts, student)
        else:
            result = replace(result, message="Not written yet." if file else self._missing(task))
        self._verdicts[task.name] = result
        return result

    def _missing(self, task: Task) -> str:
        from difflib import get_close_matches

        said, defined = f"No function named {task.name} was found", self.sources.definitions
        if defined.get(task.name):
            return f"{said} at the top level. Move it out of the class or function around it."
        alike = get_close_matches(task.name, defined.keys() - {task.name}, cutoff=0.8)
        typo = next((name for name in alike if not self.key.syllabus.knows(name)), None)
        return f"{said}. Is {typo[:100]} meant to be it?" if typo else f"{said}."

    def _look_closer(
        self, result: TaskResult, task: Task, attempts: list[Attempt], student: Student
    ) -> TaskResult:
        from grader.marking.inquiry import Inquiry

        forward = forward_names(task.gradient, attempts[0].trial) if task.gradient else []
        own = student.program
        student.program = self.program([task.name, *forward, *self.key.helpers(task)])
        result = Inquiry(self, student, task, attempts).conclude(result)
        student.program = own
        if any(attempt.fault for attempt in attempts):
            student.close()  # code that was cut short may have left anything behind
        return result
