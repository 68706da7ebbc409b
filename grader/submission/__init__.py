"""From the files that a student handed in to a program for a worker. Nothing here runs it."""
