"""Anki's side: note types, packages and importing."""
