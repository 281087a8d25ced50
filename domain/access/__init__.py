"""Users, tokens, and what each may see and do."""
