"""A handout that the first release wrote still checks work."""

import json
import shutil
from pathlib import Path

RELEASED = Path(__file__).with_name("released") / "course"
WORK = """
import numpy as np
def softplus(z): return np.logaddexp(0, z)
def softplus_backward(d_out, z): return np.where(z > 0, d_out, 0)
"""


def test_its_key_gives_marks_and_names_a_known_mistake(gradeck, tmp_path):
    shutil.copytree(RELEASED, tmp_path / ".gradeck" / "course")
    (tmp_path / "softplus.py").write_text(WORK)
    forward, backward = json.loads(gradeck("check", "--json", status=1).stdout)["tasks"]
    assert (forward["status"], backward["mistake"]) == ("passed", "slope-of-relu")
