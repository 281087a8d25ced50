"""A data platform that breaks in known ways, to score how Tocsin folds its alerts.

It models the platform, not the folding rule, and imports nothing from it. Times are minutes since
the midnight at which the history begins.
"""
