"""What a process knows, and the one way to change it."""
