"""The general diagnoses that need nothing but the results, in the order that they are tried."""

from collections.abc import Callable

import numpy as np

from grader.diagnosis import form, numbers, places
from grader.diagnosis.findings import Evidence, Finding

Rule = Callable[[Evidence], Finding | None]
EXACT_RULES: list[Rule] = [form.missing_return, form.swapped_results, form.transposed]
"""These account for the whole result, so they come before a search for another convention."""
VALUE_RULES: list[Rule] = [form.wrong_form, form.not_finite, numbers.simple_relation]
PLACE_RULES: list[Rule] = [places.some_entries, places.some_parts]


def first_finding(rules: list[Rule], evidence: Evidence) -> Finding | None:
    with np.errstate(all="ignore"):
        return next(filter(None, (rule(evidence) for rule in rules if evidence.failing)), None)
