"""From one iteration to the next: their windows, and how long to go on."""
