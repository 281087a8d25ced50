"""Configuration as YAML: its routes and its commands."""
