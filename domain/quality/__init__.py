"""Watching for what fails quietly."""
