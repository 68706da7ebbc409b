"""Other tools' ways to write a card, one file each. `cards.extract.finder` tries them."""

SYNTAXES = ("obsidian-to-anki", "spaced-repetition", "flashcards", "hashcards")
"""Their names, in the order in which they may claim a line."""
