"""Recipients as a CSV or xlsx file, in and out."""
