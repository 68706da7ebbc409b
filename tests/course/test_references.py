import inspect
import runpy

import pytest

from grader.submission.files import Submission, read_work
from tests.course.students import COURSE, workspace
from tests.course.trusted import KEY


def files(path_of):
    return Submission({f"{name}.py": path_of(name).read_bytes() for name in COURSE.exercises})


def test_the_references_score_100(grader):
    result = grader.grade(files(COURSE.reference), seed=1)
    assert (result.score, result.max_score, result.passed) == (100, 100, True)


def test_a_student_whose_functions_build_on_each_other_scores_100(grader):
    result = grader.check(workspace())
    assert result.score == 100
    assert not any(task.helper for task in result.tasks)


def test_the_starters_are_all_to_do(grader):
    result = grader.check(files(COURSE.starter))
    assert result.score == 0
    assert {task.status for task in result.tasks} == {"todo"}


@pytest.mark.parametrize("exercise", COURSE.exercises)
def test_a_reference_passes_as_a_file_on_its_own(grader, tmp_path, exercise):
    path = tmp_path / "homework.py"
    path.write_bytes(COURSE.reference(exercise).read_bytes())
    assert grader.check(read_work(path), [exercise]).passed


@pytest.mark.parametrize("exercise", COURSE.exercises)
def test_a_starter_declares_just_the_graded_functions_as_the_reference_does(exercise):
    starter = runpy.run_path(str(COURSE.starter(exercise)))
    declared = {name: f for name, f in starter.items() if inspect.isfunction(f)}
    assert list(declared) == [task.name for task in KEY.syllabus.tasks(exercise)]
    for name, function in declared.items():
        assert function.__doc__
        assert inspect.signature(function) == inspect.signature(KEY.reference(name))
