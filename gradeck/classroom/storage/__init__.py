"""The one SQLite file of a term, which `grade` and `serve` both use."""
