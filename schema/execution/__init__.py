"""How operations are checked, run and answered."""
