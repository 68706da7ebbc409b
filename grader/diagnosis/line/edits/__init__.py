"""The rules that propose edits. Each undoes one kind of slip, and knows nothing of any course.

A cost says how unlikely an edit is to be the one that the student meant. Cheap edits are tried
first, and where several cure the code, the cheapest names the line. So an edit that only adds
something costs more than one that puts right what is there: it could stand on many lines.
"""

from grader.diagnosis.line.edits import missing, statements, wrong
from grader.diagnosis.line.edits.rule import Rule

RULES = [
    found
    for module in (wrong, missing, statements)
    for found in vars(module).values()
    if isinstance(found, Rule)
]
