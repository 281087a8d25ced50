"""A module per kind of channel: validate, render, send once, classify. No database."""
