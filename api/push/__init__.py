"""`tocsin push`: reports from the machine where the work ran."""
