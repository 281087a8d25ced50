"""Frozen values and enums that every layer shares."""
