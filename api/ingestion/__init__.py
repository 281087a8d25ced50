"""One parser per inbound format: bytes in, Batch out."""
