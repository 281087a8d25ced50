"""Tables, named queries, migrations, the event log and the embedded server."""
