import zipfile

from tests.classroom.classes import results, write


def test_the_demo_names_its_samples_mistakes_and_can_be_run_again(gradeck, tmp_path):
    first = gradeck("demo").stdout
    demo = tmp_path / "gradeck-demo"
    assert "collection.anki2" in zipfile.ZipFile(demo / "course.apkg").namelist()
    for path in (demo / "course.apkg", demo / "sample-results" / "index.html"):
        assert path.is_file()
        assert str(path.relative_to(tmp_path)) in first
    students = results(demo / "sample-results")
    blamed = {
        name.split()[0]: {t["name"] for t in student["tasks"] if t["mistake"] and not t["helper"]}
        for name, student in students.items()
    }
    assert blamed == {
        "Amara": set(),
        "Ben": {"dense_backward"},
        "Chloé": {"dense_backward", "delta_rule_gradient"},
        "Dev": {"relu", "relu_prime", "delta_rule_step"},
        "Emi": {"tanh_prime"},
        "Farid": {"neuron", "dense_backward", "delta_rule_gradient"},
    }
    assert students["Amara Okafor"]["score"] == students["Amara Okafor"]["max_score"]
    page = (demo / "sample-results" / students["Farid Haddad"]["feedback"]).read_text("utf-8")
    assert "<math" in page
    assert "one mistake costs once" in page
    assert gradeck("demo").stdout == first

    mended = demo / "sample-class" / "Ben Lindqvist" / "backprop.py"
    mended.write_text(mended.read_text().replace("dZ.mean", "dZ.sum"))
    gradeck("demo")
    after = results(demo / "sample-results")["Ben Lindqvist"]
    assert after["score"] == after["max_score"]


def test_the_demo_runs_no_code_but_its_samples(gradeck, tmp_path):
    write(tmp_path, {"d/sample-class/stranger/neuron.py": ""})
    assert "not one of the samples" in gradeck("demo", "d", status=2).stderr
