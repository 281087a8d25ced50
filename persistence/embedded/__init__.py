"""The Postgres server that Tocsin runs when it is given none."""
