import re
from pathlib import Path

import pytest

GUIDE = (Path(__file__).parents[2] / "docs" / "authoring.md").read_text("utf-8")


@pytest.fixture
def course(gradeck, tmp_path):
    """The course that the guide builds, from the guide's own code."""
    gradeck("course", "new", "deep-learning")
    root = tmp_path / "deep-learning"
    for path, code in re.findall(r"```\w+\n(?:# |<!-- )(\S+)(?: -->)?\n(.*?)```", GUIDE, re.DOTALL):
        (root / path).write_text(code)
    listed = re.search(r"```toml\n(.*)\n", GUIDE)[1]
    edit(root / "exercises" / "course.toml", 'exercises = ["softplus"]', listed)
    return root


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
