"""The search: its limits, its driver, and the two searchers behind it."""
