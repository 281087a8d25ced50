"""`tocsin alerts`, which uses only the public API."""
