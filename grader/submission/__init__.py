"""Reads students' code as text. Nothing here runs it."""
