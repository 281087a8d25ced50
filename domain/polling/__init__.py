"""Polling an Airflow that has no OpenLineage provider."""
