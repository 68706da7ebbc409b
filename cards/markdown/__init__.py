"""Parses a note file with markdown-it-py."""
