"""Recognises each card again after an edit, so that it keeps its reviews."""
