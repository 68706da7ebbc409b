"""A course: its settings, its tasks and cases, and its answer key."""
