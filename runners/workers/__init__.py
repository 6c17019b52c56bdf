"""Running many tasks at once, on this machine or on a cluster."""
