"""Entities, sources and lineage."""
