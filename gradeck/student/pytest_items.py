"""A workspace's exercises as pytest tests, one for each task."""

import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from gradeck.courses import find_course
from gradeck.errors import UserError
from gradeck.student.checking import Checker
from gradeck.student.report import details_text
from grader.errors import GraderError
from grader.results import Verdict


class WorkspacePlugin:
    def __init__(self, workspace: Path) -> None:
        self._workspace, self._cleanup = workspace, ExitStack()
        try:
            self.course = find_course(None, workspace)
        except GraderError as error:
            raise pytest.UsageError(str(error)) from None

    @cached_property
    def checker(self) -> Checker:
        return self._cleanup.enter_context(Checker(self._workspace, self.course, None).running())

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return {task.name: task for task in self.checker.check().result.tasks}

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        """Replaces pytest's own collector, which would run the file's top-level code."""
        collectors = yield
        in_workspace = file_path.parent.resolve() == self._workspace
        if in_workspace and file_path.suffix == ".py" and file_path.stem in self.course.exercises:
            return [Exercise.from_parent(parent, path=file_path, plugin=self)]
        return collectors

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        order = self.course.exercises
        items.sort(key=lambda item: order.index(item.path.stem) if isinstance(item, Task) else -1)

    def pytest_unconfigure(self) -> None:
        self._cleanup.close()


class Exercise(pytest.File):
    def __init__(self, *, plugin: WorkspacePlugin, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._plugin = plugin

    def collect(self) -> Iterator["Task"]:
        for name in self._plugin.checker.task_names(self.path.stem):
            yield Task.from_parent(self, name=name, plugin=self._plugin)


class Task(pytest.Item):
    def __init__(self, *, plugin: WorkspacePlugin, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._plugin = plugin

    def runtest(self) -> None:
        try:
            verdict = self._plugin.verdicts[self.name]
        except (UserError, GraderError) as error:
            pytest.exit(str(error), 2)
        if verdict.status != "passed":
            pytest.fail(details_text(verdict, self._plugin.course), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        lines = self.path.read_text("utf-8-sig", "replace").splitlines()
        found = [
            n for n, line in enumerate(lines) if re.match(rf"(def |class )?{self.name}\b", line)
        ]
        return self.path, max(found, default=0), self.name
