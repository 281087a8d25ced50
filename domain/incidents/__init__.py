"""Folding alerts that share a cause, and working them as one."""
