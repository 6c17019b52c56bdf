"""`keelback explain`: search trees, drawn."""
