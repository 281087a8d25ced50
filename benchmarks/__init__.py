"""Times Tocsin through its public interfaces. Run `scripts/bench --help`."""
