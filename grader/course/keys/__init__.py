"""Answer keys: live from a course's private code, or recorded for a handout."""
