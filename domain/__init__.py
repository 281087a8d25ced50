"""The rules, and the use cases that run them."""
