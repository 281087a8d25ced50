"""Routing any event by rules, and trying a rule on the past."""
