"""Loaded by every pytest run, so it only looks for a workspace."""

from pathlib import Path

import pytest

from gradeck.workspace import find_workspace


def pytest_configure(config: pytest.Config) -> None:
    start = config.invocation_params.dir
    places = (Path(start, argument.partition("::")[0]) for argument in config.args or ["."])
    if workspace := next(filter(None, map(find_workspace, places)), None):
        from gradeck.student.pytest_items import WorkspacePlugin

        config.pluginmanager.register(WorkspacePlugin(workspace))
