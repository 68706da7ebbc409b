"""Reads a note: its blocks, its tags, and where each card starts and ends."""
