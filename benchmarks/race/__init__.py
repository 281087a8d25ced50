"""Tocsin and its peers on the same data, one at a time, and the table that compares them."""
