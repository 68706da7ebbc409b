"""Submissions to verdicts. Knows nothing of cards or of any one course."""
