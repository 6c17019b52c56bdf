"""The one way to start, talk to and stop another engine, here or on a cluster."""
