import shutil
import sys

import pytest

from benchmarks.cohort.faults import FAULTS
from benchmarks.cohort.faulty import EXERCISES, audit, enrol, write_download
from gradeck.courses import builtin_root


@pytest.mark.skipif(sys.platform != "linux", reason="grade needs the sandbox")
def test_each_fault_costs_exactly_what_it_should(gradeck, tmp_path):
    for folder in ("exercises", "solutions"):
        shutil.copytree(builtin_root() / folder, tmp_path / "course" / folder)
    with (tmp_path / "course" / "exercises" / "course.toml").open("a") as settings:
        settings.write("[limits]\ncpu_seconds = 1\nmemory_mb = 400\n")
    members = enrol(2 * len(FAULTS), every=2)
    write_download(tmp_path / "class.zip", members)
    options = [f"--exercise={name}" for name in EXERCISES]
    gradeck("grade", "class.zip", "-o", "out", "--course", "course", *options)
    assert {m.fault.name: error for m, error in audit(tmp_path / "out", members).items()} == {}
