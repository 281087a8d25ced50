"""Raising, holding, listing and resolving alerts."""
