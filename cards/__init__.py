"""Notes to Anki decks. Knows nothing of grading."""
