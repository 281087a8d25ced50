"""What a problem reaches, what must be rerun, and whether an entity is safe to use."""
