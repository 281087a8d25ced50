"""Figures on alerts, incidents and messages, from daily roll-ups that outlive them."""
