"""What events mean: their facts, their words, and the feed that shows them."""
