import pytest

from tests.authors.conftest import edit

REFERENCE, STARTER = "solutions/softplus.py", "exercises/softplus.py"
CHECKS, MISTAKES = "solutions/checks/softplus.py", "solutions/mistakes/softplus.py"


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        (REFERENCE, "d_out * sigmoid", "d_out * sigmoid / 2", "dz is 2 times too small"),
        (REFERENCE, "np.logaddexp(0, z))", "np.log(1 + np.exp(z)))", "not finite"),
        (
            CHECKS,
            "TASKS = [",
            "import numpy.random\nTASKS = [Task('nope', 1, []), ",
            "at least one",
        ),
        (REFERENCE, "def softplus(", "def soft_plus(", "define softplus here"),
        (REFERENCE, "sigmoid = ", "sigmoid == ", "NameError"),
        (STARTER, "def softplus(z", "def softplus(x", "`def softplus(z)`"),
        (
            STARTER,
            "raise NotImplementedError",
            "return np.maximum(z, 0) + np.log1p(np.exp(-abs(z)))",
            "already passes",
        ),
        (CHECKS, '"z": scale', '"x": scale', "has no 'z'"),
        (CHECKS, "rng.normal(", "np.random.normal(", "differ for one seed"),
        (CHECKS, "rng.normal(", "np.random.default_rng(1).normal(", "none is secret"),
        (CHECKS, "gradient=", 'returns=("a", "b"), gradient=', "does not return 2 parts"),
        (CHECKS, "gradient=", 'batch="X", gradient=', "Fix its `batch`"),
        (CHECKS, "TASKS = [", "TASKS = [[", "SyntaxError"),
        (CHECKS, 'upstream="d_out"', 'upstream="dout"', "no value named 'dout'"),
        (CHECKS, "import numpy as np", "import numpy as np, softplus", "cannot import softplus"),
        (CHECKS, "scale=1000", "scale=10", "exp-overflows can pass every check"),
        (MISTAKES, 'card="softplus-slope"', 'card="gone"', "`#card ^gone`"),
        (MISTAKES, '"softplus_backward"', '"backward"', "not a task of this exercise"),
        (MISTAKES, "0, d_out, 0", "0, dout, 0", "Fix its code"),
    ],
)
def test_an_authors_error_names_the_file_and_the_fix(gradeck, course, file, old, new, said):
    edit(course / file, old, new)
    done = gradeck("course", "verify", "-e", "softplus", "--seeds", "2", cwd=course, status=1)
    assert any(said in line and file in line for line in done.stdout.splitlines()), done.stdout


def test_a_reference_that_draws_from_the_global_generator_needs_a_measure(gradeck, course):
    edit(course / REFERENCE, "np.logaddexp(0, z))", "np.random.rand(*z.shape))")
    done = gradeck("course", "verify", "-e", "softplus", "--seeds", "1", cwd=course, status=1)
    assert "softplus depends on random draws" in done.stdout


def test_a_remembered_proof_is_made_again_when_a_file_that_it_used_changes(gradeck, course):
    (course / "solutions" / "checks" / "far.py").write_text("FAR = 1000\n")
    edit(course / CHECKS, "scale=1000", "scale=FAR")
    edit(course / CHECKS, "import numpy as np", "import numpy as np\nfrom checks.far import FAR")
    command = "course", "verify", "-e", "softplus", "--seeds", "1"
    gradeck(*command, cwd=course)
    edit(course / "solutions" / "checks" / "far.py", "1000", "10")
    assert "can pass every check" in gradeck(*command, cwd=course, status=1).stdout


def test_mistakes_that_behave_alike_are_reported(gradeck, course):
    twin = 'twin = mistake("softplus_backward", "twin", cause="no")(with_a_step.code)\n'
    (course / MISTAKES).write_text((course / MISTAKES).read_text() + twin)
    done = gradeck("course", "verify", "--course", course, "--seeds", "1", status=1)
    assert "twin behaves like slope-of-relu" in done.stdout


def test_an_authors_error_is_never_charged_to_a_student(gradeck, course, tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "ada.py").write_bytes((course / REFERENCE).read_bytes())
    edit(course / REFERENCE, "sigmoid = ", "sigmoid == ")
    done = gradeck("grade", "class", "-o", "out", "--course", course, "--no-sandbox", status=2)
    assert REFERENCE in done.stderr
    assert not (tmp_path / "out" / "grades.csv").exists()


def test_a_copy_of_the_builtin_course_is_sound_and_has_its_own_id(gradeck, tmp_path):
    gradeck("course", "new", "mine", "--from-builtin")
    assert "100 points" in gradeck("course", "verify", "mine", "--seeds", "1").stdout
    assert 'id = "mine-' in (tmp_path / "mine" / "exercises" / "course.toml").read_text()
    assert "already has" in gradeck("course", "new", "mine", status=2).stderr
