from pathlib import Path

from gradeck.courses import find_course
from gradeck.workspace import workspace_files


def test_init_on_a_full_disk_and_then_again_gives_whole_files(gradeck, system, tmp_path):
    system("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))")
    assert "work" in gradeck("init", "work", status=2).stderr
    system("")
    (tmp_path / "work/neuron.py").write_text("mine")
    gradeck("init", "work")
    work = tmp_path / "work"
    found = {p.relative_to(work): p.read_bytes() for p in work.rglob("*") if p.is_file()}
    assert found == {**workspace_files(find_course(None)), Path("neuron.py"): b"mine"}
