import json

from grader.results import Location, Result, Slip, Verdict

PLACE = Location("a.py", 14, "db = dZ.mean(axis=0)", span=(8, 12))
SLIP = Slip("reduction", "This reduction is the wrong one.", PLACE, "db = dZ.sum(axis=0)")
RESULT = Result((Verdict("backprop", "f", "failed", 0, 1, location=PLACE, slips=(SLIP,)),))


def test_a_result_comes_back_from_its_json():
    assert Result.from_json(json.loads(json.dumps(RESULT.to_json()))) == RESULT


def test_a_result_that_was_stored_without_slips_loads():
    stored = RESULT.to_json()
    (task,) = stored["tasks"]
    del task["slips"], task["behaviour"], task["location"]["span"]
    (verdict,) = Result.from_json(stored).tasks
    assert (verdict.slips, verdict.location.line, verdict.location.carets) == ((), 14, "")


def test_students_get_the_place_but_not_the_edit():
    shown = RESULT.without_edits()
    assert "dZ.sum" not in json.dumps(shown.to_json())
    assert shown.tasks[0].slips[0].location.carets == "        ^^^^"
