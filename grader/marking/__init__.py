"""Runs a submission's tasks, compares the results and gives the points."""
