"""`keelback bench` and `keelback perft`: speed, alone or beside another engine."""
