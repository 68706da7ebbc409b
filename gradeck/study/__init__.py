"""Cards and exercises on a schedule. `check` imports the journal, so nothing is imported here."""
