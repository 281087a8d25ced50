"""The one path from a parsed batch to stored facts."""
