"""`keelback epd`: test suites."""
