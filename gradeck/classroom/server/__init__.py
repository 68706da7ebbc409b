"""The class server: it takes work in, gives receipts, and grades as `gradeck grade` does."""
