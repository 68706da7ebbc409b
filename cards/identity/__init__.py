"""Which card is this? `history` asks the `rules` which line of the `ledger` each card continues."""
