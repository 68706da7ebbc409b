"""Finds where each card starts and ends in a parsed note file."""
