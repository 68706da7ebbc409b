"""Anki packages to #card notes.

archive -> collection -> drafts (templates) -> layout (tidying, markdown, escaping) -> folder
"""
