"""Real programs, each installed in an environment of its own, against a live Tocsin."""
