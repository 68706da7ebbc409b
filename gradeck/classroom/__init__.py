"""Grading a whole class, and the reports on it."""
