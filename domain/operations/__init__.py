"""Tocsin looking after itself: its loops, its health, and coming back from a backup."""
