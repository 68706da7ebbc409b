"""Proofs that a course is sound. Each yields the problems that it finds, with file and fix."""
