"""Keeps a running Anki in step with the notes.

memory     what the last sync saw, so that only what has changed is looked at
plan       reads Anki, and decides what to add, update, move, suspend and take over
steps      carries a plan out, in an order that may be interrupted anywhere
reviews    exchanges reviews, schedules and suspensions with the study database
"""
