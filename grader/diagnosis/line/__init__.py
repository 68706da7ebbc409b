"""Finds the line that is wrong, by trying small edits on the student's own code.

`source.py` holds the code that may be edited, and `edits/` the rules that propose edits.
`candidates.py` puts those in order, `testing.py` runs them, and `rounds.py` reads the results.
`suspects.py` learns from the edits that fail, and `search.py` shares out the budget.
"""
