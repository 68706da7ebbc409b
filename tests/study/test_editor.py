import os

import pytest

from gradeck.errors import UserError
from gradeck.study.editor import Editor


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Installs the named programs alone, opens a note, and gives the command that was run."""

    def run(*programs, chosen=None, **variables):
        os.mkfifo(log := tmp_path / "log")
        for name in programs:
            (tmp_path / name).write_text(f'#!/bin/sh\nprintf "%s|" {name} "$@" > {log}\n')
            (tmp_path / name).chmod(0o755)
        for name, value in {"PATH": tmp_path, "VISUAL": "", "EDITOR": "", **variables}.items():
            monkeypatch.setenv(name, str(value))
        said = Editor(chosen).open(tmp_path / "a b;$x.md", 12)
        return log.read_text().replace(f"{tmp_path}/a b;$x.md", "NOTE"), said

    return run


@pytest.mark.parametrize(
    ("how", "command"),
    [
        ({}, "code|-g|NOTE:12|"),
        ({"EDITOR": "subl -w"}, "subl|-w|NOTE:12|"),
        ({"VISUAL": "missing", "EDITOR": "emacs"}, "emacs|+12|NOTE|"),
        ({"chosen": "vim", "EDITOR": "subl"}, "vim|+12|NOTE|"),
        ({"chosen": "own --at={line} {file}"}, "own|--at=12|NOTE|"),
    ],
)
def test_each_editor_is_told_the_line_in_its_own_way(opened, how, command):
    assert opened("code", "subl", "emacs", "vim", "own", **how)[0] == command


def test_without_an_editor_the_system_opens_the_note_and_the_line_is_named(opened):
    command, said = opened("xdg-open", "open")
    assert command.endswith("open|NOTE|") and "on line 12" in said


def test_an_editor_that_is_not_there_is_refused_at_the_start():
    with pytest.raises(UserError, match="no such program"):
        Editor("no-such-editor {file}")
