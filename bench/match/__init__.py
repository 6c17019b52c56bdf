"""`keelback match`: matches and tournaments."""
