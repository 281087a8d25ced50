"""Two replicas and a worker under load: with faults in `rig`, and for a long time in `soak`."""
