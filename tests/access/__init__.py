"""Who may do and see what, tried on every field and path."""
