"""Finds and reads note files, and caches what they gave."""
