"""All cards on one page, each beside the lines that it was cut from."""
