"""How much a package may ask of us. A small one can unpack to any size."""

MB = 2**20

COLLECTION_BYTES = 1024 * MB
CARDS = 1_000_000
REVIEWS = 5_000_000
TEXT_CHARACTERS = 500_000_000

MEDIA_LIST_BYTES = RECORD_BYTES = 64 * MB
MEDIA_BYTES = 16 * 1024 * MB

SIDE_CHARACTERS = 1_000_000
SIDE_ELEMENTS = 20_000
TEMPLATE_FIELDS = 2000
NESTING = 30


class OversizedError(Exception):
    """One note is past the limits. The others are still imported."""
