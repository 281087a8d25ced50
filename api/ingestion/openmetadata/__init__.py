"""OpenMetadata's change events."""
