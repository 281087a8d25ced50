"""`tocsin demo`: a throw-away Tocsin, and an invented online grocer that reports to it."""
