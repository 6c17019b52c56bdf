"""Python's side of the compiled core: loading it, its network, its threads and its searcher."""
