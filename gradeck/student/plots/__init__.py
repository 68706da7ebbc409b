"""Pictures of a student's own network as it learns.

Each picture's module has `run`, which trains, and `table`, `caption`, `warnings` and `draw`
for its result.
"""
