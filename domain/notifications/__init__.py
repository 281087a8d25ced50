"""Who is told of what, and getting it to them."""
