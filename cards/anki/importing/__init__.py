"""Anki packages to #card notes.

archive -> collection -> drafts (templates, tidying, markdown, escaping) -> layout -> folder
"""
