"""OpenLineage's run, job and dataset events."""
